"""Combines five made-up systems, each of which picks among the example's candidates at random.

Usage: demo.py FOLDER, or `make combine`
"""

import lzma
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from random import Random

DATA = Path(__file__).resolve().parents[1] / "data"
MULTIMERT = str(Path(sys.executable).with_name("multimert"))
SYSTEMS = [f"system{number}" for number in range(1, 6)]


def write_systems(folder: Path, part: str, random: Random) -> list[str]:
    """Writes each system's output for the `dev` or `test` set, and returns their paths within the folder."""
    candidates = defaultdict(list)
    with lzma.open(DATA / f"{part}.nbest.xz") as file:
        for line in file:
            sentence, text, *_ = line.split(b" ||| ")
            candidates[sentence].append(text.strip())

    (folder / part).mkdir(parents=True, exist_ok=True)
    paths = [f"{part}/{system}" for system in SYSTEMS]
    for path in paths:
        lines = [random.choice(texts) + b"\n" for texts in candidates.values()]
        (folder / path).write_bytes(b"".join(lines))
    return paths


def reference_options(part: str) -> list[str]:
    """Returns an option `-r` for each reference of the `dev` or `test` set."""
    return [f"-r{path}" for path in sorted(DATA.glob(f"{part}.ref?"))]


def main(folder: Path) -> None:
    random = Random(1)
    dev = write_systems(folder, "dev", random)
    test = write_systems(folder, "test", random)

    training = [MULTIMERT, "combine", "train", *dev, *reference_options("dev"), "-o", "model"]
    subprocess.run(training, cwd=folder, check=True)
    with open(folder / "combined", "wb") as combined:
        subprocess.run([MULTIMERT, "combine", "apply", "model", *test], cwd=folder, stdout=combined, check=True)

    comparing = [MULTIMERT, "compare", *reference_options("test"), "-s", "BLEU", "combined", *test]
    showing = [MULTIMERT, "combine", "show", "model", *test]
    for command in (comparing, showing):
        print(flush=True)
        subprocess.run(command, cwd=folder, check=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))

"""`make combine`: combines five made-up systems, each of which picks among the example's candidates at random."""

import lzma
import subprocess
import sys
from itertools import groupby
from pathlib import Path
from random import Random

DATA = Path(__file__).resolve().parents[1] / "data"
MULTIMERT = Path(sys.executable).with_name("multimert")
SYSTEMS = [f"system{number}" for number in range(1, 6)]

folder, random = Path(sys.argv[1]), Random(1)
for part in ("dev", "test"):
    (folder / part).mkdir(parents=True, exist_ok=True)
    with lzma.open(DATA / f"{part}.nbest.xz") as file:
        rows = [line.split(b" ||| ") for line in file]
    lists = [[row[1].strip() for row in of_sentence] for _, of_sentence in groupby(rows, lambda row: row[0])]
    for name in SYSTEMS:
        (folder / part / name).write_bytes(b"".join(random.choice(texts) + b"\n" for texts in lists))

dev, test = ([f"{part}/{name}" for name in SYSTEMS] for part in ("dev", "test"))
dev_references, test_references = ([f"-r{path}" for path in sorted(DATA.glob(f"{p}.ref?"))] for p in ("dev", "test"))
subprocess.run([MULTIMERT, "combine", "train", *dev, *dev_references, "-o", "model"], cwd=folder, check=True)
with open(folder / "combined", "wb") as combined:
    subprocess.run([MULTIMERT, "combine", "apply", "model", *test], cwd=folder, stdout=combined, check=True)
for command in (["compare", *test_references, "-s", "BLEU", "combined", *test], ["combine", "show", "model", *test]):
    print(flush=True)
    subprocess.run([MULTIMERT, *command], cwd=folder, check=True)

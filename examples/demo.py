"""Runs the paper's command on the example, for several objectives, and reports on the test set.

Usage: demo.py FOLDER
"""

from __future__ import annotations

import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

BIN = Path(sys.executable).parent
EXAMPLES = Path(os.path.relpath(Path(__file__).parent))
DATA = EXAMPLES / "data"
OBJECTIVES = {"BLEU": "bleu", "TER": "ter", "BLEU:2,TER:1": "both"}


def run(*command: object) -> str:
    """Runs one of our commands and returns its output. It prints the command, and the decoder's scores if any."""
    words = list(map(str, command))
    path = os.pathsep.join([str(BIN), os.environ["PATH"]])
    output = subprocess.check_output(words, env=os.environ | {"PATH": path}, text=True)
    scores = [line for line in output.splitlines() if "Decoder:" in line]
    # One write, so that the lines of several threads do not mix
    print("\n".join([f"$ {shlex.join(words)}", *scores, ""]), end="", flush=True)
    return output


def tune(objective: str, folder: Path) -> Path:
    """Runs the tuning loop in the folder, and returns the path of the tuned configuration."""
    corpus = [DATA / "dev.fr", DATA / "dev", "multimert-decode", EXAMPLES / "moses.ini"]
    run("mert-moses.multi.pl", *corpus, f"--sctype={objective}", "--predictable-seeds", "--working-dir", folder)
    return folder / "moses.ini"


def test_scores(config: Path, output: Path) -> tuple[float, float]:
    """Decodes the test set into `output`, and returns its BLEU and TER in percent."""
    output.write_text(run("multimert-decode", "-config", config, "-candidates", DATA / "test.nbest.xz"))
    references = ",".join(str(DATA / f"test.ref{number}") for number in range(3))
    printed = run("evaluator", "-R", references, "-C", output, "-s", "BLEU", "-s", "TER")
    bleu, neg_ter = (100 * float(line.split()[1]) for line in printed.splitlines())
    return bleu, 100 - neg_ter


def main(folder: Path) -> None:
    with ThreadPoolExecutor() as threads:
        folders = [folder / name for name in OBJECTIVES.values()]
        tuned = threads.map(tune, OBJECTIVES, folders)
        configs = {"nothing": EXAMPLES / "moses.ini"}
        configs.update(zip(OBJECTIVES, tuned, strict=True))
    scores = {name: test_scores(config, folder / "test.out") for name, config in configs.items()}
    print(f"\nOn the test set:\n{'tuned on':14}{'BLEU':>8}{'TER':>8}{'(TER-BLEU)/2':>14}")
    for name, (bleu, ter) in scores.items():
        print(f"{name:14}{bleu:8.2f}{ter:8.2f}{(ter - bleu) / 2:14.2f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

"""Combines the French-English systems of WMT10 and WMT11, with and without local voting, for the docs' tables."""

from __future__ import annotations

import argparse
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from extractor.text.reading import Reading
from mert.combination.model import CombinationModel
from mert.combination.outputs import read_outputs
from mert.reporting.tables import as_markdown

MULTIMERT = Path(sys.executable).with_name("multimert")
TUNING_LINES = {"wmt10": 1017, "wmt11": 2003}
# One for each team, among the best on the tuning lines, and two of another kind.
WMT11_SYSTEMS = "online-B kit lium lia-lig limsi rwth-huck cmu-hanneman online-A cmu-denkowski jhu systran rbmt-1"
SEEDS, FORMS = (1, 2, 3), ("none", "unigram")


def split(data: Path, folder: Path, tuning_lines: int) -> None:
    for part, lines in {"dev": slice(tuning_lines), "test": slice(tuning_lines, None)}.items():
        (folder / part).mkdir(parents=True, exist_ok=True)
        for path in [data / "ref.txt", *(data / "systems").iterdir()]:
            (folder / part / path.name).write_bytes(b"".join(path.read_bytes().splitlines(keepends=True)[lines]))


def combine(folder: Path, systems: Sequence[str], form: str, seed: int) -> str:
    name = f"{form}.{seed}"
    training = ["train", *(f"dev/{system}" for system in systems), "-r", "dev/ref.txt", "-c", "case:false", "-o", name]
    run(folder, "combine", *training, "--voting", form, "--seed", str(seed))
    (folder / f"{name}.txt").write_bytes(run(folder, "combine", "apply", name, *(f"test/{s}" for s in systems)))
    return f"{name}.txt"


def run(folder: Path, *arguments: str) -> bytes:
    return subprocess.run([MULTIMERT, *arguments], cwd=folder, stdout=subprocess.PIPE, check=True).stdout


def chosen_by_votes(folder: Path, name: str) -> Iterator[str]:
    """For each count of votes: the share of such words, in the chosen paths' networks, that are on those paths."""
    model = CombinationModel.read(str(folder / name))
    offered, chosen = np.zeros((2, len(model.systems) + 1))
    for lines in read_outputs([str(folder / "test" / system) for system in model.systems], Reading())[1]:
        sentence = model.combiner.sentence(lines)
        networks, path = sentence.networks, model.combiner.best(sentence, model.weights).arcs[0]
        votes = networks.votes().sum(axis=1) * (networks.arc_words >= 0)
        offered += np.bincount(votes[networks.arc_primaries == networks.arc_primaries[path[0]]], minlength=len(offered))
        chosen += np.bincount(votes[path], minlength=len(chosen))
    for own in (slice(1, 2), slice(2, 3), slice(3, 4), slice(4, 6), slice(6, 9), slice(9, None)):
        yield f"{chosen[own].sum() / offered[own].sum():.1%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds wmt10/fr-en and wmt11/fr-en, each with ref.txt and systems/")
    parser.add_argument("-o", "--output", type=Path, default=Path("out/combination"))
    parser.add_argument("--sets", nargs="+", choices=TUNING_LINES, default=list(TUNING_LINES))
    options = parser.parse_args()
    for year in options.sets:
        data, folder = options.data / year / "fr-en", options.output / year
        split(data, folder, TUNING_LINES[year])
        names = sorted(path.name for path in (data / "systems").iterdir())
        systems = WMT11_SYSTEMS.split() if year == "wmt11" else [name for name in names if "combo" not in name]
        plain, voting = (",".join(combine(folder, systems, form, seed) for seed in SEEDS) for form in FORMS)
        rivals = ["test/cambridge", "test/dcu-combo"] if year == "wmt10" else ["test/kit"]
        print(run(folder, "compare", "-r", "test/ref.txt", "-c", "case:false", plain, voting, *rivals).decode())
        rows = [[f"{year}, voting {form}", *chosen_by_votes(folder, f"{form}.1")] for form in FORMS]
        print(as_markdown([["votes", "1", "2", "3", "4-5", "6-8", "9 or more"], *rows]), flush=True)


if __name__ == "__main__":
    main()

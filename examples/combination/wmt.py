"""Combines the systems of WMT10, WMT11 and WMT21, for the docs' tables."""

from __future__ import annotations

import argparse
import re
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from random import Random
from statistics import mean

import mert

MULTIMERT = Path(sys.executable).with_name("multimert")
FOLDERS = {"wmt10": "wmt-outputs/wmt10/fr-en", "wmt11": "wmt-outputs/wmt11/fr-en", "wmt21": "wmt21-en-de"}
TUNING_LINES = {"wmt10": 1017, "wmt11": 2003, "wmt21": 501}
SETTINGS = {"wmt10": "case:false", "wmt11": "case:false", "wmt21": "case:true"}
RIVALS = {"wmt10": ["test/cambridge", "test/dcu-combo"], "wmt11": ["test/kit"]}
# One for each team, among the best on the tuning lines, and two of another kind.
WMT11_SYSTEMS = "online-B kit lium lia-lig limsi rwth-huck cmu-hanneman online-A cmu-denkowski jhu systran rbmt-1"
QUOTE_STYLES = ('""', "„“", "“”", "„”", "«»", "»«")


class Experiment:
    """One year's files, split into the folders `dev` and `test`."""

    def __init__(self, year: str, data: Path, output: Path, threads: int) -> None:
        self.year, self.folder, self.threads = year, output / year, str(threads)
        references, outputs = (sorted((data / FOLDERS[year]).glob(pattern)) for pattern in ("ref*", "systems/*"))
        self.lines = {path.name: path.read_bytes().splitlines(keepends=True) for path in [*references, *outputs]}
        self.references, singles = (
            [path.name for path in references],
            [p.name for p in outputs if "combo" not in p.name],
        )
        self.systems = WMT11_SYSTEMS.split() if year == "wmt11" else singles
        self.settings = SETTINGS[year] + ",lang:de" * (year == "wmt21")
        self.write("dev", range(TUNING_LINES[year]))
        self.write("test", range(TUNING_LINES[year], len(self.lines[self.systems[0]])))

    def write(self, part: str, numbers: Sequence[int]) -> None:
        (self.folder / part).mkdir(parents=True, exist_ok=True)
        for name, lines in self.lines.items():
            (self.folder / part / name).write_bytes(b"".join(lines[number] for number in numbers))

    def run(self, *arguments: str) -> bytes:
        command = [MULTIMERT, *arguments, "--threads", self.threads]
        return subprocess.run(command, cwd=self.folder, stdout=subprocess.PIPE, check=True).stdout

    def combine(self, name: str, *arguments: str) -> str:
        """Combines the test lines into a file, and returns its name."""
        (self.folder / f"{name}.txt").write_bytes(self.run("combine", *arguments, *(f"test/{s}" for s in self.systems)))
        return f"{name}.txt"

    def vote(self) -> str:
        return self.combine("vote", "vote", "-c", self.settings)

    def trained(self, name: str, part: str, *options: str) -> str:
        files = [*(f"{part}/{system}" for system in self.systems), *(f"-r{part}/{name}" for name in self.references)]
        self.run("combine", "train", *files, "-c", self.settings, "-o", name, *options)
        return self.combine(name, "apply", name)

    def text(self, path: str) -> Sequence[str]:
        return (self.folder / path).read_text().split("\n")[:-1]

    def bleu(self, path: str, part: str) -> float:
        references = mert.read_references(*(self.folder / part / name for name in self.references))
        return 100 * mert.score(self.text(path), references, settings=SETTINGS[self.year])


def compare(experiments: Mapping[str, Experiment]) -> None:
    for experiment in (experiments["wmt10"], experiments["wmt11"]):
        plain = ",".join(experiment.trained(f"seed{seed}", "dev", "--seed", seed) for seed in "123")
        others = (
            experiment.trained("unigram", "dev", "--voting", "unigram"),
            experiment.vote(),
            *RIVALS[experiment.year],
        )
        print(
            experiment.run("compare", "-r", "test/ref.txt", "-c", experiment.settings, plain, *others).decode(),
            flush=True,
        )


def few_lines(experiments: Mapping[str, Experiment]) -> None:
    """Measures test BLEU over that of the system that is best on the lines drawn."""
    for experiment, size in ((experiments[year], size) for year in ("wmt11", "wmt21") for size in (50, 200)):
        gains = []
        for draw in range(10):
            experiment.write("few", sorted(Random(draw).sample(range(TUNING_LINES[experiment.year]), size)))
            best = max((experiment.bleu(f"few/{system}", "few"), system) for system in experiment.systems)[1]
            gains.append(
                experiment.bleu(experiment.trained("of-few", "few"), "test") - experiment.bleu(f"test/{best}", "test")
            )
        print(
            f"{experiment.year}, {size} lines: mean {mean(gains):+.2f};",
            *(f"{gain:+.2f}" for gain in gains),
            flush=True,
        )


def is_well_formed(line: str) -> bool:
    quotes, brackets = ("".join(re.findall(marks, line)) for marks in ('["„“”«»]', "[()]"))
    return any(not quotes.replace(style, "") for style in QUOTE_STYLES) and not brackets.replace("()", "")


def quotes(experiments: Mapping[str, Experiment]) -> None:
    experiment = experiments["wmt21"]
    for path in (
        experiment.vote(),
        experiment.trained("model", "dev"),
        *(f"test/{system}" for system in experiment.systems),
    ):
        faults = sum(not is_well_formed(line) for line in experiment.text(path))
        print(f"{path}: BLEU {experiment.bleu(path, 'test'):.2f}, {faults} lines with unpaired or mixed marks")


def main() -> None:
    tables = {"compare": compare, "few-lines": few_lines, "quotes": quotes}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=f"holds {', '.join(FOLDERS.values())}, each with ref* and systems/")
    parser.add_argument("-o", "--output", type=Path, default=Path("out/combination"))
    parser.add_argument("--tables", nargs="+", choices=tables, default=list(tables))
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()
    experiments = {year: Experiment(year, options.data, options.output, options.threads) for year in FOLDERS}
    for name in options.tables:
        tables[name](experiments)


if __name__ == "__main__":
    main()

"""DiscoTK on WMT12 and WMT13, each with weights from the other year. Every member is computed once, for all rows."""

from __future__ import annotations

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from extractor.arrays import Doubles
from extractor.objective.words import MetricList, Settings
from extractor.parallel.threads import Workers, default_threads
from mert.learn.agreement import expected_wins, resampled_taus, system_correlations, tau_counts, tau_of
from mert.learn.layouts import RankedSet
from mert.learn.training import Examples, fit
from mert.reporting.significance import central_interval
from mert.reporting.tables import as_markdown

YEARS, KERNELS = ("wmt12", "wmt13"), 5
MEMBERS, SETTINGS = Path(__file__).with_name("party.txt").read_text().split()


@dataclass(frozen=True)
class Agreement:
    tau: float
    drawn_taus: Doubles
    systems: Doubles  # Pearson and Spearman


def examples_of(meteor: str, folder: Path) -> Examples:
    judged = RankedSet(str(folder), Settings.parse(f"jar:{meteor},{SETTINGS}"))
    metric = judged.objectives([MetricList.parse(MEMBERS)])[0].metric()
    with Workers(default_threads()) as workers:
        return Examples(np.array(list(map(metric.part_scores, judged.statistics(metric, workers)))), judged.preferences)


def agreement(sets: Sequence[Examples], scores: Iterator[Doubles], year: str) -> Agreement:
    """Means over the sets, with the year's own way to count a tie."""
    each = []
    for seed, (examples, of_set) in enumerate(zip(sets, scores, strict=True)):
        by_sentence = tau_counts(of_set, examples.preferences, year)
        systems = system_correlations(of_set.mean(axis=1), expected_wins(examples.preferences))
        each.append((tau_of(by_sentence.sum(axis=0)), resampled_taus(by_sentence, seed), systems))
    return Agreement(*(np.mean(column, axis=0) for column in zip(*each, strict=True)))


def learned(training: Sequence[Examples], sets: Sequence[Examples], parts: slice) -> Iterator[Doubles]:
    weights, bias = fit([Examples(examples.scores[..., parts], examples.preferences) for examples in training])
    return (1 / (1 + np.exp(-(examples.scores[..., parts] * weights).sum(axis=-1) - bias)) for examples in sets)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds wmt12/ and wmt13/")
    parser.add_argument("meteor", help="the folder of Meteor 1.5")
    options = parser.parse_args()
    sets = {
        year: [examples_of(options.meteor, folder) for folder in sorted(options.data.glob(f"{year}/*-en"))]
        for year in YEARS
    }
    rows = [["test", "metric", "tau", "Pearson", "Spearman"]]
    for year, other in zip(YEARS, YEARS[::-1], strict=True):
        variants = {
            "light, uniform": (examples.scores[..., :KERNELS].mean(axis=-1) for examples in sets[year]),
            "light, learned": learned(sets[other], sets[year], slice(KERNELS)),
            "party": learned(sets[other], sets[year], slice(None)),
            "party without the kernels": learned(sets[other], sets[year], slice(KERNELS, None)),
        }
        found = {name: agreement(sets[year], scores, year) for name, scores in variants.items()}
        rows += [
            [year, name, *(f"{value:.3f}" for value in (result.tau, *result.systems))] for name, result in found.items()
        ]
        whole, rest = found["party"], found["party without the kernels"]
        low, high = central_interval(whole.drawn_taus - rest.drawn_taus)
        rows.append([year, "the kernels' worth", f"{whole.tau - rest.tau:+.4f} ({low:+.4f} to {high:+.4f})", "", ""])
    print(as_markdown(rows, labels=2), end="")


if __name__ == "__main__":
    main()

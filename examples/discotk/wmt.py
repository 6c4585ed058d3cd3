"""Measures how well DiscoTK agrees with people on WMT12 and WMT13, each with weights learned on the other year."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from extractor.arrays import Doubles
from extractor.objective.words import MetricList, Settings
from extractor.parallel.threads import Workers
from mert.learn.agreement import expected_wins, resampled_taus, system_correlations, tau_counts, tau_of
from mert.learn.layouts import RankedSet
from mert.learn.training import Examples, fit
from mert.reporting.tables import as_markdown
from mert.significance import central_interval

YEARS = ("wmt12", "wmt13")
MEMBERS, SETTINGS = Path(__file__).with_name("party.txt").read_text().split()
KERNEL_COUNT = 5  # the first member, DISCOTK-LIGHT, gives one score for each tree kernel
KERNELS = slice(KERNEL_COUNT)
ALL_PARTS = slice(None)
OTHER_PARTS = slice(KERNEL_COUNT, None)


@dataclass(frozen=True)
class Agreement:
    """Holds a metric's agreement with people, as a mean over the pairs of languages."""

    tau: float
    resampled_taus: Doubles
    system_correlations: Doubles  # Pearson's and Spearman's


def examples_of(meteor: str, folder: Path) -> Examples:
    """Scores one pair of languages with every member of the party. All rows of the table share these scores."""
    judged = RankedSet(str(folder), Settings.parse(f"jar:{meteor},{SETTINGS}"))
    (objective,) = judged.objectives([MetricList.parse(MEMBERS)])
    metric = objective.metric()
    with Workers() as workers:
        scores = [metric.part_scores(statistics) for statistics in judged.statistics(metric, workers)]
    return Examples(np.array(scores), judged.preferences)


def agreement(sets: Sequence[Examples], scores: Sequence[Doubles], year: str) -> Agreement:
    """Compares each set's segment scores with people's rankings, counting ties as that year's task did."""
    taus = []
    resampled = []
    correlations = []
    for seed, (examples, segment_scores) in enumerate(zip(sets, scores, strict=True)):
        counts = tau_counts(segment_scores, examples.preferences, year)
        taus.append(tau_of(counts.sum(axis=0)))
        resampled.append(resampled_taus(counts, seed))
        system_scores = segment_scores.mean(axis=1)
        correlations.append(system_correlations(system_scores, expected_wins(examples.preferences)))
    return Agreement(float(np.mean(taus)), np.mean(resampled, axis=0), np.mean(correlations, axis=0))


def learned_scores(training: Sequence[Examples], test: Sequence[Examples], parts: slice) -> list[Doubles]:
    """Learns weights for some of the parts on the training sets, and returns each test set's segment scores."""
    weights, bias = fit([Examples(examples.scores[..., parts], examples.preferences) for examples in training])
    scores = []
    for examples in test:
        weighted_sums = (examples.scores[..., parts] * weights).sum(axis=-1)
        scores.append(1 / (1 + np.exp(-weighted_sums - bias)))
    return scores


def table_rows(year: str, training: Sequence[Examples], test: Sequence[Examples]) -> list[list[str]]:
    """Returns a row for each variant on one year, and a row for what the tree kernels add to the party's tau."""
    variants = {
        "light, uniform": [examples.scores[..., KERNELS].mean(axis=-1) for examples in test],
        "light, learned": learned_scores(training, test, KERNELS),
        "party": learned_scores(training, test, ALL_PARTS),
        "party without the kernels": learned_scores(training, test, OTHER_PARTS),
    }
    results = {name: agreement(test, scores, year) for name, scores in variants.items()}
    rows = []
    for name, result in results.items():
        figures = [f"{value:.3f}" for value in (result.tau, *result.system_correlations)]
        rows.append([year, name, *figures])

    party = results["party"]
    without_kernels = results["party without the kernels"]
    gain = party.tau - without_kernels.tau
    low, high = central_interval(party.resampled_taus - without_kernels.resampled_taus)
    rows.append([year, "the kernels' worth", f"{gain:+.4f} ({low:+.4f} to {high:+.4f})", "", ""])
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds wmt12/ and wmt13/")
    parser.add_argument("meteor", help="the folder of Meteor 1.5")
    options = parser.parse_args()
    sets = {}
    for year in YEARS:
        folders = sorted(options.data.glob(f"{year}/*-en"))
        sets[year] = [examples_of(options.meteor, folder) for folder in folders]

    rows = [["test", "metric", "tau", "Pearson", "Spearman"]]
    for year, other_year in zip(YEARS, reversed(YEARS), strict=True):
        rows += table_rows(year, training=sets[other_year], test=sets[year])
    print(as_markdown(rows, labels=2), end="")


if __name__ == "__main__":
    main()

"""What `multimert correlate` does: each objective's agreement with people on each set, and on average."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from extractor.arrays import Doubles
from extractor.io.log import Log
from extractor.metrics.merge import Merge
from extractor.objective.objective import Objective
from extractor.objective.words import MetricList
from extractor.parallel.threads import Workers
from mert.learn.agreement import (
    calibrated_accuracy,
    expected_wins,
    resampled_taus,
    system_accuracy,
    system_correlations,
    tau_counts,
    tau_of,
)
from mert.learn.judged_set import JudgedSet
from mert.significance import central_interval

COLUMNS = ["set", "metric", "tau", "tau_low", "tau_high", "pearson", "spearman", "pairs", "accuracy", "system_accuracy"]


@dataclass(frozen=True)
class Agreement:
    """Says how one metric agrees with people. The `figures` are tau, Pearson, Spearman, and the two accuracies."""

    figures: Doubles
    drawn_taus: Doubles

    def cells(self, pairs: str) -> list[str]:
        """Returns the cells of COLUMNS from `tau` on."""
        tau, pearson, spearman, *accuracies = self.figures
        correlations = tau, *central_interval(self.drawn_taus), pearson, spearman
        return [*(f"{value:z.4f}" for value in correlations), pairs, *(f"{value:z.4f}" for value in accuracies)]


def correlation_table(
    sets: Sequence[JudgedSet],
    metrics: Sequence[MetricList],
    submitted: Mapping[str, str],
    ties: str,
    seed: int,
    workers: Workers,
    log: Log,
) -> list[list[str]]:
    """Returns a row for each set and metric, and then the means. `submitted` has further labels, by their names."""
    all_metrics = [*metrics, *map(MetricList.parse, submitted.values())]
    objectives = [judged.objectives(all_metrics) for judged in sets]
    names = [*map(str, objectives[0][: len(metrics)]), *submitted]
    rows = [COLUMNS]
    by_set = []
    for at, judged in enumerate(sets):  # each set has draws of its own, for the mean's interval
        by_set.append(list(_agreements(judged, objectives[at], ties, seed + at, workers, log)))
        for name, agreement in zip(names, by_set[-1], strict=True):
            rows.append([judged.name, name, *agreement.cells(str(len(judged.preferences)))])
    if len(sets) == 1:
        return rows
    for name, *of_sets in zip(names, *by_set, strict=True):
        figures = np.mean([agreement.figures for agreement in of_sets], axis=0)
        drawn_taus = np.mean([agreement.drawn_taus for agreement in of_sets], axis=0)
        rows.append(["mean", name, *Agreement(figures, drawn_taus).cells("")])
    return rows


def _agreements(
    judged: JudgedSet, objectives: Sequence[Objective], ties: str, seed: int, workers: Workers, log: Log
) -> Iterator[Agreement]:
    metrics = [objective.metric() for objective in objectives]
    together = Merge(metrics, [1] * len(metrics))
    statistics = np.array(list(judged.statistics(together, workers, log)))
    human = judged.system_scores or _system_scores(judged)
    for position, metric in enumerate(metrics):
        of_metric = statistics[..., together.columns_of(position)]
        of_segments = metric.scores(of_metric, of_sentences=True)
        of_systems = metric.scores(of_metric.sum(axis=1, dtype=np.float64))
        counts = tau_counts(of_segments, judged.preferences, ties)
        accuracy = np.nan if judged.segment_scores is None else calibrated_accuracy(of_segments, judged.segment_scores)
        correlations = tau_of(counts.sum(axis=0)), *system_correlations(of_systems, human)
        figures = np.array([*correlations, accuracy, system_accuracy(of_systems, human)])
        yield Agreement(figures, resampled_taus(counts, seed))


def _system_scores(judged: JudgedSet) -> dict[int, float]:
    if judged.segment_scores is None:
        return expected_wins(judged.preferences)
    means = {}
    for system, scores in enumerate(judged.segment_scores):
        if not np.isnan(scores).all():
            means[system] = float(np.nanmean(scores))
    return means

"""What `multimert correlate` does: each objective's agreement with people on each set, and on average."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from extractor.arrays import Doubles
from extractor.io.log import Log
from extractor.metrics.merge import Merge
from extractor.objective.objective import Objective
from extractor.objective.words import MetricList
from extractor.parallel.threads import Workers
from mert.learn.agreement import expected_wins, resampled_taus, system_correlations, tau_counts, tau_of
from mert.learn.judged_set import JudgedSet
from mert.reporting.significance import central_interval


@dataclass(frozen=True)
class Agreement:
    figures: Doubles  # tau, Pearson and Spearman
    drawn_taus: Doubles

    def cells(self) -> list[str]:
        return [f"{value:z.4f}" for value in (self.figures[0], *central_interval(self.drawn_taus), *self.figures[1:])]


def correlation_table(
    sets: Sequence[JudgedSet], metrics: Sequence[MetricList], ties: str, seed: int, workers: Workers, log: Log
) -> list[list[str]]:
    objectives = [judged.objectives(metrics) for judged in sets]
    rows, found = [["set", "metric", "tau", "tau_low", "tau_high", "pearson", "spearman", "pairs"]], []
    for at, judged in enumerate(sets):  # each set has draws of its own, for the mean's interval
        found.append(list(_agreements(judged, objectives[at], ties, seed + at, workers, log)))
        for objective, agreement in zip(objectives[at], found[-1], strict=True):
            rows.append([judged.folder, str(objective), *agreement.cells(), str(len(judged.preferences))])
    if len(sets) > 1:
        for objective, *each in zip(objectives[0], *found, strict=True):
            figures, drawn = np.mean([own.figures for own in each], 0), np.mean([own.drawn_taus for own in each], 0)
            rows.append(["mean", str(objective), *Agreement(figures, drawn).cells(), ""])
    return rows


def _agreements(
    judged: JudgedSet, objectives: Sequence[Objective], ties: str, seed: int, workers: Workers, log: Log
) -> Iterator[Agreement]:
    metrics = [objective.metric() for objective in objectives]
    together = Merge(metrics, [1] * len(metrics))
    statistics = np.array(list(judged.statistics(together, workers, log)))
    human = judged.human_scores or expected_wins(judged.preferences)
    for position, metric in enumerate(metrics):
        own = statistics[..., together.columns_of(position)]
        by_sentence = tau_counts(metric.scores(own, of_sentences=True), judged.preferences, ties)
        of_systems = system_correlations(metric.scores(own.sum(axis=1, dtype=np.float64)), human)
        yield Agreement(np.array([tau_of(by_sentence.sum(axis=0)), *of_systems]), resampled_taus(by_sentence, seed))

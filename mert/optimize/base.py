"""What an optimiser is, and the true score that each one reports."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from extractor.arrays import Doubles, Offsets
from extractor.metrics.base import Metric
from extractor.pool import Pool
from mert.optimize.ranking import FeatureMatrix


@dataclass(frozen=True)
class Outcome:
    """Weights, the summed statistics of the hypotheses that they pick, and the metric's value of that sum."""

    weights: Doubles  # for the dense features, and then for the pool's sparse ones if the optimiser tunes those
    totals: Doubles
    score: float


class Optimiser(Protocol):
    def optimise(self, pool: Pool, metric: Metric, starts: Sequence[Doubles]) -> Outcome:
        """Touches no file and prints nothing. Equal arguments give an equal result on any number of threads."""


def evaluate(pool: Pool, metric: Metric, weights: Doubles) -> Outcome:
    return outcome_of(pool, metric, weights, FeatureMatrix(pool.features, pool.sparse).best_rows(pool.offsets, weights))


def outcome_of(pool: Pool, metric: Metric, weights: Doubles, winners: Offsets) -> Outcome:
    totals = pool.statistics[winners].sum(axis=0, dtype=np.float64)
    return Outcome(weights, totals, metric.score(totals))

"""What an optimiser is, and the true score that each one reports."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from extractor.arrays import Doubles, Offsets
from extractor.errors import InputError
from extractor.io.log import SILENT, Log
from extractor.metrics.base import Metric
from extractor.pool import Pool
from extractor.sparse import SparseRows
from mert.optimize.ranking import FeatureMatrix
from mert.optimize.space import WeightSpace


@dataclass(frozen=True)
class Outcome:
    """Holds weights, the summed statistics of the hypotheses that they pick, and the metric's value of that sum."""

    weights: Doubles  # for the dense features, and then for the pool's sparse ones if the optimiser tunes those
    totals: Doubles
    score: float


@dataclass(frozen=True)
class Problem:
    """Holds everything that an optimiser works on.

    Attributes:
        pool: The hypotheses, with the statistics that `metric` sums.
        starts: Weights for the dense features, and for an optimiser that `tunes_sparse` perhaps for the sparse ones
            after them. The first start also holds the values of the weights that are not free.
        space: Which dense weights are free or must stay positive, and where random starts are drawn.
        seed: All randomness follows from it. It is any whole number, also a negative one.
        threads: How many the optimiser may use.
        log: For progress.
    """

    pool: Pool
    metric: Metric
    starts: Sequence[Doubles]
    space: WeightSpace
    seed: int
    threads: int = 1
    log: Log = SILENT

    def evaluate(self, weights: Doubles) -> Outcome:
        """Returns the true score of these weights on the pool."""
        return evaluate(self.pool, self.metric, weights)

    def without_sparse(self) -> Self:
        """Returns the problem with only the dense features."""
        return replace(self, pool=replace(self.pool, sparse=SparseRows.empty(self.pool.row_count)))

    def best_of(self, candidates: Iterable[Doubles]) -> Outcome:
        """Returns the outcome of the best weights, and of equals the first."""
        return max(map(self.evaluate, candidates), key=lambda outcome: outcome.score)


class Optimiser(ABC):
    """Finds the weights that maximise a problem's metric.

    A subclass is a frozen dataclass of its options, each with a default; docs/extending.md shows one. Fields named
    `restarts` and `smoothing` get the user's choice of those.

    Attributes:
        tunes_sparse: Whether its weights go on after the dense ones.
        needs_anchor: Whether, where nobody has given weights, it wants one start that is not all 0 (see starts.py).
    """

    tunes_sparse: ClassVar[bool] = False
    needs_anchor: ClassVar[bool] = True

    @abstractmethod
    def optimise(self, problem: Problem) -> Outcome:
        """Returns `problem.evaluate` of the best weights. It touches no file, and threads do not change its result."""


def evaluate(pool: Pool, metric: Metric, weights: Doubles) -> Outcome:
    """Returns the true score of the weights: each sentence's hypothesis is picked afresh."""
    if not np.isfinite(weights).all():
        raise InputError("the weights grew past all bounds; are some features or statistics huge?")
    winners = FeatureMatrix(pool.features, pool.sparse).best_rows(pool.offsets, weights)
    return outcome_of(pool, metric, weights, winners)


def chosen_statistics(pool: Pool, weights: Doubles) -> Doubles:
    """Returns the statistics of each sentence's best hypothesis."""
    rows = FeatureMatrix(pool.features, pool.sparse).best_rows(pool.offsets, weights)
    return pool.statistics[rows].astype(np.float64)


def contenders(pool: Pool, weights: Doubles, count: int) -> Pool:
    """Returns the pool of each sentence's `count` best hypotheses, in their old order."""
    is_contender = FeatureMatrix(pool.features, pool.sparse).among_best(pool.offsets, weights, count)
    return pool.without(~is_contender)


def outcome_of(pool: Pool, metric: Metric, weights: Doubles, winners: Offsets) -> Outcome:
    """Returns the outcome of weights under which these rows win."""
    totals = pool.statistics[winners].sum(axis=0, dtype=np.float64)
    return Outcome(weights, totals, metric.score(totals))

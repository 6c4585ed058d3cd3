"""Tunes a pool whose features may be of any scale, and of whose weights nothing is known."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from random import Random
from typing import Self

import numpy as np

from extractor.arrays import Doubles
from extractor.errors import InputError, counted
from extractor.metrics.base import Metric
from extractor.pool import Pool
from extractor.readers.candidates import spelt_as_in
from mert.optimize.base import Outcome, Problem, evaluate
from mert.optimize.line_search.smoothing import NO_SMOOTHING, Smoothing
from mert.optimize.registry import FOR_SPARSE_FEATURES, check_smoothing_is_used, optimiser_named
from mert.optimize.space import WeightSpace

DEFAULT_OPTIMISER = "steady"
MAX_EXPONENT = 100  # of a scaled feature, which so stays far inside the range of a 32-bit float


@dataclass(frozen=True)
class Tuner:
    optimiser: str | None = None  # None for the default
    seed: int = 1
    restarts: int | None = None
    fixed: Mapping[str, float] = field(default_factory=dict)
    threads: int = 1
    smoothing: Smoothing = NO_SMOOTHING

    def __post_init__(self) -> None:
        check_smoothing_is_used([self.optimiser or DEFAULT_OPTIMISER], self.smoothing)
        if (self.restarts or 0) < 0 or self.threads < 1:
            raise InputError("restarts must be 0 or more, and threads 1 or more")

    def for_pool(self, pool: Pool) -> Self:
        """With the default made explicit: an optimiser that tunes every feature of the pool."""
        default = FOR_SPARSE_FEATURES if pool.sparse.names else DEFAULT_OPTIMISER
        return replace(self, optimiser=self.optimiser or default)

    def tune(self, pool: Pool, metric: Metric) -> Outcome:
        """The dense weights have L1 norm 1, unless some are fixed."""
        names = pool.feature_names
        optimiser = optimiser_named(str(self.for_pool(pool).optimiser), self.restarts, self.smoothing)
        held = {spelt_as_in(names, name): weight for name, weight in self.fixed.items()}
        if unknown := sorted(held.keys() - set(names)):
            raise InputError(f"there is no feature {unknown[0]} to fix; the features are {', '.join(names)}")
        free = np.array([name not in held for name in names], bool)
        if not (free.any() or (pool.sparse.names and optimiser.tunes_sparse)):
            raise InputError("there is no dense weight left to tune")

        # Restarts, MIRA's steps and PRO's prior all assume features of like size. Powers of two scale without rounding.
        spreads, sizes = _spreads(pool), np.maximum(pool.features.max(axis=0), -pool.features.min(axis=0))
        exponents = -np.round(np.log2(np.where(spreads > 0, spreads, 1))).astype(np.int32)
        exponents = np.minimum(exponents, MAX_EXPONENT - np.frexp(sizes)[1])
        scaled = replace(pool, features=np.ldexp(pool.features, exponents))
        fixed = np.ldexp([held.get(name, 0.0) for name in names], -exponents)
        reach = np.where(spreads > 0, np.abs(fixed).max(initial=0) or 1, 0.0)  # a constant feature keeps the weight 0
        space = WeightSpace(-reach, reach, free, np.zeros(len(names), bool))
        start = max(_simple_weights(fixed, free * reach), key=lambda weights: evaluate(scaled, metric, weights).score)
        weights = optimiser.optimise(Problem(scaled, metric, [start], space, self.seed, self.threads)).weights.copy()
        weights[: len(names)] = np.ldexp(weights[: len(names)], exponents)
        if not self.fixed:
            weights /= np.abs(weights[: len(names)]).sum() or 1
        return evaluate(pool, metric, weights)

    def cross_validate(self, pool: Pool, metric: Metric, folds: int) -> Doubles:
        """The summed statistics when each sentence is ranked by weights that were tuned without its fold."""
        if not 2 <= folds <= pool.sentence_count:
            raise InputError(f"cannot make {counted(folds, 'fold')} of {counted(pool.sentence_count, 'sentence')}")
        order = np.argsort(pool.sentence_ids).tolist()
        Random(f"{self.seed} folds").shuffle(order)
        totals = np.zeros(metric.width)
        for fold in range(folds):
            held_out = np.array(order[fold::folds])
            weights = self.tune(pool.take_sentences(np.setdiff1d(order, held_out)), metric).weights
            totals += evaluate(pool.take_sentences(held_out), metric, weights).totals
        return totals


def _spreads(pool: Pool) -> Doubles:
    """For each feature, half its median range over the sentences in which it varies. No outlier moves that."""
    starts = pool.offsets[:-1]
    highest, lowest = np.maximum.reduceat(pool.features, starts), np.minimum.reduceat(pool.features, starts)
    ranges = (highest.astype(np.float64) - lowest) / 2
    return np.array([np.median(column[column > 0]) if column.any() else 0 for column in ranges.T])


def _simple_weights(fixed: Doubles, reach: Doubles) -> list[Doubles]:
    """The fixed weights alone, or else each feature alone in either direction. One is often the lists' own order."""
    if fixed.any():
        return [fixed]
    alone = np.diag(reach)[reach > 0]
    return [*alone, *-alone, reach]

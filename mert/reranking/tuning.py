"""Tunes a pool whose features may be of any scale, and of whose weights nothing is known."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from random import Random

import numpy as np

from extractor.arrays import Doubles
from extractor.errors import InputError, counted
from extractor.metrics.base import Metric
from extractor.pool import Pool
from mert.optimize.base import Outcome, evaluate
from mert.optimize.registry import OPTIMISERS, STEADY, optimiser_named
from mert.optimize.space import WeightSpace

DEFAULT_OPTIMISER = STEADY


@dataclass(frozen=True)
class Tuner:
    optimiser: str = DEFAULT_OPTIMISER
    seed: int = 1
    restarts: int | None = None
    fixed: Mapping[str, float] = field(default_factory=dict)
    threads: int = 1

    def __post_init__(self) -> None:
        if self.optimiser not in OPTIMISERS:
            raise InputError(f"there is no optimizer {self.optimiser!r}; they are {', '.join(OPTIMISERS)}")
        if (self.restarts or 0) < 0 or self.threads < 1:
            raise InputError("restarts must be 0 or more, and threads 1 or more")

    def tune(self, pool: Pool, metric: Metric) -> Outcome:
        """The dense weights have L1 norm 1, unless some are fixed."""
        names = pool.feature_names
        for name in self.fixed.keys() - set(names):
            raise InputError(f"there is no feature {name} to fix; the features are {', '.join(names)}")
        free = np.array([name not in self.fixed for name in names], bool)
        if not free.any():
            raise InputError("there is no dense weight left to tune")
        fixed = np.array([self.fixed.get(name, 0.0) for name in names])

        # Restarts, MIRA's steps and PRO's prior all assume features of like size. Powers of two scale without rounding.
        spreads = _spreads(pool)
        scale = 2.0 ** -np.round(np.log2(np.where(spreads > 0, spreads, 1)))
        scaled = replace(pool, features=pool.features * scale.astype(np.float32))
        size = np.abs(fixed / scale).max() or 1.0
        reach = np.where(spreads > 0, size, 0.0)  # a feature that never varies keeps the weight 0
        space = WeightSpace(-reach, reach, free, np.zeros(len(names), bool))
        start = max(
            (evaluate(scaled, metric, weights) for weights in _simple_weights(fixed / scale, free * reach)),
            key=lambda outcome: outcome.score,
        )
        optimiser = optimiser_named(self.optimiser, space, self.seed, self.restarts, self.threads)
        weights = optimiser.optimise(scaled, metric, [start.weights]).weights.copy()
        weights[: len(names)] *= scale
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
    ranges = np.maximum.reduceat(pool.features, starts) / 2 - np.minimum.reduceat(pool.features, starts) / 2
    return np.array([np.median(column[column > 0]) if column.any() else 0 for column in ranges.T]).clip(0, 1e30)


def _simple_weights(fixed: Doubles, reach: Doubles) -> list[Doubles]:
    """The fixed weights alone, or else each feature alone in either direction. One is often the lists' own order."""
    if fixed.any():
        return [fixed]
    alone = np.diag(reach)[reach > 0]
    return [*alone, *-alone, reach]

"""Tunes a pool whose features may be of any scale, starting from what its lists' order reveals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from extractor.arrays import Doubles
from extractor.errors import InputError, counted, option
from extractor.io.log import SILENT, Log
from extractor.metrics.base import Metric
from extractor.pool import Pool
from extractor.readers.candidates import spelt_as_in
from mert.moses.weight_files import Starts
from mert.optimize.base import Optimiser, Outcome, Problem, chosen_statistics
from mert.optimize.line_search.smoothing import NO_SMOOTHING, Smoothing
from mert.optimize.registry import check_smoothing_is_used, optimiser_named
from mert.optimize.rescaling import in_own_scale
from mert.optimize.space import WeightSpace
from mert.optimize.starts import around_best_start, starts_from_order
from mert.optimize.validated import Validated, Validation, split_into_folds

DEFAULT_OPTIMISER = "validated"


@dataclass(frozen=True)
class Tuner:
    """The user's choices. `folds` is None for the default optimiser's own number, and for none under the others.

    Without a `start`, the search starts from the weights that the lists' order reveals, and picks its own ranges.
    """

    optimiser: str = DEFAULT_OPTIMISER
    seed: int = 1
    restarts: int | None = None
    fixed: Mapping[str, float] = field(default_factory=dict)
    folds: int | None = None
    threads: int = 1
    smoothing: Smoothing = NO_SMOOTHING
    start: Starts | None = None

    def __post_init__(self) -> None:
        check_smoothing_is_used([self.optimiser], self.smoothing)
        if (self.restarts or 0) < 0 or self.threads < 1:
            raise InputError("restarts must be 0 or more, and threads 1 or more")

    def tune(self, pool: Pool, metric: Metric, of_lists: Sequence[Doubles] = (), log: Log = SILENT) -> Validation:
        """The dense weights have L1 norm 1, unless some are fixed or all are 0. `of_lists` made the pool's lists."""
        optimiser = optimiser_named(self.optimiser, self.restarts, self.smoothing)
        if self.folds is not None and not 2 <= self.folds <= pool.sentence_count:
            raise InputError(f"cannot make {counted(self.folds, 'fold')} of {counted(pool.sentence_count, 'sentence')}")
        problem = self._problem(pool, metric, of_lists, optimiser, log)
        if isinstance(optimiser, Validated):
            return replace(optimiser, folds=self.folds or optimiser.folds).optimise(problem)
        best, held_out = self._tuned(problem, optimiser), None
        if self.folds:
            held_out = np.empty((pool.sentence_count, metric.width))
            for fold in split_into_folds(pool, self.folds, self.seed):
                rest = pool.take_sentences(np.setdiff1d(np.arange(pool.sentence_count), fold))
                weights = self._tuned(replace(problem, pool=rest), optimiser).weights
                held_out[fold] = chosen_statistics(pool.take_sentences(fold), weights)
        return Validation(best.weights, best.totals, best.score, 1, held_out)

    def _problem(
        self, pool: Pool, metric: Metric, of_lists: Sequence[Doubles], optimiser: Optimiser, log: Log
    ) -> Problem:
        names = pool.feature_names
        held = {spelt_as_in(names, name): weight for name, weight in self.fixed.items()}
        if unknown := sorted(held.keys() - set(names)):
            raise InputError(f"there is no feature {unknown[0]} to fix; the dense features are {', '.join(names)}")
        free = np.array([name not in held for name in names], bool)
        if not (free.any() or (pool.sparse.names and optimiser.tunes_sparse)):
            raise InputError(
                f"there is no dense weight left to tune; {option('consensus')} and {option('add_length')} make features"
            )
        starts = starts_from_order(pool, np.array([held.get(name, 0.0) for name in names]), free, of_lists)
        space = replace(WeightSpace.unconstrained(len(names)), free=free)
        if self.start:
            space = replace(space, low=self.start.low, high=self.start.high)
            starts = [space.scaled(point) for point in self.start.points]
        return Problem(pool, metric, starts, space, self.seed, self.threads, log)

    def _tuned(self, problem: Problem, optimiser: Optimiser) -> Outcome:
        """Returns the optimiser's result, unless a start is better."""

        def optimise(scaled: Problem) -> Outcome:
            best = optimiser.optimise(scaled if self.start else around_best_start(scaled))
            return scaled.best_of([best.weights, *scaled.starts])

        return in_own_scale(problem, optimise, keeps_ranges=bool(self.start))

"""Tunes a pool whose features may be of any scale, starting from what its lists' order reveals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from random import Random
from typing import NamedTuple

import numpy as np

from extractor.arrays import Doubles, Floats, Ids, Offsets
from extractor.corpus.candidates import spelt_as_in
from extractor.errors import InputError, counted, option
from extractor.io.log import SILENT, Log
from extractor.metrics.base import Metric
from extractor.pool import Pool
from mert.moses.weight_files import Starts
from mert.optimize.base import Optimiser, Outcome, Problem, chosen_statistics
from mert.optimize.line_search.smoothing import NO_SMOOTHING, Smoothing
from mert.optimize.redundancy import without_redundant
from mert.optimize.registry import check_smoothing_is_used, optimiser_named
from mert.optimize.rescaling import with_rescaled_features
from mert.optimize.space import WeightSpace
from mert.optimize.starts import anchored_at, best_anchor, starts_from_order
from mert.optimize.validated import Validated

DEFAULT_OPTIMISER = "validated"
DEFAULT_FOLDS = 5


class Fold(NamedTuple):
    """Names sentences to hold out, and each learned feature as it is without those sentences' references."""

    positions: Offsets
    learned_columns: Mapping[str, Floats]


@dataclass(frozen=True)
class Validation(Outcome):
    """Holds an outcome, and the results of its cross-validation.

    Attributes:
        held_out: Each sentence's statistics under weights that were tuned without its fold; None without folds.
        of_folds: Each fold's sentence ids, and the weights that were tuned without them.
    """

    held_out: Doubles | None
    of_folds: Sequence[tuple[Ids, Doubles]]


@dataclass(frozen=True)
class Tuner:
    """Tunes and cross-validates a pool, with the user's choice of optimiser and options.

    Attributes:
        folds: None means DEFAULT_FOLDS under the default optimiser, and none under the others. Studies pass 0.
        start: Without one, the search starts from the weights that the lists' order reveals, and picks its own ranges.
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

    def tune(
        self,
        pool: Pool,
        metric: Metric,
        of_lists: Sequence[Doubles] = (),
        log: Log = SILENT,
        given_folds: Sequence[Fold] = (),
        documents: Offsets | None = None,
    ) -> Validation:
        """Returns weights whose dense part has L1 norm 1, unless some are fixed or all are 0.

        Args:
            of_lists: The weights that made the pool's lists.
            given_folds: The folds of a feature that was learned from the references.
            documents: A number for each sentence. Those with one number go into one fold.
        """
        optimiser = optimiser_named(self.optimiser, self.restarts, self.smoothing)
        problem = self._problem(pool, metric, of_lists, optimiser, log)
        folds = self._folds(pool.sentence_ids if documents is None else documents, given_folds)
        best = self._tuned(problem, optimiser)
        if not self.start:  # a decoder's own features all keep their weights
            best = _simplified(problem, best)

        held_out = np.empty((pool.sentence_count, metric.width))
        of_folds = []
        for fold in log.tracked(folds, "Validating", "folds", len(folds)):
            whole = pool.with_columns(fold.learned_columns)
            training = whole.take_sentences(np.setdiff1d(np.arange(pool.sentence_count), fold.positions))
            weights = self._tuned(replace(problem, pool=training, log=SILENT), optimiser).weights
            held_out[fold.positions] = chosen_statistics(whole.take_sentences(fold.positions), weights)
            of_folds.append((pool.sentence_ids[fold.positions], weights))
        return Validation(best.weights, best.totals, best.score, held_out if folds else None, of_folds)

    def _folds(self, units: Ids | Offsets, given_folds: Sequence[Fold]) -> Sequence[Fold]:
        """Returns folds of whole units. None is empty, and they do not depend on the order of the lists."""
        distinct = np.unique(units).tolist()
        if self.folds and not 2 <= self.folds <= len(distinct):
            unit = "sentence" if len(distinct) == len(units) else "document"
            size = counted(len(distinct), unit)
            raise InputError(f"cannot make {counted(self.folds, 'fold')} of {size}")
        if self.folds and given_folds and self.folds != len(given_folds):
            raise InputError(
                f"{option('lexical')} has {len(given_folds)} folds of its own; leave out {option('folds')}"
            )
        count = self.folds
        if count is None:
            count = min(DEFAULT_FOLDS, len(distinct)) if self.optimiser.lower() == DEFAULT_OPTIMISER else 0
        if count < 2:
            return []
        if given_folds:
            return given_folds
        Random(f"{self.seed} folds").shuffle(distinct)
        units_of_folds = [distinct[fold::count] for fold in range(count)]
        return [Fold(np.flatnonzero(np.isin(units, of_fold)), {}) for of_fold in units_of_folds]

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
        fixed = np.array([held.get(name, 0.0) for name in names])
        starts = starts_from_order(pool, fixed, free, of_lists)
        space = replace(WeightSpace.unconstrained(len(names)), free=free)
        if self.start:
            space = replace(space, low=self.start.low, high=self.start.high)
            starts = [space.scaled(point) for point in self.start.points]
        return Problem(pool, metric, starts, space, self.seed, self.threads, log)

    def _tuned(self, problem: Problem, optimiser: Optimiser) -> Outcome:
        """Returns the optimiser's result, unless a start is better."""
        if isinstance(optimiser, Validated):  # it sees to all this by itself, as the loop needs that too
            return optimiser.optimise(problem)

        def optimise(scaled: Problem) -> Outcome:
            searched = scaled if self.start else anchored_at(best_anchor(scaled), scaled)
            best = optimiser.optimise(searched)
            return scaled.best_of([best.weights, *scaled.starts])

        return with_rescaled_features(problem, optimise, keeps_ranges=bool(self.start))


def _simplified(problem: Problem, best: Outcome) -> Outcome:
    """Returns the outcome without weights on redundant features, unless their last digits were what kept the order."""
    weights = without_redundant(problem.pool, best.weights, problem.space.free)
    if np.array_equal(weights, best.weights):
        return best
    free = problem.space.free
    dense = weights[: len(free)]
    size = np.abs(dense).sum() if free.all() else 1
    simple = problem.evaluate(weights / (size or 1))
    first_score = problem.metric.score(problem.pool.first_totals())
    return simple if simple.score >= min(best.score, first_score) else best

"""Tunes and cross-validates a problem whose features may be of any scale, with any optimiser."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from random import Random
from typing import NamedTuple

import numpy as np

from extractor.arrays import Doubles, Floats, Ids, Offsets
from extractor.errors import InputError, counted
from extractor.io.log import SILENT
from extractor.parallel.threads import Workers
from extractor.pool import Pool
from mert.optimize.base import Optimiser, Outcome, Problem, chosen_statistics
from mert.optimize.redundancy import without_redundant
from mert.optimize.rescaling import with_rescaled_features
from mert.optimize.starts import anchored_at, best_anchor

DEFAULT_FOLDS = 5  # as in scikit-learn; each costs nearly as much as the tuning itself


class Fold(NamedTuple):
    """Names sentences to hold out, and each learned feature as it is without those sentences' references."""

    positions: Offsets
    learned_columns: Mapping[str, Floats]

    def held_out_of(self, pool: Pool) -> Pool:
        return pool.with_columns(self.learned_columns).take_sentences(self.positions)


@dataclass(frozen=True)
class Validation(Outcome):
    """Holds an outcome, and the results of its cross-validation.

    Attributes:
        held_out: Each sentence's statistics under weights that were tuned without its fold; None without folds.
        fold_weights: Each fold's sentence ids, and the weights that were tuned without them.
    """

    held_out: Doubles | None
    fold_weights: Sequence[tuple[Ids, Doubles]]


@dataclass(frozen=True)
class Tuner:
    """Runs an optimiser on a whole pool, and again without each fold.

    Attributes:
        has_given_start: Whether the problem's starts and ranges are a decoder's. If not, the starts are what the lists'
            order reveals, and the tuner picks the ranges.
    """

    optimiser: Optimiser
    has_given_start: bool = True

    def tune(self, problem: Problem, folds: Sequence[Fold] = ()) -> Validation:
        """Returns weights whose dense part has L1 norm 1, unless some are fixed or all are 0."""
        pool = problem.pool
        # The fits run side by side, and each optimiser gets its share of the threads.
        fit_count = 1 + len(folds)
        shared = replace(problem, threads=max(problem.threads // fit_count, 1))
        with Workers(min(problem.threads, fit_count)) as workers:
            fits = workers.map(partial(self._fit, shared), [None, *folds])
            best = next(fits)
            of_folds = list(problem.log.tracked(fits, "Validating", "folds", len(folds)))

        held_out = np.empty((pool.sentence_count, problem.metric.width))
        fold_weights = []
        for fold, outcome in zip(folds, of_folds, strict=True):
            unseen = fold.held_out_of(pool)
            held_out[fold.positions] = chosen_statistics(unseen, outcome.weights)
            fold_weights.append((unseen.sentence_ids, outcome.weights))
        return Validation(best.weights, best.totals, best.score, held_out if folds else None, fold_weights)

    def _fit(self, problem: Problem, held_out: Fold | None) -> Outcome:
        """Tunes on all sentences but the fold's, or on all of them for the weights that are saved."""
        if held_out:
            others = np.setdiff1d(np.arange(problem.pool.sentence_count), held_out.positions)
            training = problem.pool.with_columns(held_out.learned_columns).take_sentences(others)
            return self._tuned(replace(problem, pool=training, log=SILENT))
        best = self._tuned(problem)
        return best if self.has_given_start else _simplified(problem, best)  # a decoder needs all its weights

    def _tuned(self, problem: Problem) -> Outcome:
        """Returns the optimiser's result, unless a start is better."""

        def optimise(scaled: Problem) -> Outcome:
            searched = scaled
            if self.optimiser.needs_anchor and not self.has_given_start:
                searched = anchored_at(best_anchor(scaled), scaled)
            best = self.optimiser.optimise(searched)
            return scaled.best_of([best.weights, *scaled.starts])

        return with_rescaled_features(problem, optimise, keeps_ranges=self.has_given_start)


def random_folds(units: Ids | Offsets, count: int, seed: int) -> list[Fold]:
    """Returns folds of whole units, such as documents. None is empty, and they do not depend on the lists' order.

    Args:
        units: A number for each sentence of the pool.
        count: The number of folds, or 0 for none.
    """
    distinct = np.unique(units).tolist()
    if count and not 2 <= count <= len(distinct):
        unit = "sentence" if len(distinct) == len(units) else "document"
        raise InputError(f"cannot make {counted(count, 'fold')} of {counted(len(distinct), unit)}")
    # The seed's text keeps this shuffle apart from the optimiser's random numbers.
    Random(f"{seed} folds").shuffle(distinct)
    return [Fold(np.flatnonzero(np.isin(units, distinct[fold::count])), {}) for fold in range(count)]


def _simplified(problem: Problem, best: Outcome) -> Outcome:
    """Returns the outcome without weights on redundant features, unless their last digits were what kept the order."""
    weights = without_redundant(problem.pool, best.weights, problem.space.free)
    if np.array_equal(weights, best.weights):
        return best
    simple = problem.evaluate(problem.space.scaled(weights))
    first_score = problem.metric.score(problem.pool.first_totals())
    return simple if simple.score >= min(best.score, first_score) else best

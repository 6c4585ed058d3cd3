"""Tuning that checks itself on held-out sentences, and goes only as far from its start as they speak for.

docs/reranking.md has the measurements behind the constants.
"""

from dataclasses import dataclass, replace
from random import Random

import numpy as np

from extractor.arrays import Doubles, Offsets
from extractor.io.log import SILENT
from extractor.pool import Pool
from extractor.sparse import SparseRows
from mert.optimize.base import Optimiser, Outcome, Problem, chosen_statistics
from mert.optimize.blend import Blend
from mert.optimize.evidence import gain_in_standard_errors, helps_every_sentence
from mert.optimize.line_search.smoothing import NO_SMOOTHING, Smoothing
from mert.optimize.list_order import is_arbitrary
from mert.optimize.mira import Mira
from mert.optimize.mixing import Mixer
from mert.optimize.rescaling import in_own_scale
from mert.optimize.starts import around_best_start

TRIAL_SHARES = (0.5, 0.7, 0.9)  # of the way to a fold's tuned weights; their gains together are the evidence
NO_EVIDENCE, BEYOND_DOUBT = 0.5, 4  # gains in standard errors
SENTENCES_PER_FEATURE, MOST_FEATURES = 40, 20
RESTARTS_PER_FOLD = 2
LEAST_TO_TELL = 30  # sentences, before an order counts as arbitrary


@dataclass(frozen=True)
class Validation(Outcome):
    """An outcome, and how it came about.

    Attributes:
        share: How far it went from the best start to the tuned weights, from 0 to 1.
        held_out: Each sentence's statistics if its fold is left out of all that. None for a single sentence.
    """

    share: float
    held_out: Doubles | None


@dataclass(frozen=True)
class Validated(Optimiser):
    """Validates `tuner`: by default a Blend, or MIRA where there are sparse features. Features may be of any scale.

    The result is never under the best start, which may be all 0 to stand for the lists' order.
    """

    tunes_sparse = True

    restarts: int = 12
    folds: int = 5
    smoothing: Smoothing = NO_SMOOTHING
    tuner: Optimiser | None = None

    def optimise(self, problem: Problem) -> Validation:
        pool = (
            problem.pool
            if self.tunes_sparse
            else replace(problem.pool, sparse=SparseRows.empty(problem.pool.row_count))
        )
        return in_own_scale(replace(problem, pool=pool), self._validated)

    def _validated(self, problem: Problem) -> Validation:
        pool, path = problem.pool, _Path(problem)
        folds = split_into_folds(pool, self.folds, problem.seed) if pool.sentence_count > 1 else []
        rests = [np.setdiff1d(np.arange(pool.sentence_count), fold) for fold in folds]
        whole, *of_folds = (
            self._fit(problem, sentences, path.untuned.weights)
            for sentences in problem.log.tracked([None, *rests], "Tuning", "parts", 1 + len(rests))
        )
        parts, order = list(map(pool.take_sentences, folds)), np.argsort(np.concatenate(folds or [np.arange(0)]))

        def held_out(shares: list[float]) -> Doubles:
            weights = (path.point(fit.weights, share) for fit, share in zip(of_folds, shares, strict=True))
            return np.concatenate(list(map(chosen_statistics, parts, weights)))[order]

        before = chosen_statistics(pool, path.untuned.weights)
        trials = [held_out([share] * len(folds)) for share in TRIAL_SHARES if folds]

        def share_for(fit: _Fit, sentences: Offsets) -> float:
            evidence = gain_in_standard_errors(problem.metric, before[sentences], [own[sentences] for own in trials])
            return 1 if fit.helps_all else path.share(evidence, len(sentences))

        share = share_for(whole, np.arange(pool.sentence_count))
        outcome = problem.evaluate(path.point(whole.weights, share))
        if outcome.score <= path.untuned.score:
            outcome, share = path.untuned, 0
        if 0 < round(share, 2) < 1:
            problem.log.say(
                f"The held-out sentences speak for going {share:.0%} of the way from the start to the best fit"
            )
        estimate = held_out(list(map(share_for, of_folds, rests))) if folds else None
        return Validation(outcome.weights, outcome.totals, outcome.score, share, estimate)

    def _fit(self, problem: Problem, sentences: Offsets | None, untuned: Doubles) -> "_Fit":
        """On these sentences, or on all."""
        pool = problem.pool if sentences is None else problem.pool.take_sentences(sentences)
        restarts = self.restarts if sentences is None else min(self.restarts, RESTARTS_PER_FOLD)
        part = around_best_start(replace(problem, pool=pool, log=SILENT))
        tuner = self.tuner or (Mira() if pool.sparse.names else Blend(restarts, self.smoothing))
        weights = tuner.optimise(part).weights
        return _Fit(weights, helps_every_sentence(part, untuned, weights))


@dataclass(frozen=True)
class ValidatedDense(Validated):
    """As Moses' `mert`, it leaves sparse features alone."""

    tunes_sparse = False


@dataclass(frozen=True)
class _Fit:
    weights: Doubles
    helps_all: bool


class _Path:
    """The way from the untuned weights to tuned ones. It has no points in between if all starts are 0."""

    def __init__(self, problem: Problem) -> None:
        pool, space = problem.pool, problem.space
        starts = [space.project(start, start) if space.positive.any() else start for start in problem.starts]
        self.untuned = problem.best_of(starts)
        self._origin = problem.best_of([start for start in starts if start.any()] or starts).weights
        self._mixer = Mixer(problem, self._origin)
        self._is_shuffled = pool.sentence_count >= LEAST_TO_TELL and is_arbitrary(pool)  # then there is nothing to lose
        self._features = min(int(space.free.sum()) + len(pool.sparse.names), MOST_FEATURES)

    def point(self, tuned: Doubles, share: float) -> Doubles:
        if 0 < share < 1:
            return self._mixer.mix([self._origin, tuned], [1 - share, share])
        return tuned if share else self.untuned.weights

    def share(self, evidence: float, sentences: int) -> float:
        """Half the way takes SENTENCES_PER_FEATURE and one standard error of gain, or a quarter of them and two."""
        if not NO_EVIDENCE < evidence < BEYOND_DOUBT:
            return float(evidence >= BEYOND_DOUBT)
        support = sentences * max(evidence, 1) ** 2
        share = support / (support + SENTENCES_PER_FEATURE * self._features)
        if self._origin.any():
            return share
        return float((share >= 0.5 and evidence >= 1) or self._is_shuffled)


def split_into_folds(pool: Pool, count: int, seed: int) -> list[Offsets]:
    """The positions of each fold's sentences, whatever the order of the lists. No fold is empty."""
    order = np.argsort(pool.sentence_ids).tolist()
    Random(f"{seed} folds").shuffle(order)
    return [np.array(order[fold::count]) for fold in range(min(count, len(order)))]

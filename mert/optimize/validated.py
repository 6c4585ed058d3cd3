"""The default optimiser: minimum risk training whose weights are shrunk towards their start.

MERT's exact fit follows the noise of a small tuning set. This optimiser climbs a smooth form of the metric instead,
under a penalty on the distance from the start, which is called the *pull* (see risk.py). It weakens the pull only where
the tuning set shows a significant gain from doing so (see evidence.py).

Those tests are on the tuning set itself; the cross-validation that `tune` reports is in mert/tuning. The constants
were chosen on the development splits of tests/bench/tuners.py.
"""

from dataclasses import dataclass, replace

from extractor.arrays import Doubles
from extractor.io.log import SILENT
from mert.optimize.base import Optimiser, Outcome, Problem
from mert.optimize.evidence import helps_all_that_can_gain, is_clearly_better
from mert.optimize.line_search.smoothing import NO_SMOOTHING, Smoothing
from mert.optimize.list_order import is_arbitrary
from mert.optimize.och import Och
from mert.optimize.rescaling import with_rescaled_features
from mert.optimize.risk import RiskClimb
from mert.optimize.starts import anchored_at, best_anchor

CONTENDERS = 30  # each round adds each sentence's so many best hypotheses to those that the climb sees
ROUNDS = 3
STEPS_PER_ROUND = 25  # of L-BFGS
PULL = 8
WEAKER_PULLS = (2, 0.5)
FEW_SENTENCES = 20  # so few cannot outweigh even the weakest pull


@dataclass(frozen=True)
class Validated(Optimiser):
    """Tunes in four steps, on features of any scale.

    1. It picks an *anchor*: the best start, or a single feature that clearly beats it.

    2. It fits under PULL towards the anchor, and then under each weaker pull while that is clearly better.

    3. On FEW_SENTENCES it also runs MERT, with these `restarts` and this `smoothing`. MERT's weights win if they help
    every sentence that can gain.

    4. It returns the best of the starts, the anchor and the fit, so the result is never under a start. A start of all 0
    stands for the lists' own order. If that order is meaningful and no other start reproduces it, the fit must be
    clearly better than it.

    *Clearly better* is defined by `evidence.is_clearly_better`.
    """

    tunes_sparse = True
    needs_anchor = False

    restarts: int = 12
    smoothing: Smoothing = NO_SMOOTHING

    def optimise(self, problem: Problem) -> Outcome:
        if not self.tunes_sparse:
            problem = problem.without_sparse()
        return with_rescaled_features(problem, self._optimise)

    def _optimise(self, problem: Problem) -> Outcome:
        space = problem.space
        if space.positive.any():
            problem = replace(problem, starts=[space.project(start, start) for start in problem.starts])
        best_start = problem.best_of(problem.starts).weights
        anchor = best_anchor(problem)

        tuned = _shrunk_fit(problem, anchor)
        if problem.pool.sentence_count <= FEW_SENTENCES:
            mert = Och(self.restarts, smoothing=self.smoothing)
            exact_fit = mert.optimise(replace(anchored_at(anchor, problem), log=SILENT)).weights
            if helps_all_that_can_gain(problem, tuned, exact_fit):
                tuned = exact_fit

        # If no weights give the lists' order, nothing has pulled the fit towards it. So only a clear gain replaces it.
        if _has_order_without_weights(problem) and not is_clearly_better(problem, best_start, tuned):
            return problem.evaluate(best_start)
        return problem.best_of([best_start, anchor, tuned])


@dataclass(frozen=True)
class ValidatedDense(Validated):
    """Tunes only the dense features, as Moses' `mert` does."""

    tunes_sparse = False


def _shrunk_fit(problem: Problem, anchor: Doubles) -> Doubles:
    """Returns the fit under PULL, or under the last of WEAKER_PULLS that was clearly better than the one before."""
    risk = RiskClimb(problem, anchor, CONTENDERS, STEPS_PER_ROUND)
    fit = risk.climb(PULL, ROUNDS)
    for pull in WEAKER_PULLS:
        looser_fit = risk.climb(pull, rounds=1)
        if not is_clearly_better(problem, fit, looser_fit):
            break
        fit = looser_fit
    return fit


def _has_order_without_weights(problem: Problem) -> bool:
    """Returns whether the lists are in a meaningful order, such as a decoder's, that no start reproduces."""
    if any(start.any() for start in problem.starts):
        return False
    return not is_arbitrary(problem.pool, problem.metric)

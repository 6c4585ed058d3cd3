"""The default optimiser: minimum risk training that is pulled towards its start, and less so where the data insist.

Its own tests of a gain are on the tuning set; the cross-validation that `tune` reports is in mert/reranking.
The constants were chosen on the development splits of tests/bench/tuners.py.
"""

from dataclasses import dataclass, replace

import numpy as np

from extractor.io.log import SILENT
from extractor.sparse import SparseRows
from mert.optimize.base import Optimiser, Outcome, Problem
from mert.optimize.evidence import helps_every_sentence, is_clearly_better
from mert.optimize.line_search.smoothing import NO_SMOOTHING, Smoothing
from mert.optimize.list_order import is_arbitrary
from mert.optimize.och import Och
from mert.optimize.rescaling import in_own_scale
from mert.optimize.risk import RiskClimb
from mert.optimize.starts import around_best_start

CONTENDERS, ROUNDS, STEPS_PER_ROUND = 30, 3, 25
PULL, WEAKER_PULLS = 8, (2, 0.5)
FEW_SENTENCES = 20


@dataclass(frozen=True)
class Validated(Optimiser):
    """Fits under PULL, and takes each looser fit for as long as it is clearly better than the last.

    FEW_SENTENCES cannot outweigh any pull. They get MERT's fit, with these `restarts` and this `smoothing`, if that
    helps each of them.
    Features may be of any scale. The result is never under the best start, which may be all 0 for the lists' order.
    """

    tunes_sparse = True

    restarts: int = 12
    smoothing: Smoothing = NO_SMOOTHING

    def optimise(self, problem: Problem) -> Outcome:
        if not self.tunes_sparse:
            problem = replace(problem, pool=replace(problem.pool, sparse=SparseRows.empty(problem.pool.row_count)))
        return in_own_scale(problem, self._optimise)

    def _optimise(self, problem: Problem) -> Outcome:
        pool, space = problem.pool, problem.space
        if space.positive.any():
            problem = replace(problem, starts=[space.project(start, start) for start in problem.starts])
        untuned = problem.best_of(problem.starts).weights
        # The climb's start differs from `untuned` where that is all 0, or a single feature clearly beats it.
        centred = around_best_start(problem)

        risk = RiskClimb(centred, centred.starts[0], CONTENDERS, STEPS_PER_ROUND)
        tuned = risk.climb(PULL, ROUNDS)
        for pull in WEAKER_PULLS:
            looser = risk.climb(pull, rounds=1)
            if not is_clearly_better(problem, tuned, looser):
                break
            tuned = looser
        if pool.sentence_count <= FEW_SENTENCES:
            exact = Och(self.restarts, smoothing=self.smoothing).optimise(replace(centred, log=SILENT)).weights
            tuned = exact if helps_every_sentence(problem, tuned, exact) else tuned

        # No weights give the lists' order, so there was no pull towards it. Only a clear gain may replace that order.
        has_only_order = not any(map(np.any, problem.starts)) and not is_arbitrary(pool, problem.metric)
        if has_only_order and not is_clearly_better(problem, untuned, tuned):
            return problem.evaluate(untuned)
        return problem.best_of([untuned, *centred.starts, tuned])


@dataclass(frozen=True)
class ValidatedDense(Validated):
    """As Moses' `mert`, it leaves sparse features alone."""

    tunes_sparse = False

"""The default optimiser: a cautious fit from the start, which a regression replaces if it does better on unseen folds.

MERT's exact fit follows the noise of a small tuning set. So the *fit* climbs a smooth form of the metric instead, under
a penalty on the distance from the start, which is called the *pull* (see risk.py). That never harms a tuned system, but
it cannot leave a poor start far behind. Its *rival* needs no start (see regression.py).

No step depends on the number of sentences, so a cross-validation measures the very method whose weights are saved. The
constants were chosen on the development splits of tests/bench/tuners.py.
"""

from dataclasses import dataclass, replace

import numpy as np

from extractor.arrays import Doubles
from extractor.pool import Pool
from mert.optimize.base import Optimiser, Outcome, Problem, contenders
from mert.optimize.evidence import gain_in_standard_errors, helps_all_that_can_gain
from mert.optimize.ranking import FeatureMatrix
from mert.optimize.regression import Regression
from mert.optimize.risk import RiskClimb
from mert.optimize.spread import SAMPLE_ROWS

CONTENDERS = 30  # each round adds each sentence's so many best hypotheses to those that the climb sees
ROUNDS = 3
STEPS_PER_ROUND = 25  # of L-BFGS
PULL = 8
MARGIN = 1.5  # in standard errors, by which the rival must beat the fit
TOP = 8  # hypotheses of each sentence that judge between the two; the next would have a share of 0.002


@dataclass(frozen=True)
class Validated(Optimiser):
    """Returns the fit or its rival, unless a start is better. Features may be of any scale.

    The rival wins if it gains MARGIN on folds that it was not fitted on, or if it helps every sentence that can gain.
    """

    tunes_sparse = True
    needs_anchor = False

    def optimise(self, problem: Problem) -> Outcome:
        space = problem.space
        if not self.tunes_sparse:
            problem = problem.without_sparse()
        if space.positive.any():
            problem = replace(problem, starts=[space.project(start, start) for start in problem.starts])
        fit = _pulled_fit(problem)

        sample = replace(problem, pool=problem.pool.sample(SAMPLE_ROWS))
        regression = Regression(sample)
        rival = regression.weights()
        of_fit = top_statistics(sample.pool, fit)
        of_rival = [top_statistics(fold, regression.weights(number)) for number, fold in enumerate(regression.folds)]
        gain = gain_in_standard_errors(problem.metric, of_fit, np.concatenate(of_rival))
        rival_wins = gain > MARGIN or helps_all_that_can_gain(sample, fit, rival)
        return problem.best_of(map(space.scaled, [*problem.starts, rival if rival_wins else fit]))


@dataclass(frozen=True)
class ValidatedDense(Validated):
    """Tunes only the dense features, as Moses' `mert` does."""

    tunes_sparse = False


def _pulled_fit(problem: Problem) -> Doubles:
    """Returns the climb from the best start that is not all 0. Without one, it returns 0, which is the lists' order."""
    starts = [start for start in problem.starts if start.any()]
    if not starts:
        return problem.starts[0]
    return RiskClimb(problem, problem.best_of(starts).weights, CONTENDERS, STEPS_PER_ROUND).climb(PULL, ROUNDS)


def top_statistics(pool: Pool, weights: Doubles) -> Doubles:
    """Returns each sentence's mean statistics, with shares of 1/2, 1/4 and so on for its best hypotheses.

    A comparison by those has less noise than one by the best alone.
    """
    top = contenders(pool, weights, TOP)
    starts = top.offsets[:-1]
    first_rows = np.repeat(starts, np.diff(top.offsets))
    best_first = np.lexsort((-FeatureMatrix(top.features, top.sparse).scores(weights), first_rows))
    shares = 0.5 ** (np.arange(top.row_count) - first_rows)[:, None]
    means: Doubles = np.add.reduceat(shares * top.statistics[best_first], starts) / np.add.reduceat(shares, starts)
    return means

"""The middle of a large pool's peak, and the hypotheses that can win near it."""

from collections.abc import Sequence
from random import Random

import numpy as np

from extractor.arrays import Doubles
from mert.optimize.base import Outcome, Problem
from mert.optimize.ranking import FeatureMatrix
from mert.optimize.risk import RiskClimb
from mert.optimize.spread import WeightNorm

# These were chosen on runs 1-5 of newstest2009.
CONTENDERS = 12
PULL = 0.5
STEPS_PER_ROUND = 12
MOST_ROUNDS = 8
LEAST_CHANGE = 5e-4  # of the score from one round to the next
SHORT_LIST = 48  # hypotheses for each sentence
RADIUS = 0.1  # as a share of the centre's norm


class Neighbourhood:
    """Finds a centre by minimum risk training, from the best of the `candidates`.

    Attributes:
        short_list: Each sentence's best hypotheses at the centre, and its best one at each of the `starts`.
    """

    def __init__(self, problem: Problem, candidates: Sequence[Doubles], starts: Sequence[Doubles]) -> None:
        pool = problem.pool
        self._space = problem.space
        self.centre = _centre(problem, problem.best_of(candidates))
        features = FeatureMatrix(pool.features, pool.sparse)
        is_listed = features.among_best(pool.offsets, self.centre.weights, SHORT_LIST)
        for start in starts:
            is_listed |= features.among_best(pool.offsets, start, 1)
        self.short_list = pool.without(~is_listed)
        self._norm = WeightNorm(self.short_list)

    def random_point(self, random: Random) -> Doubles:
        """Returns the centre, moved by RADIUS times its norm towards one of the usual random points."""
        direction = np.where(self._space.free, self._space.random_point(random), 0)
        scale = RADIUS * self._norm(self.centre.weights) / (self._norm(direction) or 1)
        return self.centre.weights + scale * direction


def _centre(problem: Problem, start: Outcome) -> Outcome:
    risk = RiskClimb(problem, start.weights, CONTENDERS, STEPS_PER_ROUND)
    best = last = start
    for _ in range(MOST_ROUNDS):
        weights = risk.climb(PULL, rounds=1)
        outcome = problem.evaluate(problem.space.scaled(weights))
        if outcome.score > best.score:
            best = outcome
        if abs(outcome.score - last.score) < LEAST_CHANGE:
            break
        last = outcome
    return best

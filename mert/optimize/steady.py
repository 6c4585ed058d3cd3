"""Steadier weights: the mean of the better half of MERT's climbs, in place of the luckiest one."""

from dataclasses import dataclass

from mert.optimize.base import Outcome, Problem
from mert.optimize.och import Och

MAX_LUCK = 0.05  # the share of its score that the best climb may owe to luck; it is about 0.01 on real lists


@dataclass(frozen=True)
class Steady(Och):
    """Averages the better half of MERT's climbs.

    Restarts end in narrow local optima of one broad peak, and their mean is nearer its middle, whatever the seed. But
    climbs on different peaks would average into a valley. So while the mean scores under its worst climb, under the
    first start, or far under the best climb, the worse half of them is dropped again.
    """

    restarts: int = 60

    def optimise(self, problem: Problem) -> Outcome:
        space = problem.space
        first = problem.starts[0]
        before = problem.evaluate(space.project(first, fixed=first))
        climbs = sorted(self.climbs(problem), key=lambda climb: -climb.score)
        if climbs[0].score <= before.score:
            return before
        least = climbs[0].score - MAX_LUCK * abs(climbs[0].score)
        while len(climbs) > 2:
            climbs = climbs[: (len(climbs) + 1) // 2]
            mean_weights = space.mean_of([climb.weights for climb in climbs], fixed=first)
            mean = problem.evaluate(mean_weights)
            if mean.score >= max(climbs[-1].score, least) and mean.score > before.score:
                return mean
        return climbs[0]

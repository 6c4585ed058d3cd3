"""Steadier weights: the mean of the better half of MERT's climbs, in place of the luckiest one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from extractor.arrays import Doubles
from extractor.metrics.base import Metric
from extractor.pool import Pool
from mert.optimize.base import Outcome, evaluate
from mert.optimize.och import Och

STEADY_RESTARTS = 60
MAX_LUCK = 0.05  # the share of its score that the best climb may owe to luck; it is about 0.01 on real lists


@dataclass(frozen=True)
class Steady:
    """Climbs end on spikes of one broad hill. Their mean is nearer its middle, whatever the seed.

    Climbs on different hills would average into a valley. So while the mean scores under one of its climbs, under the
    first start, or far under the best climb, the worse half of them is dropped again.
    """

    och: Och

    def optimise(self, pool: Pool, metric: Metric, starts: Sequence[Doubles]) -> Outcome:
        space = self.och.space
        before = evaluate(pool, metric, space.project(starts[0], fixed=starts[0]))
        climbs = sorted(self.och.climbs(pool, metric, starts), key=lambda climb: -climb.score)
        if climbs[0].score <= before.score:
            return before
        least = climbs[0].score - MAX_LUCK * abs(climbs[0].score)
        while len(climbs := climbs[: (len(climbs) + 1) // 2]) > 1:
            mean = evaluate(pool, metric, space.mean_of([climb.weights for climb in climbs], fixed=starts[0]))
            if mean.score >= max(climbs[-1].score, least) and mean.score > before.score:
                return mean
        return climbs[0]

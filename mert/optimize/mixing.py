"""Averages weights whose scales have nothing in common."""

from collections.abc import Sequence

import numpy as np

from extractor.arrays import Doubles
from mert.optimize.base import Problem, contenders
from mert.optimize.spread import score_spread

CONTENDERS = 30


class Mixer:
    """Scales all weights so that their scores spread alike among the hypotheses that `base` likes best.

    Weights that rank these very differently from `base` spread them widely, and so count for less.
    """

    def __init__(self, problem: Problem, base: Doubles) -> None:
        self._contenders = contenders(problem.pool, base, CONTENDERS)
        self._free, self._base = problem.space.free, base

    def mix(self, points: Sequence[Doubles], shares: Sequence[float]) -> Doubles:
        """The points share the fixed weights, so those come out as they are."""
        size, dense = max(map(len, points)), slice(len(self._free))
        points = [np.pad(point, (0, size - len(point))) for point in points]
        spreads = [score_spread(self._contenders, point) or np.abs(point).sum() or 1 for point in points]
        mean: Doubles = np.average(points, axis=0, weights=np.divide(shares, spreads))
        mean[dense] = np.where(self._free, mean[dense], self._base[dense])  # without rounding
        return mean

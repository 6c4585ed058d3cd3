"""The weights that a search may visit."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import Self

import numpy as np

from extractor.arrays import Doubles, Mask

POSITIVE_SHARE = 0.01  # of the weights' size: where a weight starts that must be positive and is 0


@dataclass(frozen=True)
class WeightSpace:
    """Says for each dense weight whether it is free or must stay positive, and where its random starts are drawn.

    `low` and `high` bound the random starts, and not the result.
    """

    low: Doubles
    high: Doubles
    free: Mask
    positive: Mask

    @classmethod
    def unconstrained(cls, dimensions: int) -> Self:
        """Returns the space in which all weights are free, with random starts from 0 to 1."""
        return cls(np.zeros(dimensions), np.ones(dimensions), np.ones(dimensions, bool), np.zeros(dimensions, bool))

    def scaled(self, weights: Doubles) -> Doubles:
        """Scales so that the dense weights have L1 norm 1, unless fixed weights set the scale."""
        size = np.abs(weights[: len(self.free)]).sum()
        return weights / size if self.free.all() and size else weights

    def project(self, weights: Doubles, fixed: Doubles) -> Doubles:
        """Returns the nearest allowed weights.

        They are not all zero, are positive where they must be, and come from `fixed` where they are not free.
        """
        weights = np.where(self.free, weights, fixed)
        if not weights.any():
            weights = self.free.astype(np.float64)
        just_above_zero = POSITIVE_SHARE * np.abs(weights).sum()
        mirrored = np.where(weights == 0, just_above_zero, np.abs(weights))
        return self.scaled(np.where(self.positive & self.free, mirrored, weights))

    def mean_of(self, points: Sequence[Doubles], fixed: Doubles) -> Doubles:
        """Returns the allowed weights that are nearest to the points' mean."""
        return self.project(np.mean(points, axis=0), fixed)

    def random_point(self, random: Random) -> Doubles:
        """Draws a point uniformly between `low` and `high`."""
        return np.array([random.uniform(low, high) for low, high in zip(self.low, self.high, strict=True)])

    def random_direction(self, random: Random) -> Doubles:
        """Draws uniformly among the directions of the free weights, with L1 norm 1."""
        direction: Doubles = np.array([random.gauss() if free else 0.0 for free in self.free])
        return direction / float(np.abs(direction).sum())

    def step_limits(self, weights: Doubles, direction: Doubles) -> tuple[float, float]:
        """Returns the open range of steps along the direction that keep the positive weights above 0."""
        if not self.positive.any():
            return -math.inf, math.inf
        rising = self.positive & (direction > 0)
        falling = self.positive & (direction < 0)
        lowest = (-weights[rising] / direction[rising]).max(initial=-math.inf)
        highest = (-weights[falling] / direction[falling]).min(initial=math.inf)
        return float(lowest), float(highest)

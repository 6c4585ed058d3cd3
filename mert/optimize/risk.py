"""Minimum risk training (Smith and Eisner 2006): the metric of the expected statistics is smooth in the weights."""

from dataclasses import dataclass
from random import Random

import numpy as np

from extractor.arrays import Doubles, Mask
from extractor.metrics.base import Metric
from extractor.pool import Pool
from mert.optimize.base import Optimiser, Outcome, Problem, chosen_statistics
from mert.optimize.lbfgs import minimise
from mert.optimize.ranking import FeatureMatrix
from mert.optimize.soft_choice import SoftChoice
from mert.optimize.spread import covariance, rounded

CONTENDERS, ROUNDS, STEPS_PER_ROUND = 30, 5, 12
SHARPNESS = 8  # the standard deviation of the contenders' log probabilities
RIDGE = 0.1  # of each feature's own variance, so that weights which cancel each other have a price
OTHER_CORPORA = 8


@dataclass(frozen=True)
class Risk(Optimiser):
    """Climbs from the first start. Each round sees only the hypotheses that have been among a sentence's best."""

    def optimise(self, problem: Problem) -> Outcome:
        pool, space, start = problem.pool, problem.space, problem.starts[0]
        features, weights = FeatureMatrix(pool.features, pool.sparse), space.project(start, fixed=start)
        shifts = _resampling_shifts(chosen_statistics(pool, weights))
        has_contended = np.zeros(pool.row_count, bool)
        for _ in range(ROUNDS):
            contends = features.among_best(pool.offsets, weights, CONTENDERS)
            has_contended |= contends
            variances = rounded(covariance(pool.without(~contends)))
            climb = _Climb(pool.without(~has_contended), problem.metric, variances, shifts)
            weights = space.project(climb.from_weights(weights, space.free), fixed=start)
        return problem.evaluate(weights)


def _resampling_shifts(statistics: Doubles) -> Doubles:
    """How the totals of other corpora like this one would differ. A mean over them rounds off a brevity penalty."""
    random, deviations = Random("corpora"), statistics - statistics.mean(axis=0)
    signs = np.array([random.choices([-0.5, 0.5], k=len(statistics)) for _ in range(OTHER_CORPORA)])
    shifts = np.array([(own[:, None] * deviations).sum(axis=0) for own in signs])
    return np.concatenate((shifts, -shifts))


class _Climb:
    """Maximises the smoothed metric. The weights are scaled to SHARPNESS first, or they would just grow."""

    def __init__(self, pool: Pool, metric: Metric, variances: Doubles, shifts: Doubles) -> None:
        self._choice, self._metric, self._shifts = SoftChoice(pool), metric, shifts
        self._variances = variances + RIDGE * np.diag(variances.diagonal())

    def from_weights(self, start: Doubles, free: Mask) -> Doubles:
        if not (size := self._size(start)):
            return start
        deviations = np.sqrt(self._variances.diagonal())
        unit: Doubles = np.divide(free * size, deviations, where=deviations > 0, out=np.zeros(len(start)))
        first, slope = self._value_and_gradient(start)
        if not (scale := SHARPNESS * float(np.sqrt(((unit * slope) ** 2).sum()))):
            return start

        def loss(point: Doubles) -> tuple[float, Doubles]:
            """On a scale that makes the first step a modest one, whatever the metric's unit."""
            value, gradient = self._value_and_gradient(start + unit * point)
            return (first - value) / scale - 1, -unit * gradient / scale

        return start + unit * minimise(loss, np.zeros(len(start)), STEPS_PER_ROUND, least_progress=1e-5)

    def _size(self, weights: Doubles) -> float:
        return float(np.sqrt(max((weights * self._times_variances(weights)).sum(), 0)))

    def _times_variances(self, weights: Doubles) -> Doubles:
        """Without BLAS, whose rounding depends on the processor."""
        product: Doubles = (self._variances * weights).sum(axis=1)
        return product

    def _value_and_gradient(self, weights: Doubles) -> tuple[float, Doubles]:
        factor = SHARPNESS / (size := self._size(weights) or 1)
        totals = self._choice.expected_totals(factor * weights)
        corpora = totals + np.clip(self._shifts, -np.abs(totals) / 2, np.abs(totals) / 2)
        nudges = 2e-4 * np.abs(totals)
        above, below = (self._metric.scores(corpora[:, None] + sign * np.diag(nudges)) for sign in (1, -1))
        slopes = np.divide((above - below).mean(axis=0), 2 * nudges, where=nudges > 0, out=np.zeros(len(totals)))
        gradient = factor * self._choice.gradient(slopes)
        along_size = self._times_variances(weights) * (gradient * weights).sum() / size**2
        return float(self._metric.scores(corpora).mean()), gradient - along_size

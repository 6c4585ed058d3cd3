"""Minimum risk training (Smith and Eisner 2006): the metric of the expected statistics is smooth in the weights."""

from random import Random

import numpy as np

from extractor.arrays import Doubles, Mask
from extractor.metrics.base import Metric
from extractor.pool import Pool
from mert.optimize.base import Problem, chosen_statistics
from mert.optimize.lbfgs import minimise
from mert.optimize.ranking import FeatureMatrix
from mert.optimize.soft_choice import SoftChoice
from mert.optimize.space import POSITIVE_SHARE
from mert.optimize.spread import WeightNorm, spread_of

START_NORM = 2  # the standard deviation of the contenders' log probabilities at the start
OTHER_CORPORA = 8  # random ones, each of which also counts mirrored
NUDGE = 2e-4  # the share of a total by which it moves, to measure the metric's slope


class SmoothMetric:
    """Averages the metric over corpora like this one, which rounds off a kink such as the brevity penalty's.

    Args:
        statistics: Those of one hypothesis for each sentence. They tell how the totals of such corpora differ.
    """

    def __init__(self, metric: Metric, statistics: Doubles) -> None:
        self._metric = metric
        random = Random("corpora")
        deviations = statistics - statistics.mean(axis=0)
        # Each shift is the difference between a random half of the sentences and half of the whole.
        signs = np.array([random.choices([-0.5, 0.5], k=len(statistics)) for _ in range(OTHER_CORPORA)])
        shifts = np.array([(of_corpus[:, None] * deviations).sum(axis=0) for of_corpus in signs])
        self._shifts = np.concatenate((shifts, -shifts))

    def value_and_slopes(self, totals: Doubles) -> tuple[float, Doubles]:
        """Returns the value at these totals, and its derivative by each of them."""
        limits = np.abs(totals) / 2
        corpora = totals + np.clip(self._shifts, -limits, limits)
        nudges = NUDGE * np.abs(totals)
        above = self._metric.scores(corpora[:, None] + np.diag(nudges))
        below = self._metric.scores(corpora[:, None] - np.diag(nudges))
        rises = (above - below).mean(axis=0)
        slopes = np.divide(rises, 2 * nudges, where=nudges > 0, out=np.zeros(len(totals)))
        return float(self._metric.scores(corpora).mean()), slopes


class RiskClimb:
    """Maximises metric(expected statistics) / u - pull * |w - start|^2 over the weights w.

    `start` is both where the climb begins and what the pull draws it back to: the *anchor* of the default tuner.

    Each sentence draws a hypothesis with a probability in proportion to exp(w . features), which gives the expected
    statistics. The norm is WeightNorm, so a weight counts by how far it moves the hypotheses' scores.

    The unit u is the standard deviation, within sentences, of the metric linearised at the corpus' totals. It shrinks
    as the corpus grows, so that more data outweighs the pull. Each round sees only the hypotheses that have been among
    a sentence's `contenders` best.
    """

    def __init__(self, problem: Problem, start: Doubles, contenders: int, steps_per_round: int) -> None:
        pool = problem.pool
        space = problem.space
        self._pool = pool
        self._space = space
        self._contenders = contenders
        self._steps_per_round = steps_per_round
        self._features = FeatureMatrix(pool.features, pool.sparse)
        self._given_start = self._features.padded(start)
        self._has_contended = self._features.among_best(pool.offsets, start, contenders)
        short_list = pool.without(~self._has_contended)

        self._norm = WeightNorm(short_list)
        self._sharpness = START_NORM / (self._norm(self._given_start) or 1)
        self._start = self._weights = self._sharpness * self._given_start
        self._metric = SmoothMetric(problem.metric, chosen_statistics(short_list, start))
        _, slopes = self._metric.value_and_slopes(SoftChoice(short_list).expected_totals(self._start))
        self._metric_unit = spread_of((short_list.statistics * slopes).sum(axis=1), short_list.offsets)

        sparse_count = len(pool.sparse.names)
        self._free: Mask = np.append(space.free, np.ones(sparse_count, bool))
        self._positive: Mask = np.append(space.positive, np.zeros(sparse_count, bool))

    def climb(self, pull: float, rounds: int) -> Doubles:
        """Goes on from where it last stopped, and returns the weights on the scale of the start."""
        if not self._metric_unit:  # all hypotheses score alike, so there is nothing to climb
            return self._given_start
        for _ in range(rounds):
            self._weights = self._round(self._pool.without(~self._has_contended), pull)
            self._keep_positive()
            self._has_contended |= self._features.among_best(self._pool.offsets, self._weights, self._contenders)
        is_moved = self._weights != self._start
        return np.where(is_moved, self._weights / self._sharpness, self._given_start)

    def _round(self, short_list: Pool, pull: float) -> Doubles:
        choice = SoftChoice(short_list)
        origin = self._weights
        axes = self._norm.of_axes()
        scales: Doubles = np.divide(self._free, axes, where=axes > 0, out=np.zeros(len(axes)))
        # A guess of the curvature, which makes the first step a modest one
        curvature = 2 * pull + short_list.sentence_count / 10
        baseline, _ = self._metric.value_and_slopes(choice.expected_totals(origin))

        def loss(point: Doubles) -> tuple[float, Doubles]:
            weights = origin + scales * point
            value, slopes = self._metric.value_and_slopes(choice.expected_totals(weights))
            offset = weights - self._start
            pulled = pull * self._norm.times(offset)
            penalty = (pulled * offset).sum()
            gain = (value - baseline) / self._metric_unit - penalty
            gradient = choice.gradient(slopes) / self._metric_unit - 2 * pulled
            # `minimise` measures its progress relative to the loss, which therefore starts near 1.
            return 1 - gain / curvature, -scales * gradient / curvature

        best_point = minimise(loss, np.zeros(len(origin)), self._steps_per_round, least_progress=1e-5)
        return origin + scales * best_point

    def _keep_positive(self) -> None:
        """Holds a weight that must be positive, and has crossed 0, just above 0 from now on."""
        has_crossed = self._positive & self._free & (self._weights <= 0)
        self._weights = np.where(has_crossed, POSITIVE_SHARE * self._start, self._weights)
        self._free = self._free & ~has_crossed

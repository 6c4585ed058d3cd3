"""How far each run steps towards the optimiser's weights, when the loop stops, and which weights it keeps.

Moses takes the whole step, and stops once no weight moves. But an optimiser sees only the hypotheses near weights that
were decoded, so its first steps go far astray, and its last ones fit noise. The careful schedule mends both.
docs/loop.md has the measurements behind its constants.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from extractor.arrays import Doubles
from extractor.metrics.base import Metric
from extractor.pool import Pool
from mert.loop.history import History, Step
from mert.loop.settings import Plan
from mert.loop.trust_region import TrustRegion
from mert.optimize.base import chosen_statistics
from mert.weights import Weights

MIN_CHANGE = 1e-5
NO_WEIGHT_MOVED = "no weight moved"
FIRST_RADIUS, GROWTH = 0.25, 1.5  # the trust region grows with each run that sets a record
WORTH_DECODING, AS_GOOD = 0.5, 0.25  # differences in score, in units of the tuning set's noise


def full_step(optimum: Weights, score: float, last: Iterable[Weights]) -> Step:
    """Moses' rule. `last` holds the last run's weights, at each scale that they had."""
    return Step(optimum, score, NO_WEIGHT_MOVED if min(map(optimum.largest_change, last)) < MIN_CHANGE else "")


def kept_run(scores: Doubles, noise: float) -> int:
    """Of the runs that beat the start and are about as good as any, the last, which rests on most lists; or else 1."""
    is_good = (scores > scores[0]) & (scores >= scores.max() - AS_GOOD * noise)
    return 1 + int(np.flatnonzero(is_good).max(initial=0))


@dataclass(frozen=True)
class CarefulSchedule:
    """For one step: `pool` holds the lists so far, and `history` has the last run's score but not yet its result."""

    pool: Pool
    metric: Metric
    plan: Plan
    history: History

    def step(self, optimum: Weights) -> Step:
        scores = self.metric.scores(np.array(self.history.decoder_totals))
        noise = self._noise(self.history.weights[scores.argmax()])
        base = self.history.weights[kept_run(scores, noise) - 1]
        expected_gain = self._score(optimum) - self._score(base)
        weights = self._trusted(base, optimum, scores, must_gain=expected_gain > 0)

        ending = ""
        if len(scores) == 1:
            ending = "" if expected_gain > 0 else "the lists promise no gain over the start"
        elif max(last_gain := max(scores[-1] - scores[:-1].max(), 0), expected_gain) < WORTH_DECODING * noise:
            gains = f"the last one gained {last_gain:.6f} and the lists promise {max(expected_gain, 0):.6f} more"
            ending = f"another decoding would not pay, as {gains}, where the tuning set's noise is {noise:.6f}"
        if any(weights.normalised().largest_change(own.normalised()) < MIN_CHANGE for own in self.history.weights):
            ending = ending or "the lists' best weights have been decoded already"
        return Step(weights, self._score(weights), ending, noise)

    def _trusted(self, base: Weights, optimum: Weights, scores: Doubles, must_gain: bool) -> Weights:
        if 2 * np.diff(self.pool.offsets).max() <= self.plan.list_size:
            return optimum  # lists that are this far from full hold all that the decoder has
        region = TrustRegion(self.pool, base, optimum, self.plan.searches[-1])
        records = np.count_nonzero(np.diff(np.maximum.accumulate(scores)))
        radius = FIRST_RADIUS * GROWTH**records
        while must_gain and not region.reaches(radius) and self._score(region.step(radius)) <= self._score(base):
            radius *= GROWTH
        return region.step(radius)

    def _choices(self, weights: Weights) -> Doubles:
        return chosen_statistics(self.pool, weights.as_vector(self.pool.sparse.names))

    def _score(self, weights: Weights) -> float:
        return self.metric.score(self._choices(weights).sum(axis=0))

    def _noise(self, weights: Weights) -> float:
        """The standard error of the weights' score over the choice of sentences, by the jackknife."""
        choices = self._choices(weights)
        without_each = self.metric.scores(choices.sum(axis=0) - choices)
        return float(np.sqrt((len(choices) - 1) * without_each.var()))

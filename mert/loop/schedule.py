"""How far each run steps towards the optimiser's weights, when the loop stops, and which weights it keeps.

Moses takes the whole step, and stops once no weight moves. But an optimiser sees only the hypotheses near weights that
were decoded, so its first steps go far astray, and its last ones fit noise. The careful schedule is a trust-region
method (Nocedal and Wright 2006, chapter 4), in which the lists are the model and the decoder is the truth.
Its constants were chosen on the tuning sets of the experiments in docs/loop.md.
"""

from collections.abc import Iterable

import numpy as np

from extractor.arrays import Doubles
from extractor.metrics.base import Metric
from extractor.pool import Pool
from mert.loop.history import History, Step
from mert.loop.plan import Plan
from mert.loop.trust_region import TrustRegion, distance
from mert.optimize.base import chosen_statistics
from mert.optimize.evidence import paired_standard_error
from mert.weights import Weights

MIN_CHANGE = 1e-5
NO_WEIGHT_MOVED = "no weight moved"
FIRST_RADIUS = 0.25  # as a share of the weights' L1 norm
GROWTH, SHRINKAGE = 2, 0.5
# Differences between two runs' scores, in standard errors of that difference
NOISE, FAILURE = 1, 3
RUNS_TO_TRUST = 5  # with fewer lists, a promise of no gain was often wrong


def full_step(optimum: Weights, score: float, last: Iterable[Weights]) -> Step:
    """Returns the step by Moses' rule. `last` holds the last run's weights, at each scale that they had."""
    has_moved = min(map(optimum.largest_change, last)) >= MIN_CHANGE
    return Step(optimum, score, "" if has_moved else NO_WEIGHT_MOVED)


class CarefulSchedule:
    """Judges the run that was just decoded, and then chooses the next step.

    Args:
        pool: The lists so far.
        history: It has the last run's score, but not yet its result.

    Attributes:
        kept_run: The last run that beat the start and was within the noise of the best; or else 1. Steps start there.
    """

    def __init__(self, pool: Pool, metric: Metric, plan: Plan, history: History) -> None:
        self._pool, self._metric, self._plan, self._history = pool, metric, plan, history
        self._scores = metric.scores(np.array(history.decoder_totals))
        self._run = history.finished + 1
        self._best_run = 1 + int(self._scores.argmax())
        self._base_run = history.kept_run(self._scores[:-1]) if self._run > 1 else 1  # where the last step started

        shortfall = self._scores.max() - self._scores[-1]
        best, last = (self._choices(self._weights_of(run)) for run in (self._best_run, self._run))
        noise = paired_standard_error(metric, best, last)
        is_kept = shortfall <= NOISE * noise and self._scores[-1] > self._scores[0]
        self.kept_run = self._run if is_kept else self._base_run
        self._has_failed = bool(shortfall > FAILURE * noise)

    def start_runs(self) -> list[int]:
        """Returns the runs from whose weights the optimiser starts, so that a failed step is no trap."""
        return list(dict.fromkeys([self.kept_run, self._best_run, self._run]))

    def step(self, optimum: Weights) -> Step:
        """Returns the step from the kept weights towards the optimiser's."""
        base, radius = self._weights_of(self.kept_run), self._radius()
        weights, is_whole = optimum, True
        if not self._lists_hold_everything():
            region = TrustRegion(self._pool, base, optimum, self._plan.searches[-1], self._history.weights)
            weights, is_whole = region.step(radius), region.reaches(radius)
        score = self._metric.score(self._choices(weights).sum(axis=0))
        return Step(weights, score, self._ending(base, weights, is_whole), self.kept_run, radius, is_whole)

    def _radius(self) -> float:
        """Returns the trust region's radius.

        It grows past a step that the decoder bore out, and shrinks inside one that failed.
        """
        if self._run == 1:
            return FIRST_RADIUS
        radius = self._history.radii[-1] or FIRST_RADIUS
        last_step = distance(self._weights_of(self._base_run), self._weights_of(self._run), self._keeps_scale())
        if self._has_failed:
            return SHRINKAGE * min(radius, max(last_step, FIRST_RADIUS))
        return max(radius, GROWTH * last_step)

    def _ending(self, base: Weights, weights: Weights, is_whole: bool) -> str:
        """Returns the reason to decode no more, or "" if there is none."""
        changes = (weights.normalised().largest_change(old.normalised()) for old in self._history.weights)
        if min(changes) < MIN_CHANGE:
            return "the lists' best weights have been decoded already"
        before, after = self._choices(base), self._choices(weights)
        if self._has_failed and np.array_equal(before, after):
            return "each step that changes a translation has decoded worse"
        if self._run < RUNS_TO_TRUST or self._has_failed:
            return ""
        are_steps_whole = is_whole and self._history.whole_steps[-1]
        if not are_steps_whole:
            return ""
        promise = self._metric.score(after.sum(axis=0)) - self._metric.score(before.sum(axis=0))
        noise = paired_standard_error(self._metric, before, after)
        if promise > NOISE * noise:
            return ""
        return f"another decoding would not pay: the lists promise {promise:+z.6f}, and its noise is {noise:.6f}"

    def _lists_hold_everything(self) -> bool:
        """Returns whether the lists are so far from full that the decoder has nothing else."""
        return bool(2 * np.diff(self._pool.offsets).max() <= self._plan.list_size)

    def _keeps_scale(self) -> bool:
        return not self._plan.searches[-1].free_mask(self._pool).all()

    def _weights_of(self, run: int) -> Weights:
        return self._history.weights[run - 1]

    def _choices(self, weights: Weights) -> Doubles:
        return chosen_statistics(self._pool, weights.as_vector(self._pool.sparse.names))

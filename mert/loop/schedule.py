"""The careful schedule: how far each run steps towards the optimiser's weights, and which run's weights it keeps.

Moses takes the whole step. But an optimiser sees only the hypotheses near weights that were decoded, so its first steps
overshoot, and its last ones fit noise. The careful schedule is a trust-region method (Nocedal and Wright 2006, chapter
4), in which the lists are the model and the decoder is the truth. trust_region.py shortens a step, and stopping.py
decides when to stop. The constants were chosen on the tuning sets of docs/results/loop.md.
"""

from typing import NamedTuple

import numpy as np

from extractor.arrays import Doubles
from extractor.metrics.base import Metric
from extractor.pool import Pool
from mert.loop.history import GRAPH_SCHEDULE, History, Step
from mert.loop.plan import Plan
from mert.loop.stopping import Proposal, careful_ending
from mert.loop.trust_region import TrustRegion, distance
from mert.optimize.base import chosen_statistics
from mert.optimize.evidence import paired_standard_error
from mert.weights import Weights

FIRST_RADIUS = 0.25  # as a share of the weights' L1 norm
FIRST_RADIUS_ON_GRAPHS = 0.5  # which reach further than lists
GROWTH = 2
SHRINKAGE = 0.5
FAILURE = 3  # a step has failed if it decodes this many standard errors worse than the best run


class Move(NamedTuple):
    """Holds weights within the trust region, and whether they are the optimiser's own."""

    weights: Weights
    is_whole: bool


class CarefulSchedule:
    """Judges the run that was just decoded, and then chooses the next step.

    Args:
        pool: The lists so far.
        history: The runs so far. The last one has the decoder's score, but no step yet.

    Attributes:
        kept_run: The last run that beat run 1 and came within one standard error of the best run; or else run 1.
            The next step starts from its weights.
        last_step_failed: Whether the run decoded worse than the best one by FAILURE standard errors.
    """

    def __init__(self, pool: Pool, metric: Metric, plan: Plan, history: History) -> None:
        self._metric = metric
        self._plan = plan
        self._history = history

        scores = metric.scores(np.array(history.decoder_totals))
        self._run = history.finished + 1
        self._best_run = 1 + int(scores.argmax())
        # That step started from the run that was kept before this one, which stays kept unless this one replaces it.
        self._last_step_origin = history.last_kept_run(scores[:-1]) if self._run > 1 else 1

        shortfall = scores.max() - scores[-1]
        noise = self.noise(pool, self._weights_of(self._best_run), self._weights_of(self._run))
        is_kept = shortfall <= noise and scores[-1] > scores[0]
        self.kept_run = self._run if is_kept else self._last_step_origin
        self.last_step_failed = bool(shortfall > FAILURE * noise)
        self._has_fixed_weights = not plan.searches[-1].free_mask(pool).all()
        self._next_radius = self._radius()

    def kept_weights(self) -> Weights:
        return self._weights_of(self.kept_run)

    def starts(self) -> list[Weights]:
        """Returns the weights from which the optimiser starts: several runs', so that a failed step is no trap."""
        return [self._weights_of(run) for run in (self.kept_run, self._best_run, self._run)]

    def move(self, pool: Pool, optimum: Weights) -> Move:
        """Returns the weights as far from the kept ones towards the optimiser's as the trust region allows."""
        if self._lists_hold_everything(pool):
            return Move(optimum, is_whole=True)
        region = TrustRegion(pool, self.kept_weights(), optimum, self._plan.searches[-1], self._history.weights)
        return Move(region.step(self._next_radius), region.reaches(self._next_radius))

    def step(self, pool: Pool, move: Move) -> Step:
        """Returns the step that makes this move, and says whether it is worth decoding."""
        before = _choices(pool, self.kept_weights())
        proposal = Proposal(move.weights, move.is_whole, before, after=_choices(pool, move.weights))
        ending = careful_ending(proposal, self._metric, self._history, self.last_step_failed)
        score = self._metric.score(proposal.after.sum(axis=0))
        step = Step(move.weights, score, ending, self.kept_run, self._next_radius, move.is_whole)
        return step._replace(follows_failure=self.last_step_failed)

    def scaled(self, weights: Weights) -> Weights:
        """Returns the weights with norm 1, unless fixed ones set the scale."""
        return weights if self._has_fixed_weights else weights.normalised()

    def score(self, pool: Pool, weights: Weights) -> float:
        return self._metric.score(_choices(pool, weights).sum(axis=0))

    def noise(self, pool: Pool, first: Weights, second: Weights) -> float:
        """Returns the standard error of the difference between the scores of two sets of weights."""
        return paired_standard_error(self._metric, _choices(pool, first), _choices(pool, second))

    def _radius(self) -> float:
        """Returns the trust region's radius, which grows after a good step and shrinks after one that failed."""
        is_on_graphs = self._history.schedule == GRAPH_SCHEDULE
        if self._run == 1:
            return FIRST_RADIUS_ON_GRAPHS if is_on_graphs else FIRST_RADIUS
        radius = self._history.radii[-1] or FIRST_RADIUS
        origin = self._weights_of(self._last_step_origin)
        last_step = distance(origin, self._weights_of(self._run), self._has_fixed_weights)
        if self.last_step_failed and is_on_graphs:  # the pool may lack the garbage, so the step must be shorter
            return SHRINKAGE * min(radius, last_step)
        if self.last_step_failed:
            return SHRINKAGE * min(radius, max(last_step, FIRST_RADIUS))
        return max(radius, GROWTH * last_step)

    def _lists_hold_everything(self, pool: Pool) -> bool:
        """Returns whether the lists are so far from full that the decoder has nothing else."""
        longest_list = np.diff(pool.offsets).max()
        return bool(2 * longest_list <= self._plan.list_size)

    def _weights_of(self, run: int) -> Weights:
        return self._history.weights[run - 1]


def _choices(pool: Pool, weights: Weights) -> Doubles:
    return chosen_statistics(pool, weights.as_vector(pool.sparse.names))

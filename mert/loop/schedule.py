"""The careful schedule: how far each run steps towards the optimiser's weights, and which run's weights it keeps.

Moses takes the whole step. But an optimiser sees only the hypotheses near weights that were decoded, so its first steps
overshoot, and its last ones fit noise. The careful schedule is a trust-region method (Nocedal and Wright 2006, chapter
4), in which the lists are the model and the decoder is the truth. trust_region.py shortens a step, and stopping.py
decides when to stop. The constants were chosen on the tuning sets of docs/results/loop.md.
"""

import numpy as np

from extractor.arrays import Doubles
from extractor.metrics.base import Metric
from extractor.pool import Pool
from mert.loop.history import History, Step
from mert.loop.plan import Plan
from mert.loop.stopping import Proposal, careful_ending
from mert.loop.trust_region import TrustRegion, distance
from mert.optimize.base import chosen_statistics
from mert.optimize.evidence import paired_standard_error
from mert.weights import Weights

FIRST_RADIUS = 0.25  # as a share of the weights' L1 norm
GROWTH = 2
SHRINKAGE = 0.5
FAILURE = 3  # a step has failed if it decodes this many standard errors worse than the best run


class CarefulSchedule:
    """Judges the run that was just decoded, and then chooses the next step.

    Args:
        pool: The lists so far.
        history: The runs so far. The last one has the decoder's score, but no step yet.

    Attributes:
        kept_run: The last run that beat run 1 and came within one standard error of the best run; or else run 1.
            The next step starts from its weights.
    """

    def __init__(self, pool: Pool, metric: Metric, plan: Plan, history: History) -> None:
        self._pool = pool
        self._metric = metric
        self._plan = plan
        self._history = history

        scores = metric.scores(np.array(history.decoder_totals))
        self._run = history.finished + 1
        self._best_run = 1 + int(scores.argmax())
        # That step started from the run that was kept before this one, which stays kept unless this one replaces it.
        self._last_step_origin = history.last_kept_run(scores[:-1]) if self._run > 1 else 1

        shortfall = scores.max() - scores[-1]
        best_choices = self._choices(self._weights_of(self._best_run))
        last_choices = self._choices(self._weights_of(self._run))
        noise = paired_standard_error(metric, best_choices, last_choices)
        is_kept = shortfall <= noise and scores[-1] > scores[0]
        self.kept_run = self._run if is_kept else self._last_step_origin
        self._last_step_failed = bool(shortfall > FAILURE * noise)

    def start_runs(self) -> list[int]:
        """Returns the runs from whose weights the optimiser starts, so that a failed step is no trap."""
        return list(dict.fromkeys([self.kept_run, self._best_run, self._run]))

    def step(self, optimum: Weights) -> Step:
        """Returns the step from the kept weights towards the optimiser's."""
        kept = self._weights_of(self.kept_run)
        radius = self._radius()
        if self._lists_hold_everything():
            weights = optimum
            is_whole = True
        else:
            region = TrustRegion(self._pool, kept, optimum, self._plan.searches[-1], self._history.weights)
            weights = region.step(radius)
            is_whole = region.reaches(radius)

        proposal = Proposal(weights, is_whole, before=self._choices(kept), after=self._choices(weights))
        ending = careful_ending(proposal, self._metric, self._history, self._last_step_failed)
        score = self._metric.score(proposal.after.sum(axis=0))
        return Step(weights, score, ending, self.kept_run, radius, is_whole, self._last_step_failed)

    def _radius(self) -> float:
        """Returns the trust region's radius, which grows after a good step and shrinks after one that failed."""
        if self._run == 1:
            return FIRST_RADIUS
        radius = self._history.radii[-1] or FIRST_RADIUS
        origin = self._weights_of(self._last_step_origin)
        last_step = distance(origin, self._weights_of(self._run), self._keeps_scale())
        if self._last_step_failed:
            return SHRINKAGE * min(radius, max(last_step, FIRST_RADIUS))
        return max(radius, GROWTH * last_step)

    def _lists_hold_everything(self) -> bool:
        """Returns whether the lists are so far from full that the decoder has nothing else."""
        longest_list = np.diff(self._pool.offsets).max()
        return bool(2 * longest_list <= self._plan.list_size)

    def _keeps_scale(self) -> bool:
        return not self._plan.searches[-1].free_mask(self._pool).all()

    def _weights_of(self, run: int) -> Weights:
        return self._history.weights[run - 1]

    def _choices(self, weights: Weights) -> Doubles:
        return chosen_statistics(self._pool, weights.as_vector(self._pool.sparse.names))

"""One search on a pool as Moses' optimisers make it: from given starts, with their lines in the log.

The commands `mert`, `pro` and `kbmira` run it, and so does each iteration of the loop.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from extractor.arrays import Mask
from extractor.errors import InputError
from extractor.io.log import Log
from extractor.objective.objective import Objective
from extractor.pool import Pool
from mert.moses.weight_files import Starts, format_weights
from mert.optimize.base import Optimiser, Outcome, Problem
from mert.optimize.space import WeightSpace
from mert.reporting.scores import describe_scores, format_score
from mert.seeds import seed_from_clock


@dataclass(frozen=True)
class Search:
    """Holds an optimiser, and the limits that the user sets for it.

    Attributes:
        free: The names of the dense features to tune; all, if empty.
        positive: The names of the features whose weights must end above 0.
        seed: The user's seed. Without one, the loop gives it, or else the clock.
        command: The command and options with which a user would make this search. They are only logged.
    """

    optimiser: Optimiser
    free: Sequence[str] = ()
    positive: Sequence[str] = ()
    seed: int | None = None
    threads: int = 1
    command: Sequence[str] = ()

    def free_mask(self, pool: Pool) -> Mask:
        """Returns which dense features are tuned."""
        return _mask_of(self.free or pool.feature_names, pool)

    def positive_mask(self, pool: Pool) -> Mask:
        """Returns which dense features' weights must be positive."""
        return _mask_of(self.positive, pool)

    def problem(self, pool: Pool, objective: Objective, starts: Starts, log: Log) -> Problem:
        """Returns the optimiser's problem, and logs its size and seed as Moses does."""
        free = self.free_mask(pool)
        positive = self.positive_mask(pool)
        first = starts.points[0][: len(free)]
        stuck = np.flatnonzero(positive & ~free & (first <= 0))
        if len(stuck):
            name = pool.feature_names[stuck[0]]
            weight = first[stuck[0]]
            raise InputError(f"-P wants {name} above 0, but -o leaves it at {weight:g}")
        log.say(f"Loaded {pool}")
        if pool.sparse.names and not self.optimiser.tunes_sparse:
            log.say("The sparse features count for nothing, since they have no weights")
        seed = seed_from_clock() if self.seed is None else self.seed
        log.say(f"Seeding random numbers with {seed}")
        space = WeightSpace(starts.low, starts.high, free, positive)
        return Problem(pool, objective.metric(), starts.points, space, seed, self.threads, log)

    def run(self, problem: Problem, objective: Objective) -> Outcome:
        """Runs the search.

        The lines that start with `Best` are those that Moses' script looks for, whatever the metric.
        """
        start = problem.evaluate(problem.starts[0])
        problem.log.say(f"Start: {describe_scores(objective, start.totals)}")
        best = self.optimiser.optimise(problem)
        if not self.optimiser.tunes_sparse:
            best = _shortened(best, problem)
            problem.log.say(f"Best point: {format_weights(best.weights)} => {format_score(best.score)}")
        problem.log.say(f"Tuned: {describe_scores(objective, best.totals)}")
        if self.optimiser.tunes_sparse:
            problem.log.say(f"Best BLEU = {format_score(best.score)}")
        return best


def _mask_of(names: Sequence[str], pool: Pool) -> Mask:
    chosen = {name.strip() for name in names}
    if unknown := sorted(chosen.difference(pool.feature_names)):
        raise InputError(f"there is no feature {unknown[0]}; the features are {', '.join(pool.feature_names)}")
    return np.array([name in chosen for name in pool.feature_names], bool)


def _shortened(best: Outcome, problem: Problem) -> Outcome:
    """Rounds the tuned weights to nine digits, all that a decoder's floats hold, if they then pick as before."""
    rounded = [float(f"{weight:.9g}") for weight in best.weights]
    shorter = problem.evaluate(np.where(problem.space.free, rounded, best.weights))
    return shorter if np.array_equal(shorter.totals, best.totals) else best

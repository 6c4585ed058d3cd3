"""Minimum error rate training (Och 2003): line searches from several starts, of which the best result wins."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from random import Random

import numpy as np

from extractor.arrays import Doubles
from extractor.io.log import SILENT
from extractor.parallel.threads import Workers
from mert.optimize.base import Optimiser, Outcome, Problem
from mert.optimize.centre import Neighbourhood
from mert.optimize.line_search.search import NO_AXES, LineSearch, LineSearchResult
from mert.optimize.line_search.smoothing import NO_SMOOTHING, Smoothing

METHODS = POWELL, RANDOM_DIRECTION, RANDOM = "powell", "random-direction", "random"
MIN_GAIN = 1e-4  # Moses' threshold
LARGE_POOL = 100_000  # rows; on the example's 40,000, restarts near the centre lost 0.001 BLEU on its test set
MANY_WEIGHTS = 12  # free ones; with fewer, restarts near the centre save little time and lost up to 0.0015 BLEU
SCOUTING_ROWS = 10_000  # restarts from anywhere climb on a sample of this size
SCOUTS = 3  # so many of their results may become the centre's start
FINALISTS = 3  # so many of the climbs on the short list go on in the whole pool


@dataclass(frozen=True)
class Och(Optimiser):
    """Climbs from each given start and from `restarts` random ones. Fixed weights are those of the first start.

    POWELL searches every free axis and `random_directions` more lines, moves along the best, and stops where none
    gains MIN_GAIN. RANDOM_DIRECTION takes one line at a time, and stops after `random_directions` without such a
    gain. RANDOM only scores the starts.

    On a LARGE_POOL with MANY_WEIGHTS, POWELL restarts near a centre and climbs on a short list. The FINALISTS then go
    on in the whole.
    """

    restarts: int = 20
    method: str = POWELL
    random_directions: int = 0
    smoothing: Smoothing = NO_SMOOTHING
    verbose: bool = False  # whether the log shows each start's result

    def optimise(self, problem: Problem) -> Outcome:
        return max(self.climbs(problem), key=_score)

    def climbs(self, problem: Problem) -> list[Outcome]:
        """Returns where the starts lead, with scores on the whole pool. Near a centre, the worse half is left out."""
        problem = problem.without_sparse()
        is_large = problem.pool.row_count >= LARGE_POOL and problem.space.free.sum() >= MANY_WEIGHTS
        with Workers(problem.threads) as workers:
            if self.method == POWELL and self.restarts and is_large:
                outcomes = self._climbs_near_centre(problem, workers)
            else:
                outcomes = self._climb_from(problem, problem.starts, problem.space.random_point, workers)
        if self.verbose:
            for outcome in outcomes:
                problem.log.say(f"A start reached {outcome.score:z.6f}")
        return outcomes

    def _climbs_near_centre(self, problem: Problem, workers: Workers) -> list[Outcome]:
        quiet = replace(problem, log=SILENT)
        starts = [problem.space.project(start, fixed=problem.starts[0]) for start in problem.starts]
        # Restarts from anywhere still look for a distant, higher peak, which shows in a few sentences too.
        sample = replace(quiet, pool=problem.pool.sample(SCOUTING_ROWS))
        scouts = self._climb_from(sample, [], problem.space.random_point, workers)
        scouts.sort(key=_score, reverse=True)
        best_scouts = [scout.weights for scout in scouts[:SCOUTS]]
        near = Neighbourhood(problem, [*starts, *best_scouts], starts)

        on_short_list = replace(problem, pool=near.short_list)
        climbs = self._climb_from(on_short_list, [*starts, near.centre.weights], near.random_point, workers)
        climbs.sort(key=_score, reverse=True)
        kept_count = max(len(climbs) // 2, 2 * FINALISTS)
        better_half = [climb.weights for climb in climbs[:kept_count]]

        outcomes = [near.centre, *workers.map(problem.evaluate, better_half)]
        outcomes.sort(key=_score)
        finalists = [outcome.weights for outcome in outcomes[-FINALISTS:]]
        return [*self._climb_from(quiet, finalists, None, workers), *outcomes[:-FINALISTS]]

    def _climb_from(
        self,
        problem: Problem,
        starts: Sequence[Doubles],
        random_start: Callable[[Random], Doubles] | None,
        workers: Workers,
    ) -> list[Outcome]:
        """Climbs from the starts, and from `restarts` points that `random_start` draws, if it is given."""

        def climb(number: int) -> Outcome:
            random = Random(f"{problem.seed} start {number}")  # its own, so that threads cannot change the draws
            is_restart = number >= len(starts)
            start = random_start(random) if is_restart and random_start else starts[number]
            weights = problem.space.project(start, fixed=problem.starts[0])
            if self.method == RANDOM:
                return problem.evaluate(weights)
            search = LineSearch(problem.pool, problem.metric, problem.space, self.smoothing)
            walk = self._powell if self.method == POWELL else self._random_directions
            for reached in walk(search, weights, random):  # noqa: B007
                if workers.closed:  # after Ctrl-C or another thread's error
                    break
            return reached

        count = len(starts) + (self.restarts if random_start else 0)
        return list(problem.log.tracked(workers.map(climb, range(count)), "Tuning", "starts", count))

    def _powell(self, search: LineSearch, weights: Doubles, random: Random) -> Iterator[Outcome]:
        def look_around(weights: Doubles, arrival: Doubles | None = None) -> LineSearchResult:
            axes = search.space.free
            if arrival is not None and not self.smoothing.is_on:
                axes = axes & (arrival != 1)  # the axis just moved along is at its best
            directions = (search.space.random_direction(random) for _ in range(self.random_directions))
            return search.search_from(weights, np.flatnonzero(axes), directions)

        here = look_around(weights)
        yield here.origin
        while here.moves:
            move = here.moves.pop(0)
            if move.score - here.origin.score < MIN_GAIN:
                continue
            there = look_around(move.weights, move.direction)
            if there.origin.score > here.origin.score:  # a move counts only once its weights are scored afresh
                here = there
                yield here.origin

    def _random_directions(self, search: LineSearch, weights: Doubles, random: Random) -> Iterator[Outcome]:
        here = search.search_from(weights).origin
        misses = 0
        yield here
        while misses < self.random_directions:
            misses += 1
            for move in search.search_from(here.weights, NO_AXES, [search.space.random_direction(random)]).moves:
                there = search.search_from(move.weights).origin
                if there.score - here.score >= MIN_GAIN:
                    misses = 0
                if there.score > here.score:
                    here = there
            yield here


def _score(outcome: Outcome) -> float:
    return outcome.score

"""Minimum error rate training (Och 2003): line searches from several starts, of which the best result wins."""

from collections.abc import Iterator
from dataclasses import dataclass
from random import Random

import numpy as np

from extractor.arrays import Doubles
from extractor.parallel.threads import Workers
from mert.optimize.base import Optimiser, Outcome, Problem
from mert.optimize.line_search.search import NO_AXES, LineSearch, LineSearchResult
from mert.optimize.line_search.smoothing import NO_SMOOTHING, Smoothing

METHODS = POWELL, RANDOM_DIRECTION, RANDOM = "powell", "random-direction", "random"
MIN_GAIN = 1e-4


@dataclass(frozen=True)
class Och(Optimiser):
    """Climbs from each given start and from `restarts` random ones. Fixed weights are those of the first start.

    POWELL searches every free axis and `random_directions` more lines, moves along the best, and stops at a gain
    under MIN_GAIN. RANDOM_DIRECTION takes one line at a time, and stops after `random_directions` without such a
    gain. RANDOM only scores the starts.
    """

    restarts: int = 20
    method: str = POWELL
    random_directions: int = 0
    smoothing: Smoothing = NO_SMOOTHING
    verbose: bool = False  # whether the log hears each start's result

    def optimise(self, problem: Problem) -> Outcome:
        return max(self.climbs(problem), key=lambda outcome: outcome.score)

    def climbs(self, problem: Problem) -> Iterator[Outcome]:
        """Where each start leads, in the order of the starts."""
        space, starts = problem.space, problem.starts
        with Workers(problem.threads) as workers:

            def climb(number: int) -> Outcome:
                random = Random(f"{problem.seed} start {number}")  # its own, so that threads cannot change the draws
                start = starts[number] if number < len(starts) else space.random_point(random)
                weights = space.project(start, fixed=starts[0])
                if self.method == RANDOM:
                    return problem.evaluate(weights)
                search = LineSearch(problem.pool, problem.metric, space, self.smoothing)
                walk = self._powell if self.method == POWELL else self._random_directions
                path = walk(search, weights, random)
                reached = next(path)
                while not workers.closed and (further := next(path, None)):
                    reached = further
                return reached

            count = len(starts) + self.restarts
            for outcome in problem.log.tracked(workers.map(climb, range(count)), "Tuning", "starts", count):
                if self.verbose:
                    problem.log.say(f"A start reached {outcome.score:z.6f}")
                yield outcome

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
            goes_on = move.score - here.origin.score >= MIN_GAIN
            there = look_around(move.weights, move.direction) if goes_on else search.search_from(move.weights)
            if there.origin.score > here.origin.score:  # a move counts only once its weights are scored afresh
                here = there
                yield here.origin

    def _random_directions(self, search: LineSearch, weights: Doubles, random: Random) -> Iterator[Outcome]:
        here, misses = search.search_from(weights).origin, 0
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

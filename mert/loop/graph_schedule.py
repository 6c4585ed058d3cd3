"""The graph schedule: the careful one, with most iterations made on the decoder's search graphs.

A graph lists hypotheses under any weights, for a fraction of a decoding's cost. A *round* optimises on the pool, steps
within the trust region, and adds the graphs' best hypotheses under the new weights. But a graph holds only what the
decoder found near the weights that it was given, and cannot foresee garbage. So the region stays centred on decoded
weights, and each step is decoded before it counts. Once new graphs would teach little, that decoding is only a *check*.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, Protocol

from extractor.corpus.candidates import Candidates
from extractor.pool import Pool, Rows
from mert.loop.history import Step
from mert.loop.schedule import CarefulSchedule, Move
from mert.loop.trust_region import distance
from mert.weights import Weights

# The rounds end after so many without a gain, or after one if it hardly moved the weights. Large sets settle like that,
# while on a small one each optimiser goes on wandering about its peak.
PATIENCE = 3
LEAST_GAIN = 0.1  # in standard errors
SETTLED = 0.1  # as a share of the weights' L1 norm
MOST_ROUNDS = 25
LEAST_GRAPHS = 2  # the start's graphs lack too much of what good weights choose
# A step is final if it promises no more than one of these, and the trust region withholds little.
SMALL_PROMISE_IN_ERRORS = 3
SMALL_PROMISE_AS_SHARE = 0.01  # of the score, for a set so large that any gain is many standard errors
LITTLE_WITHHELD = 1  # in standard errors


class NoGraphError(Exception):
    """Says why the loop must go on with n-best lists."""


class GraphDecoder(Protocol):
    """Decodes once for each run, and then lists hypotheses from its latest graphs."""

    def decode(self, run: int, weights: Weights, needs_graphs: bool) -> bool:
        """Decodes the input, and returns whether that made new graphs. It raises NoGraphError if they are of no use."""

    def new_hypotheses(self, run: int, weights: Weights) -> Iterable[Candidates]:
        """Returns each sentence's best hypotheses under the weights, less those that the run has listed before.

        Their totals are under the weights that the run decoded with, as those of any list are.
        """

    def end_run(self, run: int) -> None:
        """Keeps all that the run has listed."""


class Round(NamedTuple):
    """Holds the optimiser's weights, the move towards them, and that move's score once its hypotheses are pooled."""

    optimum: Weights
    move: Move
    score: float


class GraphSchedule:
    """Makes one run's rounds, and then chooses the next step.

    Args:
        careful: Has judged the run, and sets the trust region.
        optimise: Returns the best weights for a pool, from these starts, in the round of this number.
        list_rows: Returns the graphs' new hypotheses under some weights.

    Attributes:
        listed: The hypotheses that the rounds have added to the pool.
        round_count: How many rounds were made.
    """

    def __init__(
        self,
        pool: Pool,
        careful: CarefulSchedule,
        optimise: Callable[[Pool, Sequence[Weights], int], tuple[Weights, float]],
        list_rows: Callable[[Weights], Iterable[Rows]],
    ) -> None:
        self._pool = pool
        self._careful = careful
        self._optimise = optimise
        self._list_rows = list_rows
        self.listed: list[Rows] = []
        self.round_count = 0

    def step(self, run: int, is_check: bool) -> Step:
        """Returns the next step. After a check that has not failed, it stays at the kept weights, and ends the loop."""
        careful = self._careful
        if is_check and not careful.last_step_failed:
            outcome = "is within the noise of the best run, or better" if careful.kept_run == run else "found no gain"
            step = careful.step(self._pool, Move(careful.kept_weights(), is_whole=True))
            return step._replace(ending=f"the check of the last step {outcome}")
        rounds = self._rounds()
        best = max(rounds, key=lambda round: round.score)
        step = careful.step(self._pool, self._mean_move(rounds, best))
        promise = step.score - careful.score(self._pool, careful.kept_weights())
        noise = careful.noise(self._pool, careful.kept_weights(), step.weights)
        if is_check and promise <= noise:
            return step._replace(ending="the check of the last step failed, and a shorter step promises no clear gain")
        is_promise_small = promise <= max(SMALL_PROMISE_IN_ERRORS * noise, SMALL_PROMISE_AS_SHARE * abs(step.score))
        # After a failed check the region withholds much, and rightly so.
        is_final = is_check or (run >= LEAST_GRAPHS and is_promise_small and self._is_little_withheld(best))
        return step._replace(is_final=is_final)

    def _rounds(self) -> list[Round]:
        best = last = self._round(self._careful.starts())
        rounds = [last]
        misses = 0
        while misses < PATIENCE and len(rounds) < MOST_ROUNDS:
            start = last.move.weights
            last = self._round([start, *self._careful.starts()])
            rounds.append(last)
            noise = self._careful.noise(self._pool, best.move.weights, last.move.weights)
            misses = 0 if last.score - best.score > LEAST_GAIN * noise else misses + 1
            if last.score > best.score:
                best = last
            if misses and distance(start, last.move.weights, keeps_scale=False) < SETTLED:
                break
        return rounds

    def _mean_move(self, rounds: Sequence[Round], best: Round) -> Move:
        """Returns the mean of the moves that are as good as the best, within the noise; or the best, if that is not.

        What one round gains over another is mostly luck with these graphs, which a decoding does not repeat.
        """

        def is_as_good(weights: Weights, score: float) -> bool:
            return best.score - score <= self._careful.noise(self._pool, best.move.weights, weights)

        moves = [round.move for round in rounds if is_as_good(round.move.weights, round.score)]
        mean = best.move.weights
        for move in moves:  # as differences, so that a fixed weight stays exactly as it is
            mean += (move.weights - best.move.weights).scaled(1 / len(moves))
        if not is_as_good(mean, self._careful.score(self._pool, mean)):
            return best.move
        return Move(self._careful.scaled(mean), all(move.is_whole for move in moves))

    def _round(self, starts: Sequence[Weights]) -> Round:
        self.round_count += 1
        optimum, _ = self._optimise(self._pool, starts, self.round_count)
        move = self._careful.move(self._pool, optimum)
        if rows := list(self._list_rows(move.weights)):
            self.listed += rows
            self._pool = Pool.gather([self._pool.as_rows(), *rows])
        return Round(optimum, move, self._careful.score(self._pool, move.weights))

    def _is_little_withheld(self, best: Round) -> bool:
        withheld = self._careful.score(self._pool, best.optimum) - best.score
        return withheld <= LITTLE_WITHHELD * self._careful.noise(self._pool, best.move.weights, best.optimum)

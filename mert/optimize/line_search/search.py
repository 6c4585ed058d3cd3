"""The exact line search: from one point, the best move along each of several lines."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from extractor.arrays import Doubles, Offsets
from extractor.metrics.base import Metric
from extractor.pool import Pool
from mert.optimize.base import Outcome, outcome_of
from mert.optimize.line_search.envelope import EnvelopeTracer
from mert.optimize.line_search.smoothing import Smoothing
from mert.optimize.line_search.surface import ErrorSurface
from mert.optimize.space import WeightSpace

OPEN_STEP = 0.1  # how far to go into an interval without an end, as a share of the weights' size
DIRECTIONS_PER_PASS = 16  # their crossings are in memory together
NO_AXES: Offsets = np.empty(0, np.int64)


@dataclass(frozen=True)
class Move:
    """Holds the best point that a search along one direction found."""

    weights: Doubles
    score: float
    smoothed_score: float
    direction: Doubles


@dataclass(frozen=True)
class LineSearchResult:
    """Holds the score at the origin, and the best move along each line on which one gains."""

    origin: Outcome
    moves: list[Move]  # the best first; a line that cannot beat an earlier one may be left out


class LineSearch:
    """Searches along lines through a point (Och 2003). It holds working memory, so each thread needs its own."""

    def __init__(self, pool: Pool, metric: Metric, space: WeightSpace, smoothing: Smoothing) -> None:
        self._pool = pool
        self._metric = metric
        self.space = space
        self._smoothing = smoothing
        self._tracer = EnvelopeTracer(pool.features, pool.offsets)

    def search_from(
        self, weights: Doubles, axes: Offsets = NO_AXES, directions: Iterable[Doubles] = ()
    ) -> LineSearchResult:
        """Scores the weights, and searches from them along the axes and the directions, which have L1 norm 1."""
        origin: Outcome | None = None
        moves: list[Move] = []
        for pass_axes, pass_directions in _passes(axes, iter(directions), len(weights)):
            winners, surfaces = self._tracer.trace(weights, pass_axes, pass_directions)
            origin = origin or outcome_of(self._pool, self._metric, weights, winners)
            units = (np.eye(1, len(weights), axis)[0] for axis in pass_axes)
            for direction, surface in zip([*units, *pass_directions], surfaces, strict=True):
                if self._smoothing.is_on:  # it needs every interval, and may prefer a move with a lower score
                    to_beat = origin.score
                    move = self._best_move(origin, direction, surface, wanted=-math.inf)
                else:
                    to_beat = moves[-1].score if moves else origin.score
                    move = self._best_move(origin, direction, surface, wanted=to_beat)
                if move and move.score > to_beat:
                    moves.append(move)
        assert origin
        return LineSearchResult(origin, sorted(moves, key=lambda move: -move.smoothed_score))

    def _best_move(self, origin: Outcome, direction: Doubles, surface: ErrorSurface, wanted: float) -> Move | None:
        limits = self.space.step_limits(origin.weights, direction)
        starts, ends, scores = surface.sweep(self._metric, self._pool.statistics, origin.totals, *limits, wanted)
        if not len(scores):
            return None
        smoothed = self._smoothing.apply(scores)
        equals = np.flatnonzero(smoothed == smoothed.max())
        distances = np.maximum(starts[equals], -ends[equals])
        best = equals[distances.argmin()]
        step = _step_into(starts[best], ends[best], np.abs(origin.weights).sum())
        return Move(self.space.scaled(origin.weights + step * direction), scores[best], smoothed[best], direction)


def _passes(axes: Offsets, directions: Iterator[Doubles], dimensions: int) -> Iterator[tuple[Offsets, Doubles]]:
    """Yields the axes and the directions of each pass over the pool. The first pass takes all axes."""
    first = list(islice(directions, DIRECTIONS_PER_PASS))
    yield axes, np.array(first).reshape(-1, dimensions)
    while more := list(islice(directions, DIRECTIONS_PER_PASS)):
        yield NO_AXES, np.array(more)


def _step_into(start: float, end: float, weight_size: float) -> float:
    """Returns the middle of an interval, or a point OPEN_STEP into it if it has only one end."""
    if start == -math.inf and end == math.inf:
        return 0.0
    if start == -math.inf:
        return end - OPEN_STEP * max(weight_size, abs(end))
    if end == math.inf:
        return start + OPEN_STEP * max(weight_size, abs(start))
    return (start + end) / 2

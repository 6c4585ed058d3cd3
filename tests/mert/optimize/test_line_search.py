"""The line search against brute force in exact arithmetic."""

from fractions import Fraction
from itertools import combinations, pairwise

import numpy as np
import pytest

from extractor.pool import Pool
from extractor.sparse import SparseRows
from mert.optimize.base import evaluate
from mert.optimize.line_search.envelope import EnvelopeTracer
from mert.optimize.line_search.search import LineSearch
from mert.optimize.line_search.smoothing import Smoothing
from mert.optimize.ranking import FeatureMatrix
from mert.optimize.space import WeightSpace
from tests.support import metric_named, random_pool, rows_of

FEATURES = {
    "ties and parallel lines": lambda random: lambda rows: random.integers(-2, 3, (rows, 3)),
    "a constant feature": lambda random: lambda rows: random.integers(-9, 9, (rows, 3)) * [1, 0, 1] + 5,
    "decimals that float32 rounds": lambda random: lambda rows: random.integers(-4, 4, (rows, 3)) / 10 - 3,
    "distinct values": lambda random: lambda rows: random.integers(-900, 900, (rows, 3)) / 8,
}


def tracer_of(pool):
    return EnvelopeTracer(pool.features, pool.offsets)


def search_of(pool, metric, space=None, smoothing=None):
    space = space or WeightSpace.unconstrained(len(pool.feature_names))
    return LineSearch(pool, metric, space, smoothing or Smoothing())


def exact(values):
    return np.array([Fraction(str(value)) for value in values.ravel()]).reshape(values.shape)


def score_at(pool, metric, scores):
    winners = [start + int(np.argmax(scores[start:end])) for start, end in pairwise(pool.offsets)]
    return metric.score(pool.statistics[winners].sum(axis=0, dtype=np.float64))


def brute_force(pool, metric, weights, direction):
    """The score between each two neighbouring points at which any two hypotheses of a sentence tie."""
    intercepts, slopes = exact(pool.features) @ exact(weights), exact(pool.features) @ exact(direction)
    ties = {
        (intercepts[a] - intercepts[b]) / (slopes[b] - slopes[a])
        for span in pairwise(pool.offsets)
        for a, b in combinations(range(*span), 2)
        if slopes[a] != slopes[b]
    }
    edges = sorted(ties | {min(ties, default=0) - 1, max(ties, default=0) + 1})
    return [score_at(pool, metric, intercepts + slopes * (left + right) / 2) for left, right in pairwise(edges)]


def changes(scores):
    return [score for score, before in zip(scores, [None, *scores], strict=False) if score != before]


@pytest.mark.parametrize("sctype", ["BLEU", "TER", "BLEU:2,TER:1"])
@pytest.mark.parametrize("features", FEATURES.values(), ids=FEATURES)
@pytest.mark.parametrize("seed", range(4))
def test_the_surface_and_the_best_move_equal_brute_force(sctype, features, seed):
    random, metric = np.random.default_rng(seed), metric_named(sctype)
    pool = random_pool(random, metric, features(random), sentences=6, most_rows=8)
    # Weights in no small ratio, so that decimals tie only where their float32 values do.
    weights = np.array([[0.53, -0.29, 0.17], [1, 0, 0], [0, -0.71, 0.23], [0.13, 0.59, 0]])[seed]
    slanted = np.array([[0.61, -0.39, 0], [0, 1, 0]])
    winners, surfaces = tracer_of(pool).trace(weights, np.arange(3), slanted)
    totals = pool.statistics[winners].sum(axis=0, dtype=np.float64)
    best = start = score_at(pool, metric, exact(pool.features) @ exact(weights))
    assert metric.score(totals) == start
    for direction, surface in zip([*np.eye(3), *slanted], surfaces, strict=True):
        expected = brute_force(pool, metric, weights, direction)
        assert changes(surface.sweep(metric, pool.statistics, totals)[2].tolist()) == changes(expected)
        best = max(best, *expected)

    moves = search_of(pool, metric).search_from(weights, np.arange(3), slanted).moves
    assert (moves[0].score if moves else start) == best
    assert all(evaluate(pool, metric, move.weights).score == move.score > start for move in moves)


@pytest.mark.parametrize("rows", [60, 700, 70_000])
def test_large_sentences_agree_with_scoring_each_interval(rows):
    random, metric = np.random.default_rng(rows), metric_named("TER")
    edits = np.column_stack([np.arange(rows), np.full(rows, 100), np.zeros(rows)])
    pool = Pool.gather([rows_of([0] * rows, random.normal(size=(rows, 2)), edits)])
    weights, slanted = np.array([0.7, 0.3]), np.array([[0.2, -0.8]])
    winners, surfaces = tracer_of(pool).trace(weights, np.arange(2), slanted)
    for direction, surface in zip([*np.eye(2), *slanted], surfaces, strict=True):
        starts, ends, scores = surface.sweep(metric, pool.statistics, pool.statistics[winners[0]], -50, 50)
        assert (ends - starts).sum() == pytest.approx(100, abs=0.01)
        for steps in (starts, ends):  # right at both ends is right in between, as the envelope is convex
            picked = [np.argmax(pool.features @ (weights + step * direction)) for step in steps]
            assert scores.tolist() == [metric.score(pool.statistics[row]) for row in picked]


def steps_pool(edits):
    """One sentence whose winners along axis 1, from the weights (1, 0), have these edits and change at 0.5, 1.5..."""
    features = [[-(row**2) / 2, row] for row in range(len(edits))]
    return Pool.gather([rows_of([0] * len(edits), features, [[count, 10, 0] for count in edits])])


def step_taken(edits, **settings):
    (move,) = (
        search_of(steps_pool(edits), metric_named("TER"), **settings).search_from(np.eye(2)[0], np.array([1])).moves
    )
    return move.weights[1] / move.weights[0]


def test_the_step_is_to_the_middle_of_the_nearest_best_interval():
    assert step_taken([9, 5, 1, 5, 1, 9]) == pytest.approx(2, abs=1e-4)


def test_an_open_interval_is_entered_by_a_tenth_of_the_weights():
    assert step_taken([9, 1]) == pytest.approx(0.6, abs=1e-4)


@pytest.mark.parametrize("kind", ["min", "average"])
def test_smoothing_prefers_a_plateau_to_a_peak(kind):
    assert step_taken([8, 9, 0, 9, 2, 2, 2, 9], smoothing=Smoothing(kind, 1)) == pytest.approx(5, abs=1e-4)


@pytest.mark.parametrize("window", [1, 2, 3, 6, 50])
def test_smoothing_equals_a_naive_window(window):
    values = np.random.default_rng(window).random(20)
    spans = [values[max(centre - window, 0) : centre + window + 1] for centre in range(20)]
    assert Smoothing("min", window).apply(values).tolist() == [span.min() for span in spans]
    assert Smoothing("average", window).apply(values).tolist() == pytest.approx([span.mean() for span in spans])


@pytest.mark.parametrize("rows", range(1, 19))
def test_the_winner_is_found_in_every_place(rows):
    features = np.eye(rows, dtype=np.float32).reshape(-1, 1)
    winners = FeatureMatrix(features, SparseRows.empty(rows * rows)).best_rows(rows * np.arange(rows + 1), np.ones(1))
    assert winners.tolist() == np.flatnonzero(features).tolist()


def test_sums_that_differ_only_by_rounding_tie():
    features = [[1, 2, 7], [7, 2, 1], [2, 7, 1], [2, 1, 7], [1, 7, 2]]
    for first in range(len(features)):
        pool = Pool.gather([rows_of([0] * 5, np.roll(features, first, axis=0), [[row, 1, 0] for row in range(5)])])
        assert evaluate(pool, metric_named("TER"), np.full(3, 0.1)).totals[0] == 0


def test_parallel_lines_that_differ_only_by_rounding_go_to_the_earliest():
    tied, metric = [[1, 2, 7, 1], [7, 2, 1, 1], [2, 7, 1, 1], [2, 1, 7, 1], [1, 7, 2, 1]], metric_named("TER")
    for first in range(len(tied)):
        features = np.vstack([[9, 9, 9, 0], np.roll(tied, first, axis=0)])
        pool = Pool.gather([rows_of([0] * 6, features, [[row, 10, 0] for row in range(6)])])
        _, (surface,) = tracer_of(pool).trace(np.full(4, 0.1), np.array([3]), np.empty((0, 4)))
        assert surface.sweep(metric, pool.statistics, pool.statistics[0])[2].tolist() == [1, 0.9]


def wide_pool(random, metric):
    """Enough crossings on a line for the sweep to pass over regions."""
    return random_pool(random, metric, lambda rows: random.normal(size=(rows, 3)), sentences=700, most_rows=40)


@pytest.mark.parametrize("sctype", ["BLEU", "TER", "WER", "METEOR", "BLEU:2,TER:1"])
def test_a_sweep_that_passes_over_regions_keeps_every_wanted_interval(sctype):
    random, metric = np.random.default_rng(5), metric_named(sctype, "jar:none")
    pool = wide_pool(random, metric)
    winners, surfaces = tracer_of(pool).trace(random.normal(size=3), np.arange(3), np.empty((0, 3)))
    totals = pool.statistics[winners].sum(axis=0, dtype=np.float64)
    for surface in surfaces:
        whole = surface.sweep(metric, pool.statistics, totals)
        for wanted in np.quantile(whole[2], [0.5, 0.9, 1]):
            pruned = surface.sweep(metric, pool.statistics, totals, wanted=wanted)
            assert pruned[:, pruned[2] >= wanted].tolist() == whole[:, whole[2] >= wanted].tolist()
        assert pruned.shape[1] < whole.shape[1]


SPREADS = {
    "even": lambda features: features,
    "with an outlier that bunches the others": lambda features: np.vstack([features[1:], features[:1] * 1e7]),
    "with many equal": lambda features: features // 300,
}


@pytest.mark.parametrize("spread", SPREADS.values(), ids=SPREADS)
@pytest.mark.parametrize("width", [1, 3, 4, 9, 17])
@pytest.mark.parametrize("rows", [1, 3, 8, 9, 500, 4096, 4097])
def test_each_interval_has_the_winner_that_scoring_its_ends_gives(spread, width, rows):
    random, metric = np.random.default_rng([width, rows]), metric_named("TER")
    features = spread(random.integers(-900, 900, (rows, width)))
    pool = Pool.gather([rows_of([0] * rows, features, [[row, 100, 0] for row in range(rows)])])
    weights, axes = random.normal(size=width), np.flatnonzero(np.arange(width) % 5 != 1)
    slanted = np.eye(width)[random.integers(width, size=10)] * random.choice([-1, 1], (10, 1))
    winners, surfaces = tracer_of(pool).trace(weights, axes, slanted)
    assert winners.tolist() == [np.argmax(np.round(pool.features @ weights, 9))]
    for direction, surface in zip([*np.eye(width)[axes], *slanted], surfaces, strict=True):
        starts, ends, scores = surface.sweep(metric, pool.statistics, pool.statistics[winners[0]], -50, 50)
        assert (ends - starts).sum() == pytest.approx(100, abs=0.01)
        for steps in (starts, ends):
            picked = [np.argmax(np.round(pool.features @ (weights + step * direction), 9)) for step in steps]
            assert scores.tolist() == [metric.score(pool.statistics[row]) for row in picked]

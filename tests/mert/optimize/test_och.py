from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from mert.optimize.base import Problem, evaluate
from mert.optimize.line_search.smoothing import Smoothing
from mert.optimize.och import METHODS, Och
from mert.optimize.shards import Sharded
from mert.optimize.space import WeightSpace
from tests.support import metric_named, random_pool

METRIC = metric_named("BLEU,TER")
SPACE = WeightSpace.unconstrained(4)
START = np.array([0.4, -0.3, 0.2, -0.1])


def pool_for(seed):
    random = np.random.default_rng(seed)
    return random_pool(random, METRIC, lambda rows: random.normal(size=(rows, 4)), sentences=30)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("smoothing", [Smoothing(), Smoothing("min", 2)])
def test_one_seed_gives_one_true_gain_on_any_number_of_threads(method, smoothing):
    pool, och = pool_for(1), Och(restarts=9, method=method, random_directions=18, smoothing=smoothing)
    problem = Problem(pool, METRIC, [START], SPACE, seed=7)
    alone = och.optimise(problem)
    assert och.optimise(replace(problem, threads=4)).weights.tolist() == alone.weights.tolist()
    assert och.optimise(replace(problem, seed=8)).weights.tolist() != alone.weights.tolist()
    scores = pool.features @ alone.weights
    winners = [start + scores[start:end].argmax() for start, end in pairwise(pool.offsets)]
    assert alone.score == METRIC.score(pool.statistics[winners].sum(axis=0, dtype=np.float64))
    assert alone.score > evaluate(pool, METRIC, START).score
    assert np.abs(alone.weights).sum() == pytest.approx(1)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("seed", range(5))
def test_fixed_weights_stay_and_positive_weights_end_above_zero(method, seed):
    space = WeightSpace(
        np.full(4, -1.0), np.ones(4), np.array([False, True, True, True]), np.array([False, True, False, True])
    )
    starts = [np.array([3.0, -2, 1, 0]), np.array([9.0, 1, 1, 1])]
    weights = Och(3, method, random_directions=3).optimise(Problem(pool_for(seed), METRIC, starts, space, seed)).weights
    assert weights[0] == 3
    assert min(weights[1], weights[3]) > 0


def test_without_a_gain_the_first_start_stays():
    pool = random_pool(np.random.default_rng(1), METRIC, lambda rows: np.ones((rows, 4)))
    assert Och().optimise(Problem(pool, METRIC, [START, -START], SPACE, 1)).weights == pytest.approx(START)
    assert Och().optimise(Problem(pool, METRIC, [0 * START], SPACE, 1)).weights.tolist() == [0.25] * 4


def test_shards_are_tuned_apart_and_scored_together():
    pool, och = pool_for(2), Och(restarts=2)
    problem, parts = Problem(pool, METRIC, [START], SPACE, 1), map(pool.take_sentences, np.arange(30).reshape(2, 15))
    halves = [och.optimise(replace(problem, pool=part)).weights for part in parts]
    outcome = Sharded(och, count=2, share=0).optimise(problem)
    assert outcome.weights == pytest.approx(sum(halves) / np.abs(sum(halves)).sum())
    assert outcome.score == evaluate(pool, METRIC, outcome.weights).score


def test_shard_sizes():
    assert [shard.tolist() for shard in Sharded(Och(), 3, 0).shards(7, seed=1)] == [[0, 1], [2, 3, 4], [5, 6]]
    assert [len(shard) for shard in Sharded(Och(), 4, 0.5).shards(7, seed=1)] == [4] * 4

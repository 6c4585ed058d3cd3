"""MERT's restarts near a centre, which pools of LARGE_POOL rows get."""

from dataclasses import replace

import numpy as np
import pytest

from extractor.pool import Pool
from extractor.sparse import SparseRows
from mert.optimize import och
from mert.optimize.base import Problem
from mert.optimize.line_search.search import LineSearch
from mert.optimize.line_search.smoothing import NO_SMOOTHING, Smoothing
from mert.optimize.och import MIN_GAIN, Och
from mert.optimize.shards import Sharded
from mert.optimize.space import WeightSpace
from mert.optimize.steady import Steady
from tests.support import metric_named

SENTENCES, ROWS = 100, 100
TRUE = np.array([1.0, 0.5, -0.5, 0.2])


@pytest.fixture(autouse=True)
def _small_pools_count_as_large(monkeypatch):
    monkeypatch.setattr(och, "LARGE_POOL", 1000)
    monkeypatch.setattr(och, "MANY_WEIGHTS", 3)
    monkeypatch.setattr(och, "SCOUTING_ROWS", 2000)


def problem_of(reward, start, seed=1):
    random = np.random.default_rng(seed)
    features = random.normal(size=(SENTENCES * ROWS, len(start))).astype(np.float32)
    rewards = reward(features) + random.normal(scale=0.3, size=len(features))
    statistics = np.column_stack((rewards, np.ones(len(rewards)))).astype(np.float32)
    ids, offsets = np.arange(SENTENCES, dtype=np.int32), np.arange(SENTENCES + 1) * ROWS
    pool = Pool(tuple("abcd"[: len(start)]), ids, offsets, features, statistics, SparseRows.empty(len(features)))
    space = replace(WeightSpace.unconstrained(len(start)), low=-np.ones(len(start)))
    return Problem(pool, metric_named("EXTERNAL", "field:x"), [np.array(start, float)], space, seed)


@pytest.mark.parametrize("seed", range(4))
def test_no_axis_gains_from_the_result_and_threads_do_not_change_it(seed):
    problem = problem_of(lambda features: features @ TRUE, [1, 1, 1, 1], seed)
    found = Och().optimise(problem)
    search = LineSearch(problem.pool, problem.metric, problem.space, NO_SMOOTHING)
    assert all(move.score < found.score + MIN_GAIN for move in search.search_from(found.weights, np.arange(4)).moves)
    assert found.score >= problem.evaluate(TRUE).score
    assert np.array_equal(Och().optimise(replace(problem, threads=2)).weights, found.weights)


def test_the_higher_of_two_distant_peaks_is_found():
    def reward(features):
        """It is high along one diagonal, and higher at the other end of it."""
        along, across = features.sum(axis=1), features.std(axis=1)
        return np.abs(along) - 0.3 * along - across

    assert (Och().optimise(problem_of(reward, [1, 1, 1, 1])).weights < 0).all()


@pytest.mark.parametrize(
    "optimiser",
    [Och(), Och(random_directions=2), Och(smoothing=Smoothing("average", 1)), Sharded(Och(), 2, 0), Steady(8)],
)
def test_fixed_and_positive_weights_hold(optimiser):
    problem = problem_of(lambda features: features @ TRUE, [0.7, -1, 1, 1])
    problem = replace(problem, space=replace(problem.space, free=np.arange(4) > 0, positive=np.arange(4) == 2))
    found = optimiser.optimise(problem)
    assert found.weights[0] == 0.7
    assert found.weights[2] > 0
    assert found.score > problem.evaluate(np.array([0.7, 0.3, 0.1, 0.1])).score


def test_few_free_weights_get_the_plain_restarts(monkeypatch):
    problem = problem_of(lambda features: features @ TRUE, [1, 1, 1, 1])
    few = replace(problem, space=replace(problem.space, free=np.arange(4) > 1))
    on_large_pool = [Och().optimise(each).weights.tolist() for each in (few, problem)]
    monkeypatch.setattr(och, "LARGE_POOL", 10**9)
    assert Och().optimise(few).weights.tolist() == on_large_pool[0]
    assert Och().optimise(problem).weights.tolist() != on_large_pool[1]

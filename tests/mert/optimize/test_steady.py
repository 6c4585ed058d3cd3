import numpy as np
import pytest

from extractor.pool import Pool
from mert.optimize.base import Problem, evaluate
from mert.optimize.och import Och
from mert.optimize.space import WeightSpace
from mert.optimize.steady import Steady
from tests.support import metric_named, rows_of

TER = metric_named("TER")
SPACE = WeightSpace(np.full(5, -1.0), np.ones(5), np.ones(5, bool), np.zeros(5, bool))
TRUTH = np.array([0.4, -0.3, 0.15, 0.1, -0.05])


@pytest.fixture(scope="module")
def noisy_pool():
    """The edits fall with the true score, under much noise."""
    random = np.random.default_rng(1)
    features = random.normal(size=(3000, 5))
    edits = np.round(20 - 4 * features @ TRUTH + 3 * random.normal(size=3000))
    return Pool.gather([rows_of(np.arange(3000) // 20, features, [[count, 40, 0] for count in edits])])


def test_the_result_is_the_mean_of_the_better_half_with_its_true_score(noisy_pool):
    problem = Problem(noisy_pool, TER, [-TRUTH], SPACE, seed=1)
    climbs = sorted(Och(restarts=5).climbs(problem), key=lambda climb: -climb.score)
    means = [SPACE.scaled(np.mean([climb.weights for climb in climbs[:count]], axis=0)) for count in (3, 2, 1)]
    worst = [climbs[count - 1].score for count in (3, 2, 1)]
    expected = next(w for w, floor in zip(means, worst, strict=True) if evaluate(noisy_pool, TER, w).score >= floor)
    result = Steady(restarts=5).optimise(problem)
    assert result.weights == pytest.approx(expected)
    assert result.score == evaluate(noisy_pool, TER, result.weights).score


def steady_weights(edits, start, *ends):
    """The three hypotheses win near (1, 0), near (1, 1) and near (0, 1)."""
    pool = Pool.gather([rows_of([0] * 3, [[1, 0], [0.7, 0.7], [0, 1]], [[count, 10, 0] for count in edits])])

    class FixedClimbs(Steady):
        def climbs(self, problem):
            return [problem.evaluate(np.array(weights)) for weights in ends]

    problem = Problem(pool, TER, [np.array(start)], WeightSpace.unconstrained(2), seed=1)
    return FixedClimbs().optimise(problem).weights.tolist()


def test_climbs_on_one_hill_are_averaged():
    assert steady_weights([9, 1, 9], [1.0, 0], [1.0, 0], [0.375, 0.625], [0, 1.0], [0.625, 0.375]) == [0.5, 0.5]


def test_climbs_on_two_hills_are_not():
    assert steady_weights([2, 9, 1], [0.5, 0.5], [1.0, 0], [0, 1.0], [1.0, 0], [1.0, 0]) == [0, 1]


def test_a_mean_far_under_the_best_climb_is_not_taken():
    assert steady_weights([9, 4, 1], [1.0, 0], [0, 1.0], *[[0.5, 0.5]] * 7) == [0.25, 0.75]  # of two, not of four


def test_without_a_gain_the_start_stays():
    assert steady_weights([1, 1, 1], [0.25, 0.75], [1.0, 0], [0, 1.0], [1.0, 0]) == [0.25, 0.75]

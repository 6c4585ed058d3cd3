"""The default optimiser and its parts."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

import mert
from extractor.pool import Pool
from mert.optimize.base import Problem, contenders
from mert.optimize.evidence import gain_in_standard_errors
from mert.optimize.list_order import revealed_weights
from mert.optimize.redundancy import without_redundant
from mert.optimize.regression import RIDGES, Regression
from mert.optimize.soft_choice import SoftChoice
from mert.optimize.space import WeightSpace
from mert.optimize.spread import rounded
from mert.optimize.validated import Validated, top_statistics
from tests.support import metric_named, random_pool, rows_of

TRUE, LISTS = np.array([1.0, 0.8, -0.5, 0.3, 0, 0]), np.array([1.0, -0.4, 0.5, 0.3, 0.2, 0])


def ordered_lists(random, sentences, order, noise=2.0):
    """Features in the order that these weights give, and rewards that follow TRUE."""
    features = random.normal(size=(sentences, 12, len(TRUE)))
    features = np.take_along_axis(features, np.argsort(-features @ order)[..., None], axis=1)
    return features, features @ TRUE + random.normal(scale=noise, size=features.shape[:2])


def pool_of(features, rewards):
    return mert.build_pool([["x"] * 12] * len(features), features, metric="EXTERNAL", scores=rewards, threads=1)


@pytest.mark.parametrize("seed", range(4))
def test_soft_choice_equals_a_softmax_and_its_numeric_gradient(seed):
    random = np.random.default_rng(seed)
    pool = random_pool(random, metric_named("BLEU"), lambda rows: random.normal(size=(rows, 2 + seed)))
    weights, slopes = random.normal(scale=0.5, size=2 + seed), random.normal(size=9)

    def naive(weights):
        masses = np.split(np.exp(pool.features @ weights), pool.offsets[1:-1])
        return np.concatenate([mass / mass.sum() for mass in masses]) @ pool.statistics

    choice = SoftChoice(pool)
    assert choice.expected_totals(weights) == pytest.approx(naive(weights))
    numeric = [(naive(weights + step) - naive(weights - step)) @ slopes / 2e-6 for step in 1e-6 * np.eye(len(weights))]
    assert choice.gradient(slopes) == pytest.approx(numeric, abs=1e-5)


def test_minimum_risk_finds_the_weights_behind_the_rewards():
    lists = pool_of(*ordered_lists(np.random.default_rng(1), 400, LISTS, noise=0.3))._lists
    found = Validated().optimise(
        Problem(lists.pool, metric_named("EXTERNAL", "field:x"), [LISTS], WeightSpace.unconstrained(6), 1)
    )
    assert found.weights == pytest.approx(TRUE / np.abs(TRUE).sum(), abs=0.05)


@pytest.mark.parametrize("scales", [1, [1e-6, 1, 1e6, 1, 1, 1]])
def test_the_order_reveals_the_weights(scales):
    random = np.random.default_rng(1)
    features, _ = ordered_lists(random, 100, LISTS)
    by_rank = (features * scales).swapaxes(0, 1).reshape(-1, 6).astype(np.float32)
    ids = np.tile(np.arange(100), 12)
    found = revealed_weights(by_rank, ids) * scales
    assert found / found[0] == pytest.approx(LISTS, abs=0.01)
    assert revealed_weights(random.permutation(by_rank), ids) is None
    assert revealed_weights(by_rank[:, 1:], ids) is None


def test_the_evidence_for_a_mean_is_its_t_statistic():
    gains = np.random.default_rng(1).normal(0.3, size=50)
    before, after = (np.column_stack((values, np.ones(50))) for values in (0 * gains, gains))
    found = gain_in_standard_errors(metric_named("EXTERNAL", "field:x"), before, after)
    assert found == pytest.approx(gains.mean() / gains.std(ddof=1) * 50**0.5)


def test_few_sentences_do_no_harm_where_mert_does():
    random = np.random.default_rng(1)
    unseen = pool_of(*ordered_lists(random, 2000, TRUE))
    pools = [pool_of(*ordered_lists(random, 25, TRUE)) for _ in range(8)]
    by_default, by_mert = (
        [unseen.first() - unseen.evaluate(pool.tune(optimizer=name, threads=1)).score for pool in pools]
        for name in (None, "mert")
    )
    assert max(by_default) < 0.05 < 0.2 < np.mean(by_mert)


def test_many_sentences_gain_on_any_number_of_threads():
    random = np.random.default_rng(2)
    unseen, pool = (pool_of(*ordered_lists(random, count, LISTS)) for count in (4000, 400))
    result = pool.tune(threads=1)
    assert unseen.evaluate(result).score > unseen.evaluate(TRUE).score - 0.06
    on_threads = pool.tune(threads=4)
    assert result.weights.tolist() == on_threads.weights.tolist()
    assert result.held_out == on_threads.held_out


def test_the_interval_holds_the_gain_on_unseen_sentences():
    random = np.random.default_rng(3)
    unseen = pool_of(*ordered_lists(random, 4000, LISTS))
    results = [pool_of(*ordered_lists(random, 100, LISTS)).tune(threads=1) for _ in range(10)]
    best_feature = unseen.evaluate(np.eye(6)[0]).score  # which beats the order
    gains = [unseen.evaluate(result).score - best_feature for result in results]
    intervals = np.array([result.gain_interval for result in results])
    assert ((intervals[:, 0] < gains) & (gains < intervals[:, 1])).sum() >= 8
    assert np.ptp(intervals, axis=1).max() < 1.2


def test_of_features_that_each_name_a_system_the_best_wins():
    random = np.random.default_rng(1)
    rewards = random.normal(size=(300, 12)) + np.where(np.arange(12) == 7, 0.6, 0)
    assert pool_of(np.tile(np.eye(12), (300, 1, 1)), rewards).tune(threads=1).weights.argmax() == 7


def test_fixed_and_positive_weights_are_kept():
    lists = pool_of(*ordered_lists(np.random.default_rng(1), 200, LISTS))._lists
    space = replace(WeightSpace.unconstrained(6), free=np.arange(6) > 0, positive=np.arange(6) == 2)
    problem = Problem(lists.pool, metric_named("EXTERNAL", "field:x"), [LISTS], space, 1)
    found = Validated().optimise(problem)
    assert found.weights[0] == 1
    assert found.weights[2] > 0
    assert found.score > problem.evaluate(LISTS).score + 0.5


@pytest.mark.parametrize("count", [1, 3, 20])
def test_the_contenders_are_the_first_of_a_stable_sort(count):
    random = np.random.default_rng(count)
    pool = random_pool(random, metric_named("BLEU"), lambda rows: random.integers(3, size=(rows, 2)))
    rows = [
        start + np.sort(np.argsort(-pool.features[start:end] @ [1, 2], kind="stable")[:count])
        for start, end in pairwise(pool.offsets)
    ]
    assert np.array_equal(contenders(pool, np.array([1.0, 2]), count).statistics, pool.statistics[np.concatenate(rows)])


@pytest.mark.parametrize("fixed", [{5: 0.01}, {0: 3.0}])
def test_fixed_weights_do_not_undo_the_caution(fixed):
    random = np.random.default_rng(1)
    unseen, pool = (pool_of(*ordered_lists(random, count, TRUE)) for count in (2000, 25))
    result = pool.tune(fixed=fixed, threads=1)
    assert all(result.weights[column] == weight for column, weight in fixed.items())
    assert unseen.evaluate(result).score > unseen.first() - 0.05


def test_shuffled_rows_are_not_an_order_to_keep():
    random = np.random.default_rng(1)
    features = random.normal(size=(50, 12, 6))
    result = pool_of(features, features @ TRUE + random.normal(scale=6, size=(50, 12))).tune(threads=1)
    assert result.weights @ TRUE > 0.3


def test_soft_choice_treats_sparse_features_as_dense_ones():
    random = np.random.default_rng(1)
    pool = random_pool(random, metric_named("BLEU"), lambda rows: random.integers(2, size=(rows, 5)))
    sparse = pool.sparse.beside(["a_", "b_"], pool.features[:, 3:])
    split = replace(pool, feature_names=pool.feature_names[:3], features=pool.features[:, :3].copy(), sparse=sparse)
    weights, slopes = random.normal(size=5), random.normal(size=9)
    dense_choice, split_choice = SoftChoice(pool), SoftChoice(split)
    assert split_choice.expected_totals(weights) == pytest.approx(dense_choice.expected_totals(weights))
    assert split_choice.gradient(slopes) == pytest.approx(dense_choice.gradient(slopes))


def test_a_total_beside_its_parts_gets_no_weight():
    features, rewards = ordered_lists(np.random.default_rng(1), 400, LISTS, noise=0.3)
    total = (features @ np.abs(LISTS))[..., None].round(4)
    weights = pool_of(np.concatenate((total, features), axis=2), rewards).tune(threads=1).weights
    assert weights[0] == 0
    assert weights[1:] == pytest.approx(TRUE / np.abs(TRUE).sum(), abs=0.07)


@pytest.mark.parametrize("place", [1, 2, 5, 8])
def test_a_repeated_feature_hands_its_weight_to_the_first_wherever_it_stands(place):
    features = np.random.default_rng(place).normal(size=(200, 9))
    features[:, place] = 2 * features[:, 0]
    pool = Pool.gather([rows_of(np.arange(200) // 20, features, np.ones((200, 2)))])
    expected = np.ones(9)
    expected[[0, place]] = 3, 0
    assert without_redundant(pool, np.ones(9), np.ones(9, bool)) == pytest.approx(expected)


def test_rounding_is_that_of_printing_six_digits():
    random = np.random.default_rng(1)
    values = np.append(random.normal(size=5000) * 10.0 ** random.integers(-12, 20, 5000), [0, 1, 0.1, 999999.7])
    assert rounded(values).tolist() == [float(f"{value:.6g}") for value in values]


def test_an_order_that_no_weights_explain_is_a_feature():
    random = np.random.default_rng(1)

    def table(sentences):
        features, rewards = ordered_lists(random, sentences, TRUE, noise=0.5)  # but only one feature is given
        ids = np.repeat(np.arange(sentences), 12)
        return {"id": ids, "text": list(map(str, rewards.ravel())), "x": features[..., 1].ravel(), "y": rewards.ravel()}

    result, unseen = mert.tune(table(200), metric="EXTERNAL", scores="y"), table(500)
    assert result.named_weights["#rank"] > 0.5
    assert np.mean(list(map(float, mert.rerank(unseen, result)))) > unseen["y"][::12].mean() - 0.02


def correlated(random, sentences):
    """Only the difference of the first two features tells the reward, as with a score and its prior."""
    rewards = -random.integers(7, size=(sentences, 12)).astype(float)
    prior = random.normal(scale=20, size=rewards.shape)
    features = np.stack((random.normal(prior + rewards, 0.4), prior, random.normal(size=rewards.shape)), axis=2)
    order = np.argsort(-features[..., 0])
    return np.take_along_axis(features, order[..., None], axis=1), np.take_along_axis(rewards, order, axis=1)


@pytest.mark.parametrize("sentences", [6, 15, 22, 35])
def test_a_plain_gain_is_taken_and_foretold_on_any_number_of_sentences(sentences):
    random = np.random.default_rng(sentences)
    unseen, pool = (pool_of(*correlated(random, count)) for count in (500, sentences))
    result = pool.tune(threads=1)
    assert unseen.first() < -2 < -0.5 < unseen.evaluate(result).score
    assert result.held_out == pytest.approx(unseen.evaluate(result).score, abs=0.3)


def problem_of(features, rewards, start, **space):
    ids = np.repeat(np.arange(len(features)), features.shape[1])
    statistics = np.column_stack((rewards.ravel(), np.ones(rewards.size)))
    pool = Pool.gather([rows_of(ids, features.reshape(len(ids), -1), statistics)], keep_duplicates=True)
    space = replace(WeightSpace.unconstrained(len(start)), **space)
    return Problem(pool, metric_named("EXTERNAL", "field:x"), [np.array(start, float)], space, 1)


@pytest.mark.parametrize("noise", [0.5, 8])
def test_the_regression_equals_a_naive_one_with_the_likeliest_ridge(noise):
    features, rewards = ordered_lists(np.random.default_rng(1), 20, LISTS, noise)
    x, y = (values - values.mean(axis=1, keepdims=True) for values in (features, rewards))
    damping = (y.var(axis=1) + y.var()) ** -0.5
    x, y = (x * damping[:, None, None]).reshape(-1, 6), (y * damping[:, None]).ravel()
    lengths = np.linalg.norm(x, axis=0)
    x /= lengths

    def misfit(ridge):
        covariance = np.eye(len(y)) + x @ x.T / ridge
        return 20 * np.sqrt(11) * np.log(y @ np.linalg.solve(covariance, y)) + np.linalg.slogdet(covariance)[1]

    def naive(rows):
        return np.linalg.solve(x[rows].T @ x[rows] + min(RIDGES, key=misfit) * np.eye(6), x[rows].T @ y[rows]) / lengths

    regression = Regression(problem_of(features, rewards, np.zeros(6)))
    assert regression.weights() == pytest.approx(naive(slice(None)), rel=1e-4)
    assert regression.weights(without_fold=0) == pytest.approx(naive(slice(24, None)), rel=1e-4)


def test_the_regression_fits_around_fixed_and_positive_weights():
    features, rewards = correlated(np.random.default_rng(1), 100)
    found = Regression(problem_of(features, rewards, [3, 0, 0], free=np.arange(3) > 0)).weights()
    assert found[0] == 3
    assert found[1] == pytest.approx(-3, abs=0.02)
    found = Regression(problem_of(features, rewards, [1, 1, 1], positive=np.arange(3) == 1)).weights()
    assert 0 < found[1] < 0.01 * found[0]
    assert found[0] < 0.05  # fitted again without its prior, beside which it has 1


def test_the_regression_treats_sparse_features_as_dense_ones():
    problem = problem_of(*correlated(np.random.default_rng(1), 30), [0, 0, 0])
    pool = problem.pool
    sparse = pool.sparse.beside(["a_", "b_"], pool.features[:, 1:])
    split = replace(pool, feature_names=pool.feature_names[:1], features=pool.features[:, :1].copy(), sparse=sparse)
    as_sparse = replace(problem, pool=split, starts=[np.zeros(1)], space=WeightSpace.unconstrained(1))
    assert Regression(as_sparse).weights() == pytest.approx(Regression(problem).weights(), rel=1e-4)


def test_the_top_statistics_halve_their_share_with_each_rank():
    pool = problem_of(np.array([[[1], [3], [1]]]), np.array([[70.0, 7, 700]]), [1]).pool
    assert top_statistics(pool, np.ones(1)).tolist() == [[(4 * 7 + 2 * 70 + 700) / 7, 1]]


def test_the_default_takes_flags_that_only_other_optimisers_use(cli):
    plain = cli.run("multimert tune", "nbest", "-r", "ref").out
    assert cli.run("multimert tune", "nbest", "-r", "ref", "--restarts", 3, "-c", "regtype:min,regwin:1").out == plain
    cli.extract()
    assert cli.mert("--validated", "-c", "regtype:min,regwin:1")[1] == 1

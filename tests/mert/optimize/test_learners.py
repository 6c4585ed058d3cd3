"""PRO and MIRA: their kernels against naive versions, and the recovery of known weights."""

from collections import Counter
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from extractor.io.log import Log
from extractor.pool import Pool
from extractor.sparse import ENTRY, SparseRows
from mert.optimize.base import Problem, evaluate
from mert.optimize.hope_fear import MiraLearner
from mert.optimize.lbfgs import minimise
from mert.optimize.mira import Mira
from mert.optimize.pro import PRIOR, Pro
from mert.optimize.pro_pairs import Differences, sample_pairs
from mert.optimize.ranking import FeatureMatrix
from mert.optimize.space import WeightSpace
from tests.support import metric_named, random_pool, rows_of


def problem_of(pool, metric, start=(0, 0, 0), free=(True, True, True), **more):
    space = replace(WeightSpace.unconstrained(3), free=np.array(free))
    return Problem(pool, metric, [np.array(start, np.float64)], space, seed=1, **more)


def as_sparse(matrix):
    rows, columns = np.nonzero(matrix)
    entries = np.rec.fromarrays([columns, matrix[rows, columns]], dtype=ENTRY)
    names = [f"word_{column}" for column in range(matrix.shape[1])]
    return SparseRows(names, np.searchsorted(rows, np.arange(len(matrix) + 1)), np.asarray(entries))


def mixed_pool(seed, metric):
    """A pool with three dense and five sparse features, and all eight as a matrix."""
    random = np.random.default_rng(seed)
    pool = random_pool(random, metric, lambda rows: random.normal(size=(rows, 3)), sentences=12)
    sparse = random.integers(-2, 3, (pool.row_count, 5)) * (random.random((pool.row_count, 5)) < 0.4)
    return replace(pool, sparse=as_sparse(sparse)), np.hstack([pool.features, sparse], dtype=np.float64)


def naive_gain(metric, totals):
    return metric.score(totals) * totals[8]


def naive_sentence_value(row, smooth_length):
    precision = np.prod((row[0:8:2] + 1) / (row[1:8:2] + 1)) ** 0.25
    return (2 * precision * min(1, np.exp(1 - (row[8] + smooth_length) / row[1])) + 1 - row[9] / row[10]) / 3


@pytest.mark.parametrize(("model_background", "safe_hope"), [(False, False), (True, False), (False, True)])
def test_mira_steps_equal_naive_ones(model_background, safe_hope):
    metric = metric_named("BLEU:2,TER:1")
    pool, matrix = mixed_pool(1, metric)
    free = np.array([True, False, *[True] * 6])
    weights = np.random.default_rng(2).normal(size=8) * 0.3
    pool.features[:, 1] += 4096  # a model score far above the gain, which is what safe hope is for
    matrix[:, 1] = pool.features[:, 1]
    learner = MiraLearner(pool, metric, weights, free[:3], 0.2, 0.9, model_background, safe_hope)
    order = np.tile(np.arange(12), 3)
    background, history, updates = np.ones(12), [], 0
    for sentence in order:
        rows = slice(*pool.offsets[sentence : sentence + 2])
        scores = matrix[rows] @ weights
        gains = np.array([naive_gain(metric, background + row) for row in pool.statistics[rows]])
        hope, fear = np.argmax(scores + gains), np.argmax(scores - gains)
        if safe_hope:
            hope = np.argmax(scores * min(1, 5 * abs(gains[hope] / scores[hope])) + gains)
        difference = free * (matrix[rows][hope] - matrix[rows][fear])
        loss = gains[hope] - gains[fear] - scores[hope] + scores[fear]
        if gains[hope] > gains[fear] and loss > 0:
            weights, updates = weights + min(0.2, loss / (difference @ difference)) * difference, updates + 1
        background = 0.9 * background + pool.statistics[rows][np.argmax(scores) if model_background else hope]
        history.append(weights)
    assert learner.learn(order) == updates > 0
    assert learner.current() == pytest.approx(weights)
    assert learner.averaged() == pytest.approx(np.mean(history, axis=0))


def test_mira_keeps_its_best_epoch_and_reports_the_true_score():
    metric, epochs = metric_named("BLEU"), []
    pool, matrix = mixed_pool(3, metric)
    log = Log()
    log.say = lambda line: epochs.append(float(line.split()[-1]))
    best = Mira(verbose=True).optimise(problem_of(pool, metric, log=log))
    scores = matrix @ best.weights
    winners = [start + scores[start:end].argmax() for start, end in pairwise(pool.offsets)]
    assert len(epochs) == 60
    assert best.score == pytest.approx(max(epochs), abs=1e-6)
    assert best.score == metric.score(pool.statistics[winners].sum(axis=0))


@pytest.mark.parametrize("smooth_length", [False, True])
def test_pro_keeps_the_widest_gaps_of_each_sentence(smooth_length):
    metric = metric_named("BLEU:2,TER:1")
    pool, _ = mixed_pool(4, metric)
    values = np.array([naive_sentence_value(row, smooth_length) for row in pool.statistics.astype(np.float64)])
    pairs = sample_pairs(pool, range(12), metric, 1, smooth_length)
    for start, end in pairwise(pool.offsets):
        of_sentence = pairs[(start <= pairs[:, 0]) & (pairs[:, 0] < end)]
        gaps, widest = values[of_sentence[:, 0]] - values[of_sentence[:, 1]], np.ptp(values[start:end])
        assert len(of_sentence) == (50 if widest >= 0.05 else 0)
        if len(of_sentence):  # 5,000 draws among at most 12 rows find the widest pair about 70 times
            assert set(of_sentence[:, 1]) <= set(range(start, end))
            assert gaps == pytest.approx(np.full(50, widest))


def test_pro_draws_evenly():
    edits = np.column_stack([np.tile([0, 0, 0, 5, 5], 400), np.full(2000, 10), np.zeros(2000)])
    pool = Pool.gather([rows_of(np.repeat(np.arange(400), 5), np.arange(2000)[:, None], edits)])
    counts = Counter(map(tuple, (sample_pairs(pool, range(400), metric_named("TER"), 1, False) % 5).tolist()))
    assert counts == {(better, worse): pytest.approx(20_000 / 6, rel=0.05) for better in range(3) for worse in (3, 4)}


def test_pro_finds_the_minimum_of_the_penalised_logistic_loss():
    metric = metric_named("BLEU")
    pool, matrix = mixed_pool(5, metric)
    pairs = sample_pairs(pool, range(12), metric, 1, False)
    differences, free = matrix[pairs[:, 0]] - matrix[pairs[:, 1]], np.array([False, *[True] * 7])
    weights = Pro().optimise(problem_of(pool, metric, [0.5, 9, 9], free[:3])).weights
    loss, gradient = Differences(FeatureMatrix(pool.features, pool.sparse), pairs).logistic_loss(weights)
    assert loss == pytest.approx(np.logaddexp(0, -differences @ weights).sum())
    assert gradient == pytest.approx(-differences.T @ (1 / (1 + np.exp(differences @ weights))))
    assert weights[0] == 0.5
    assert np.abs(gradient + PRIOR * weights)[free].max() < 1e-2


def test_pro_learns_among_the_contenders_too():
    """The widest gaps only set the hopeless half against the rest, and say nothing of feature 1."""
    random, metric = np.random.default_rng(1), metric_named("TER")
    hopeless = np.tile(np.arange(240) >= 120, 20)
    features = random.normal(size=(4800, 3)) - np.outer(hopeless, [50, 0, 0])
    quality = np.where(hopeless, -80, features[:, 1] + features[:, 0] / 2)
    edits = np.column_stack([100 - quality, np.full(4800, 20), np.zeros(4800)])
    pool = Pool.gather([rows_of(np.repeat(np.arange(20), 240), features, edits)])
    weights = Pro().optimise(problem_of(pool, metric)).weights
    assert weights / weights[1] == pytest.approx([0.5, 1, 0], abs=0.15)


def test_pro_without_pairs_keeps_the_start():
    pool = Pool.gather([rows_of([0, 0], [[1, 2, 3], [3, 2, 1]], [[1, 10, 0]] * 2)])
    assert Pro().optimise(problem_of(pool, metric_named("TER"), range(3))).weights.tolist() == [0, 1, 2]


def test_lbfgs_solves_an_ill_conditioned_quadratic():
    random = np.random.default_rng(1)
    matrix, target = random.normal(size=(30, 30)), random.normal(size=30)

    def function(point):
        residual = matrix @ (point - target)
        return 1 + residual @ residual / 2, matrix.T @ residual

    assert minimise(function, np.zeros(30)) == pytest.approx(target, abs=1e-2)


@pytest.mark.parametrize("optimiser", [Pro(), Mira()], ids=["PRO", "MIRA"])
def test_known_weights_of_a_thousand_sparse_features_are_recovered(optimiser):
    random, metric = np.random.default_rng(1), metric_named("TER")
    truth = random.normal(size=1003)

    def pool_of(sentences, rows=25):
        """Each hypothesis has the fewer edits, the higher it scores under the true weights."""
        sparse = np.zeros((sentences * rows, 1000), np.float32)
        sparse[np.arange(len(sparse))[:, None], random.integers(1000, size=(len(sparse), 8))] = 1
        dense = random.normal(size=(len(sparse), 3)).astype(np.float32)
        edits = np.clip(20 - dense @ truth[:3] - sparse @ truth[3:], 0, None)
        statistics = 100 * np.column_stack([edits, np.full(len(edits), 40), edits / 40])
        return Pool.gather(
            [rows_of(np.repeat(np.arange(sentences), rows), dense, statistics, sparse=as_sparse(sparse))]
        )

    weights, held_out = optimiser.optimise(problem_of(pool_of(1500), metric, threads=2)).weights, pool_of(200)
    assert np.corrcoef(weights, truth)[0, 1] > 0.9
    blind, found, best = (evaluate(held_out, metric, w).score for w in (np.zeros(3), weights, truth))
    assert found - blind > 0.9 * (best - blind)

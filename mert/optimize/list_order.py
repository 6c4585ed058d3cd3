"""The weights that made a list, as its order reveals them: each hypothesis scores at least as high as the next."""

import numpy as np

from extractor.arrays import Doubles, Floats, Ids, Offsets
from extractor.metrics.base import Metric
from extractor.pool import Pool
from mert.optimize.spread import rounded

PAIRS = 20_000  # of neighbours, from the top of each sentence's list
ROUNDING = 0.2  # of the usual gap between neighbours, which is small beside the last printed digit of a feature
LEAST_AGREEMENT = 0.99  # a decoder may keep a rare feature to itself
CHANCE = 3  # standard errors
NEWTON_STEPS, RIDGE = 40, 1e-6


def revealed_weights(features: Floats, sentence_ids: Ids) -> Doubles | None:
    """Returns the weights that explain the rows' order, or None if there are none.

    Rows of different sentences may alternate.
    """
    higher, lower = neighbours(sentence_ids)
    return weights_explaining(features[higher].astype(np.float64) - features[lower])


def is_arbitrary(pool: Pool, metric: Metric) -> bool:
    """Returns whether the order shows neither in a feature nor in the metric: first hypotheses are like last ones."""

    def traits(rows: Offsets) -> Doubles:
        return np.column_stack((pool.features[rows], metric.scores(pool.statistics[rows], of_sentences=True)))

    gaps = traits(pool.offsets[:-1]) - traits(pool.offsets[1:] - 1)
    return bool((np.abs(gaps.sum(axis=0)) <= CHANCE * np.sqrt((gaps**2).sum(axis=0))).all())


def neighbours(sentence_ids: Ids) -> tuple[Offsets, Offsets]:
    """Rows, and the next row of each one's sentence."""
    rows = np.argsort(sentence_ids, kind="stable")
    ids = sentence_ids[rows]
    ranks = np.arange(len(ids)) - np.searchsorted(ids, ids)
    has_previous = np.flatnonzero(ranks)
    chosen = has_previous[np.argsort(ranks[has_previous], kind="stable")[:PAIRS]]
    return rows[chosen - 1], rows[chosen]


def weights_explaining(differences: Doubles) -> Doubles | None:
    """Weights under which these rows, each the higher hypothesis' features less the lower one's, are positive."""
    differences = differences[differences.any(axis=1)]
    if not len(differences):
        return None
    signs = np.sign(differences)
    votes = signs.sum(axis=0)
    is_sorted = (np.abs(votes) == np.abs(signs).sum(axis=0)) & (2 * np.abs(votes) >= len(differences))
    if is_sorted.any():  # by one feature, such as the model's score
        column = np.argmax(np.abs(votes) * is_sorted)
        alone: Doubles = np.eye(1, len(votes), int(column))[0] * np.sign(votes[column])
        return alone
    sizes = np.abs(differences).mean(axis=0) + ~differences.any(axis=0)
    weights = rounded(_logistic_regression(differences / sizes) / sizes)
    margins = differences @ weights
    return weights if np.mean(margins > -ROUNDING * np.median(margins)) >= LEAST_AGREEMENT else None


def _logistic_regression(rows: Doubles) -> Doubles:
    """Fits by Newton's method, since the rows are all but separable, and a gradient method would creep."""
    weights, ridge = np.zeros(rows.shape[1]), RIDGE * np.eye(rows.shape[1])
    for _ in range(NEWTON_STEPS):
        wrong = (1 - np.tanh(rows @ weights / 2)) / 2
        step = np.linalg.solve((rows.T * (wrong * (1 - wrong))) @ rows + ridge, rows.T @ wrong - RIDGE * weights)
        weights += step
        if np.abs(step).sum() <= RIDGE * np.abs(weights).sum():
            break
    return weights

"""The weights that made a list, as its order reveals them: each hypothesis scores at least as high as the next."""

import numpy as np

from extractor.arrays import Doubles, Floats, Ids, Offsets
from extractor.metrics.base import Metric
from extractor.pool import Pool
from mert.optimize.spread import rounded

PAIRS = 20_000  # of neighbours, from the top of each sentence's list
ROUNDING = 0.2  # of the usual gap between neighbours, which is small beside the last printed digit of a feature
LEAST_AGREEMENT = 0.99  # a decoder may keep a rare feature to itself
CHANCE = 3  # a difference within so many standard errors may be chance
NEWTON_STEPS = 40  # about twice what 20,000 pairs of 1,000 features take
RIDGE = 1e-6  # keeps the weights finite where they can explain every pair


def revealed_weights(features: Floats, sentence_ids: Ids) -> Doubles | None:
    """Returns the weights that explain the rows' order, or None if there are none.

    Rows of different sentences may alternate.
    """
    higher, lower = neighbours(sentence_ids)
    return weights_explaining(features[higher].astype(np.float64) - features[lower])


def weights_behind_pool(pool: Pool) -> Doubles | None:
    """Returns the weights that explain the order of a pool's rows, or None if there are none."""
    return revealed_weights(pool.features, pool.as_rows().sentence_ids)


def is_arbitrary(pool: Pool, metric: Metric) -> bool:
    """Returns whether the order shows neither in a feature nor in the metric: first hypotheses are like last ones."""

    def traits(rows: Offsets) -> Doubles:
        return np.column_stack((pool.features[rows], metric.scores(pool.statistics[rows], of_sentences=True)))

    gaps = traits(pool.offsets[:-1]) - traits(pool.offsets[1:] - 1)
    standard_errors = np.sqrt((gaps**2).sum(axis=0))
    return bool((np.abs(gaps.sum(axis=0)) <= CHANCE * standard_errors).all())


def neighbours(sentence_ids: Ids) -> tuple[Offsets, Offsets]:
    """Returns at most PAIRS rows from the tops of the lists, and the row that follows each in its sentence."""
    rows = np.argsort(sentence_ids, kind="stable")
    ids = sentence_ids[rows]
    ranks = np.arange(len(ids)) - np.searchsorted(ids, ids)
    has_previous = np.flatnonzero(ranks)
    chosen = has_previous[np.argsort(ranks[has_previous], kind="stable")[:PAIRS]]
    return rows[chosen - 1], rows[chosen]


def weights_explaining(differences: Doubles) -> Doubles | None:
    """Returns weights under which nearly all differences score above 0, or None if there are no such weights.

    Each row of `differences` is a hypothesis' features minus those of the next one in its list.
    """
    differences = differences[differences.any(axis=1)]
    if not len(differences):
        return None
    signs = np.sign(differences)
    votes = signs.sum(axis=0)
    is_unanimous = np.abs(votes) == np.abs(signs).sum(axis=0)
    is_sorted = is_unanimous & (2 * np.abs(votes) >= len(differences))
    if is_sorted.any():  # by one feature, such as the model's score
        column = np.argmax(np.where(is_sorted, np.abs(votes), 0))
        alone = np.zeros(len(votes))
        alone[column] = 1
        alone *= np.sign(votes[column])
        return alone
    sizes = np.where(differences.any(axis=0), np.abs(differences).mean(axis=0), 1)
    weights = rounded(_logistic_regression(differences / sizes) / sizes)
    margins = differences @ weights
    agreement = np.mean(margins > -ROUNDING * np.median(margins))
    return weights if agreement >= LEAST_AGREEMENT else None


def _logistic_regression(rows: Doubles) -> Doubles:
    """Fits by Newton's method, since the rows are all but separable, and a gradient method would creep."""
    weights = np.zeros(rows.shape[1])
    ridge = RIDGE * np.eye(rows.shape[1])
    for _ in range(NEWTON_STEPS):
        chance_of_wrong = (1 - np.tanh(rows @ weights / 2)) / 2
        gradient = rows.T @ chance_of_wrong - RIDGE * weights
        curvatures = chance_of_wrong * (1 - chance_of_wrong)
        is_open = curvatures > 0  # in the later steps most pairs are certain, and add nothing
        weighted = rows[is_open]
        weighted *= np.sqrt(curvatures[is_open, None])
        hessian = weighted.T @ weighted + ridge
        step = np.linalg.solve(hessian, gradient)
        weights += step
        if np.abs(step).sum() <= RIDGE * np.abs(weights).sum():
            break
    return weights

"""Where to start a search when nobody has given weights. Under weights of 0 all hypotheses tie, and the first wins."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from extractor.arrays import Doubles, Mask
from extractor.metrics.base import Metric
from extractor.pool import Pool
from mert.optimize.base import Outcome, Problem, evaluate
from mert.optimize.evidence import is_clearly_better
from mert.optimize.list_order import weights_behind_pool
from mert.optimize.spread import score_spread

DOMINANT_SPREAD = 1000  # scores that spread this many times wider leave the fixed weights only the ties to decide
SAMPLE_ROWS = 50_000  # every feature is scored with both signs, which would be slow on a whole pool
FINALISTS = 3  # so many of the features that do best on the sample are scored on the whole pool


def starts_from_order(pool: Pool, fixed: Doubles, free: Mask, list_weights: Sequence[Doubles] = ()) -> list[Doubles]:
    """Returns the starts that reproduce the hypotheses' order, and last the fixed weights alone.

    Args:
        pool: Its rows are in the order of its lists.
        fixed: The weights that are not free, and 0 for the others. They set the starts' scale.
        free: Which weights may be tuned.
        list_weights: The weights that the order of each single list revealed.
    """
    pool_weights = weights_behind_pool(pool)
    if pool_weights is None:
        revealed = list(list_weights)
    elif len(list_weights) > 1:
        revealed = [pool_weights, *list_weights]
    else:  # the pool is the whole of that one list, and says more
        revealed = [pool_weights]
    starts = [np.where(free, _scale_beside(fixed, weights, free, pool) * weights, fixed) for weights in revealed]
    return [*starts, fixed]


def _scale_beside(fixed: Doubles, weights: Doubles, free: Mask, pool: Pool) -> float:
    """Returns the factor that brings the weights nearest to the fixed ones."""
    if not fixed.any():
        return 1
    agreement = (fixed * weights).sum()
    if agreement > 0:
        return float((fixed**2).sum() / agreement)
    # The order has no use for the fixed weights, so the free ones drown them out.
    fixed_spread = score_spread(pool, fixed) or 1
    free_spread = score_spread(pool, np.where(free, weights, 0)) or 1
    return DOMINANT_SPREAD * fixed_spread / free_spread


def best_single_feature(problem: Problem) -> Outcome:
    """Returns the best outcome that one free feature gives, with either sign, beside the fixed weights.

    The feature's weight is the furthest that the space's random starts reach.
    """
    space = problem.space
    fixed = np.where(space.free, 0, problem.starts[0][: len(space.free)])
    reach = np.where(space.free, np.maximum(space.high, -space.low), 0)
    alone = np.diag(reach)[reach != 0]
    points = [*alone, *-alone] if len(alone) else [fixed]
    candidates = [space.project(point, fixed) for point in points]

    sample = problem.pool.sample(SAMPLE_ROWS)
    candidates.sort(key=lambda weights: -_score_of_few(sample, problem.metric, weights))
    return problem.best_of(candidates[:FINALISTS])


def _score_of_few(pool: Pool, metric: Metric, weights: Doubles) -> float:
    """Returns the score of dense weights that are nearly all 0, and reads only the other columns."""
    columns = np.flatnonzero(weights)
    return evaluate(pool.with_features(columns.tolist()), metric, weights[columns]).score


def best_anchor(problem: Problem) -> Doubles:
    """Returns the best start that is not all 0, or the best single feature if that clearly beats it or there is none.

    The gain must be clear, because on few sentences one of the many single features would often win by luck.
    """
    single_feature = best_single_feature(problem).weights
    starts = [start for start in problem.starts if start.any()]
    if not starts:
        return single_feature
    best_nonzero = problem.best_of(starts).weights
    return single_feature if is_clearly_better(problem, best_nonzero, single_feature) else best_nonzero


def anchored_at(anchor: Doubles, problem: Problem) -> Problem:
    """Returns the problem with the anchor as its only start, and with random restarts that keep the anchor's signs."""
    space = problem.space
    signs = np.sign(anchor[: len(space.free)])
    low = np.where(signs > 0, 0, space.low)
    high = np.where(signs < 0, 0, space.high)
    return replace(problem, starts=[anchor], space=replace(space, low=low, high=high))

"""Where to start a search when nobody has given weights. Under weights of 0 all hypotheses tie, and the first wins."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from extractor.arrays import Doubles, Mask
from extractor.pool import Pool
from mert.optimize.base import Outcome, Problem
from mert.optimize.evidence import is_clearly_better
from mert.optimize.list_order import revealed_weights
from mert.optimize.spread import score_spread

DROWNING = 1000
SAMPLE_ROWS, FINALISTS = 50_000, 3  # the features that do best on a sample are scored on the whole pool


def starts_from_order(pool: Pool, fixed: Doubles, free: Mask, of_lists: Sequence[Doubles] = ()) -> list[Doubles]:
    """Returns the weights that made the pool or `of_lists` its lists, on the scale of the fixed ones; and
    those alone.
    """
    revealed = revealed_weights(pool.features, np.repeat(pool.sentence_ids, np.diff(pool.offsets)))
    starts = []
    of_others = of_lists if revealed is None or len(of_lists) > 1 else []  # the whole of one list says more
    for weights in [*([] if revealed is None else [revealed]), *of_others]:
        scale = (fixed**2).sum() / ((fixed * weights).sum() or -1) if fixed.any() else 1
        if scale < 0:  # the order has no use for the fixed weights, so the others drown them out
            scale = DROWNING * (score_spread(pool, fixed) or 1) / (score_spread(pool, free * weights) or 1)
        starts.append(np.where(free, scale * weights, fixed))
    return [*starts, fixed]


def best_single_feature(problem: Problem) -> Outcome:
    """Returns the best of the free features, each alone in either direction beside the fixed weights.

    The space has their scale.
    """
    space = problem.space
    fixed = np.where(space.free, 0, problem.starts[0][: len(space.free)])
    reach, columns = np.maximum(space.high, -space.low) * space.free, np.arange(len(fixed))
    alone = (sign * reach * (columns == column) for sign in (1, -1) for column in np.flatnonzero(reach))
    sample = replace(problem, pool=problem.pool.sample(SAMPLE_ROWS))
    candidates = [space.project(weights, fixed) for weights in (alone if reach.any() else [fixed])]
    return problem.best_of(sorted(candidates, key=lambda weights: -sample.evaluate(weights).score)[:FINALISTS])


def around_best_start(problem: Problem) -> Problem:
    """Returns the problem with one start: the best that is not all 0, or a single feature that clearly beats it.

    On few sentences, one of the many single features would often win by luck. Random starts keep the start's signs.
    """
    starts, space = [start for start in problem.starts if start.any()], problem.space
    start = best_single_feature(problem).weights
    if starts and not is_clearly_better(problem, given := problem.best_of(starts).weights, start):
        start = given
    signs = np.sign(start[: len(space.free)])
    space = replace(space, low=np.where(signs > 0, 0, space.low), high=np.where(signs < 0, 0, space.high))
    return replace(problem, starts=[start], space=space)

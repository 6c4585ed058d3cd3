"""Prepares a search on features of any scale. Restarts, MIRA's steps and PRO's prior assume features of like size."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

import numpy as np

from extractor.arrays import Doubles, Floats
from mert.optimize.base import Outcome, Problem
from mert.optimize.spread import half_ranges

Found = TypeVar("Found", bound=Outcome)
BLOCK_ROWS = 256
MAX_EXPONENT = 100  # of a scaled feature, which so stays far inside the range of a 32-bit float


def in_own_scale(problem: Problem, optimise: Callable[[Problem], Found], keeps_ranges: bool = False) -> Found:
    """Optimises with each feature divided by about its range. Powers of two scale without rounding.

    Unless `keeps_ranges`, random starts then come from -1..1, or from as far as the fixed weights reach, and a constant
    feature's are 0.
    """
    pool, space, dense = problem.pool, problem.space, slice(len(problem.pool.feature_names))
    ranges, sizes = half_ranges(pool), _largest_sizes(pool.features)
    exponents = -np.round(np.log2(np.where(ranges > 0, ranges, 1))).astype(np.int32)
    exponents = np.minimum(exponents, MAX_EXPONENT - np.frexp(sizes)[1])

    def converted(weights: Doubles, sign: int) -> Doubles:
        weights = np.concatenate((np.ldexp(weights[dense], sign * exponents), weights[dense.stop :]))
        return weights / (np.abs(weights[dense]).sum() or 1) if space.free.all() else weights

    starts = [converted(start, -1) for start in problem.starts]
    reach = np.where(ranges > 0, np.abs(starts[0][dense][~space.free]).max(initial=0) or 1, 0.0)
    scaled = replace(pool, features=np.ldexp(pool.features, exponents))
    low, high = np.ldexp([space.low, space.high], -exponents) if keeps_ranges else (-reach, reach)
    found = optimise(replace(problem, pool=scaled, starts=starts, space=replace(space, low=low, high=high)))
    outcome = problem.evaluate(converted(found.weights, 1))
    return replace(found, weights=outcome.weights, totals=outcome.totals, score=outcome.score)


def _largest_sizes(features: Floats) -> Floats:
    """Returns each column's largest absolute value. numpy reduces long rows far faster, so it first takes blocks."""
    whole = len(features) // BLOCK_ROWS * BLOCK_ROWS
    blocks = features[:whole].reshape(-1, BLOCK_ROWS, features.shape[1]) if features.size else features[None]
    extremes = np.vstack((blocks.max(axis=0, initial=0), blocks.min(axis=0, initial=0), features[whole:]))
    sizes: Floats = np.abs(extremes).max(axis=0)
    return sizes

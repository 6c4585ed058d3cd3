"""Prepares a search on features of any scale. Restarts, MIRA's steps and PRO's prior assume features of like size."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from extractor.arrays import Doubles, Floats
from mert.optimize.base import Outcome, Problem
from mert.optimize.spread import half_ranges

AnyOutcome = TypeVar("AnyOutcome", bound=Outcome)
Exponents = NDArray[np.int32]
BLOCK_ROWS = 256  # see `_largest_sizes`
MAX_EXPONENT = 100  # of a scaled feature, which so stays far inside the range of a 32-bit float


def with_rescaled_features(
    problem: Problem, optimise: Callable[[Problem], AnyOutcome], keeps_ranges: bool = False
) -> AnyOutcome:
    """Optimises with each feature divided by about its range. Powers of two scale without rounding.

    Unless `keeps_ranges`, random starts then come from -1..1, or from as far as the fixed weights reach, and a constant
    feature's are 0.
    """
    pool = problem.pool
    space = problem.space
    dense_count = len(pool.feature_names)
    ranges = half_ranges(pool)
    exponents = _scaling_exponents(ranges, pool.features)

    def converted(weights: Doubles, exponents: Exponents) -> Doubles:
        dense = np.ldexp(weights[:dense_count], exponents)
        return space.scaled(np.concatenate((dense, weights[dense_count:])))

    starts = [converted(start, -exponents) for start in problem.starts]
    if keeps_ranges:
        low, high = np.ldexp([space.low, space.high], -exponents)
    else:
        fixed = starts[0][:dense_count][~space.free]
        reach = np.abs(fixed).max(initial=0) or 1
        high = np.where(ranges > 0, reach, 0.0)
        low = -high
    scaled_pool = replace(pool, features=np.ldexp(pool.features, exponents))
    scaled_space = replace(space, low=low, high=high)
    best = optimise(replace(problem, pool=scaled_pool, starts=starts, space=scaled_space))

    outcome = problem.evaluate(converted(best.weights, exponents))
    return replace(best, weights=outcome.weights, totals=outcome.totals, score=outcome.score)


def _scaling_exponents(ranges: Doubles, features: Floats) -> Exponents:
    """Returns, for each feature, the power of two that brings its range nearest to 1 without overflow."""
    wanted = -np.round(np.log2(np.where(ranges > 0, ranges, 1))).astype(np.int32)
    _, largest = np.frexp(_largest_sizes(features))
    exponents: Exponents = np.minimum(wanted, MAX_EXPONENT - largest)
    return exponents


def _largest_sizes(features: Floats) -> Floats:
    """Returns each column's largest absolute value. numpy reduces long rows far faster, so it first takes blocks."""
    whole = len(features) // BLOCK_ROWS * BLOCK_ROWS
    blocks = features[:whole].reshape(-1, BLOCK_ROWS, features.shape[1]) if features.size else features[None]
    extremes = np.vstack((blocks.max(axis=0, initial=0), blocks.min(axis=0, initial=0), features[whole:]))
    sizes: Floats = np.abs(extremes).max(axis=0)
    return sizes

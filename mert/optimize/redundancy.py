"""Takes the weight off a feature that the others explain exactly, such as a total beside its parts."""

from bisect import bisect_left

import numpy as np

from extractor.arrays import Doubles, Mask
from extractor.pool import Pool
from mert.optimize.spread import SAMPLE_ROWS, covariance, rounded

UNEXPLAINED = 1e-7  # the share of a feature's variance that is put down to its printed digits
NEGLIGIBLE_PART = 1e-3  # of a dependence among features
LEAST_ROWS_PER_FEATURE = 10  # fewer rows may depend on each other by chance


def without_redundant(pool: Pool, weights: Doubles, free: Mask) -> Doubles:
    """Returns weights that rank alike, in which each free feature that the other free ones explain has 0."""
    if pool.row_count - pool.sentence_count < LEAST_ROWS_PER_FEATURE * len(free):
        return weights
    variances = covariance(pool.sample(SAMPLE_ROWS))
    deviations = np.sqrt(variances.diagonal())
    weights = weights.copy()
    columns = np.flatnonzero(free & (deviations > 0))
    while len(columns) > 1:
        correlations = variances[np.ix_(columns, columns)] / np.outer(deviations[columns], deviations[columns])
        dependence = _first_dependence(correlations)
        if dependence is None:
            break
        redundant = _redundant_place(dependence)
        unscaled = dependence / deviations[columns]
        direction = rounded(unscaled / unscaled[redundant])
        weights[columns] -= weights[columns[redundant]] * direction
        columns = np.delete(columns, redundant)
    return weights


def _first_dependence(correlations: Doubles) -> Doubles | None:
    """Returns a combination of the fewest leading features that does not vary, or None if there is none."""

    def has_dependence(count: int) -> bool:
        return bool(np.linalg.eigvalsh(correlations[:count, :count])[0] < UNEXPLAINED)

    size = len(correlations)
    if not has_dependence(size):
        return None
    # A further feature never raises the least eigenvalue, so a bisection finds the first count that has one.
    count = bisect_left(range(size), True, lo=2, key=has_dependence)
    combination = np.linalg.eigh(correlations[:count, :count]).eigenvectors[:, 0]
    parts = np.where(np.abs(combination) < NEGLIGIBLE_PART, 0, combination)
    return np.pad(parts, (0, size - count))


def _redundant_place(dependence: Doubles) -> int:
    """Returns the place of the feature that is a sum of several others, or else that of the last one."""
    for sign in (1, -1):
        (places,) = np.nonzero(sign * dependence > 0)
        if len(places) == 1 and np.count_nonzero(dependence) > 2:
            return int(places[0])
    return int(np.flatnonzero(dependence)[-1])

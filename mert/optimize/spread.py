"""How features and scores vary among one sentence's hypotheses. Only that can change which of them wins."""

import numpy as np

from extractor.arrays import Doubles, Offsets
from extractor.pool import Pool
from mert.optimize.ranking import FeatureMatrix

DIGITS = 6  # fewer than linear algebra libraries agree on, so that the processor does not change a result
MAX_EXPONENT = 300  # near that of the largest float
# A table, since the last bit of numpy's `power` and `log10` depends on the processor too
POWERS_OF_TEN = np.array([float(f"1e{exponent}") for exponent in range(-MAX_EXPONENT, MAX_EXPONENT + 1)])
SAMPLE_ROWS = 100_000  # enough to tell how the features vary
RIDGE = 0.1  # of each feature's own variance, so that weights which cancel each other have a price


class WeightNorm:
    """Measures weights by how far they spread the scores of a sentence's hypotheses.

    The squared norm is w'Cw, where C is the features' covariance within sentences plus RIDGE times its diagonal.
    A sparse feature counts as much as if every sentence had it, so that a rare one cannot take a large weight for free.
    """

    def __init__(self, pool: Pool) -> None:
        variances = rounded(covariance(pool))
        self._dense = variances + RIDGE * np.diag(variances.diagonal())
        columns = pool.sparse.entries["column"]
        values = pool.sparse.entries["value"].astype(np.float64)
        counts = np.bincount(columns, minlength=len(pool.sparse.names))
        mean_squares = np.bincount(columns, values**2, len(counts)) / np.maximum(counts, 1)
        self._sparse = mean_squares / 4  # the variance of a feature that half of the hypotheses have

    def __call__(self, weights: Doubles) -> float:
        square = (weights * self.times(weights)).sum()
        return float(np.sqrt(max(square, 0)))

    def times(self, weights: Doubles) -> Doubles:
        """Returns Cw. It uses no BLAS, whose rounding depends on the processor."""
        dense, sparse = np.split(weights, [len(self._dense)])
        return np.concatenate(((self._dense * dense).sum(axis=1), self._sparse * sparse))

    def of_axes(self) -> Doubles:
        """Returns the norm of each weight's unit vector."""
        return np.sqrt(np.concatenate((self._dense.diagonal(), self._sparse)))


def score_spread(pool: Pool, weights: Doubles) -> float:
    """Returns the standard deviation of the weighted sums."""
    return spread_of(FeatureMatrix(pool.features, pool.sparse).scores(weights), pool.offsets)


def spread_of(values: Doubles, offsets: Offsets) -> float:
    """Returns the standard deviation of a value for each row."""
    return float(centred(values[:, None], offsets).std())


def covariance(pool: Pool) -> Doubles:
    """Returns the covariance of the dense features."""
    width = len(pool.feature_names)
    total = np.zeros((width, width))
    for job in pool.jobs():
        offsets = pool.offsets[job.start : job.stop + 1]
        features = pool.features[offsets[0] : offsets[-1]].astype(np.float64)
        rows = centred(features, offsets - offsets[0])
        total += rows.T @ rows
    return total / pool.row_count


def half_ranges(pool: Pool) -> Doubles:
    """Returns, for each feature, half its median range over the sentences in which it varies. No outlier moves that."""
    ranges = _ranges(pool.sample(SAMPLE_ROWS)) / 2
    if not ranges.any(axis=0).all():  # a rare feature may vary only in other sentences
        ranges = _ranges(pool) / 2
    halves = np.zeros(ranges.shape[1])
    for feature, column in enumerate(ranges.T):
        if column.any():
            halves[feature] = np.median(column[column > 0])
    return halves


def rounded(values: Doubles) -> Doubles:
    """Rounds a result of linear algebra to DIGITS significant digits."""
    exponents = np.searchsorted(POWERS_OF_TEN, np.abs(values), side="right") - 1 - MAX_EXPONENT
    decimals = np.minimum(DIGITS - 1 - exponents, MAX_EXPONENT)
    # No float holds 0.1 exactly, so it divides by 10 instead.
    up = POWERS_OF_TEN[MAX_EXPONENT + np.maximum(decimals, 0)]
    down = POWERS_OF_TEN[MAX_EXPONENT + np.maximum(-decimals, 0)]
    nearest: Doubles = np.rint(values * up / down) * down / up
    return nearest


def centred(rows: Doubles, offsets: Offsets) -> Doubles:
    """Returns each row less its sentence's mean."""
    sizes = np.diff(offsets)
    means = np.add.reduceat(rows, offsets[:-1]) / sizes[:, None]
    deviations: Doubles = np.repeat(means, sizes, axis=0)
    return np.subtract(rows, deviations, out=deviations)


def medians(values: Doubles, offsets: Offsets) -> Doubles:
    """Returns each sentence's median."""
    starts = offsets[:-1]
    sizes = np.diff(offsets)
    rising = values[np.lexsort((values, np.repeat(starts, sizes)))]
    middles: Doubles = (rising[starts + (sizes - 1) // 2] + rising[starts + sizes // 2]) / 2
    return middles


def _ranges(pool: Pool) -> Doubles:
    starts = pool.offsets[:-1]
    highest = np.maximum.reduceat(pool.features, starts)
    lowest = np.minimum.reduceat(pool.features, starts)
    ranges: Doubles = highest.astype(np.float64) - lowest
    return ranges

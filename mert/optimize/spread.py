"""How features and scores vary among one sentence's hypotheses. Only that can change which of them wins."""

import numpy as np

from extractor.arrays import Doubles, Offsets
from extractor.pool import Pool
from mert.optimize.ranking import FeatureMatrix

DIGITS = 6  # fewer than linear algebra libraries agree on, so that the processor does not change a result


def score_spread(pool: Pool, weights: Doubles) -> float:
    """The standard deviation of the weighted sums."""
    scores = FeatureMatrix(pool.features, pool.sparse).scores(weights)
    return float(_centred(scores[:, None], pool.offsets).std())


def covariance(pool: Pool) -> Doubles:
    """Of the dense features."""
    total = np.zeros((len(pool.feature_names),) * 2)
    for job in pool.jobs():
        offsets = pool.offsets[job.start : job.stop + 1]
        rows = _centred(pool.features[offsets[0] : offsets[-1]].astype(np.float64), offsets - offsets[0])
        total += rows.T @ rows
    return total / pool.row_count


def half_ranges(pool: Pool) -> Doubles:
    """For each feature, half its median range over the sentences in which it varies. No outlier moves that."""
    starts = pool.offsets[:-1]
    highest, lowest = np.maximum.reduceat(pool.features, starts), np.minimum.reduceat(pool.features, starts)
    ranges = (highest.astype(np.float64) - lowest) / 2
    return np.array([np.median(column[column > 0]) if column.any() else 0 for column in ranges.T])


def rounded(values: Doubles) -> Doubles:
    """For a result of linear algebra."""
    return np.array([float(f"{value:.{DIGITS}g}") for value in values.ravel().tolist()]).reshape(values.shape)


def _centred(rows: Doubles, offsets: Offsets) -> Doubles:
    """Each row less its sentence's mean."""
    sizes = np.diff(offsets)
    centred: Doubles = rows - np.repeat(np.add.reduceat(rows, offsets[:-1]) / sizes[:, None], sizes, axis=0)
    return centred

"""Each sentence draws a hypothesis with a probability in proportion to exp(its weighted sum of dense features)."""

from libc.math cimport exp
from libc.stdint cimport int64_t

from mert.optimize.ranking cimport find_extremes, score_rows

import numpy as np

cdef double FAR_BELOW = 12  # a hypothesis that scores this far under the top is never drawn


cdef class SoftChoice:
    """For one thread at a time."""

    cdef const float[:, ::1] features, statistics
    cdef const int64_t[::1] offsets
    cdef double[::1] chances, gains

    def __init__(self, pool):
        self.features, self.statistics, self.offsets = pool.features, pool.statistics, pool.offsets
        self.chances, self.gains = np.empty(pool.row_count), np.empty(pool.row_count)

    def expected_totals(self, const double[::1] weights):
        """The expected sum of the statistics."""
        if weights.shape[0] != self.features.shape[1]:
            raise ValueError(f"expected {self.features.shape[1]} weights")
        result = np.zeros(self.statistics.shape[1])
        cdef double[::1] totals = result
        cdef double* chances = &self.chances[0]
        cdef Py_ssize_t sentence, first, end, row
        cdef double lowest, top, mass
        with nogil:
            score_rows(&self.features[0, 0], self.features.shape[0], weights.shape[0], &weights[0], chances)
            for sentence in range(self.offsets.shape[0] - 1):
                first, end, mass = self.offsets[sentence], self.offsets[sentence + 1], 0
                find_extremes(chances + first, end - first, &lowest, &top)
                for row in range(first, end):
                    chances[row] = exp(chances[row] - top) if top - chances[row] < FAR_BELOW else 0
                    mass += chances[row]
                for row in range(first, end):
                    chances[row] /= mass
                    add_scaled(&totals[0], &self.statistics[row, 0], totals.shape[0], chances[row])
        return result

    def gradient(self, const double[::1] slopes):
        """Of `slopes` times the expected totals, at the last weights: the covariance of that gain and the features."""
        if slopes.shape[0] != self.statistics.shape[1]:
            raise ValueError(f"expected {self.statistics.shape[1]} slopes")
        result = np.zeros(self.features.shape[1])
        cdef double[::1] gradient = result
        cdef double* gains = &self.gains[0]
        cdef Py_ssize_t sentence, row
        cdef double mean
        with nogil:
            score_rows(&self.statistics[0, 0], self.statistics.shape[0], slopes.shape[0], &slopes[0], gains)
            for sentence in range(self.offsets.shape[0] - 1):
                mean = 0
                for row in range(self.offsets[sentence], self.offsets[sentence + 1]):
                    mean += self.chances[row] * gains[row]
                for row in range(self.offsets[sentence], self.offsets[sentence + 1]):
                    add_scaled(
                        &gradient[0], &self.features[row, 0], gradient.shape[0], self.chances[row] * (gains[row] - mean)
                    )
        return result


cdef inline void add_scaled(double* sums, const float* values, Py_ssize_t count, double factor) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count if factor else 0):
        sums[i] += factor * values[i]

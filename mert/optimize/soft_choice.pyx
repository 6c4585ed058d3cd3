"""Each sentence draws a hypothesis with a probability in proportion to exp(its weighted sum of features)."""

cimport cython
from libc.math cimport exp
from libc.stdint cimport int64_t

from extractor.native.sparse_entry cimport SparseEntry
from mert.optimize.ranking cimport FeatureMatrix, find_extremes, score_rows

import numpy as np

cdef double FAR_BELOW = 12  # a hypothesis that scores this far under the top is never drawn


@cython.final
cdef class SoftChoice:
    """Computes the expected statistics of a pool, and their gradient. Each thread needs its own."""

    cdef FeatureMatrix features
    cdef const float[:, ::1] statistics
    cdef const int64_t[::1] offsets
    cdef double[::1] chances, gains

    def __init__(self, pool):
        self.features = FeatureMatrix(pool.features, pool.sparse)
        self.statistics = pool.statistics
        self.offsets = pool.offsets
        self.chances = np.empty(pool.row_count)
        self.gains = np.empty(pool.row_count)

    def expected_totals(self, weights):
        """Returns the expected sum of the statistics."""
        cdef const double[::1] padded = self.features.padded(weights)
        result = np.zeros(self.statistics.shape[1])
        cdef double[::1] totals = result
        cdef double* chances = &self.chances[0]
        cdef Py_ssize_t sentence, first, end, row
        cdef double lowest, top, mass
        with nogil:
            self.features.score(0, self.chances.shape[0], &padded[0], chances)
            for sentence in range(self.offsets.shape[0] - 1):
                first, end = self.offsets[sentence], self.offsets[sentence + 1]
                find_extremes(chances + first, end - first, &lowest, &top)
                mass = 0
                for row in range(first, end):
                    chances[row] = exp(chances[row] - top) if top - chances[row] < FAR_BELOW else 0
                    mass += chances[row]
                for row in range(first, end):
                    chances[row] /= mass
                    add_scaled(&totals[0], &self.statistics[row, 0], totals.shape[0], chances[row])
        return result

    def gradient(self, const double[::1] slopes):
        """Returns the gradient of `slopes` times the expected totals, at the weights that were given last.

        It is the covariance of that gain and the features.
        """
        if slopes.shape[0] != self.statistics.shape[1]:
            raise ValueError(f"expected {self.statistics.shape[1]} slopes")
        result = np.zeros(self.features.column_count)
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
                    self.add_row(&gradient[0], row, self.chances[row] * (gains[row] - mean))
        return result

    @cython.boundscheck(False)  # an array without columns has an address but no item
    cdef inline void add_row(self, double* sums, Py_ssize_t row, double factor) noexcept nogil:
        cdef Py_ssize_t at, dense_count = self.features.dense_count
        cdef SparseEntry entry
        add_scaled(sums, &self.features.dense[row, 0], dense_count, factor)
        for at in range(self.features.sparse_offsets[row], self.features.sparse_offsets[row + 1]):
            entry = self.features.sparse_entries[at]
            sums[dense_count + entry.column] += factor * entry.value


cdef inline void add_scaled(double* sums, const float* values, Py_ssize_t count, double factor) noexcept nogil:
    cdef Py_ssize_t i
    if factor:
        for i in range(count):
            sums[i] += factor * values[i]

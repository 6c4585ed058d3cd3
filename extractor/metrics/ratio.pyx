"""The compiled formula for metrics whose statistics come from Python."""

from extractor.metrics.base cimport Metric

import numpy as np


cdef class Ratio(Metric):
    """The sum of the first column over the sum of the second. With 1 in the second, that is a mean."""

    def __init__(self, style=None):
        self.width, self.style = 2, style

    cdef double value(self, const double* totals) noexcept nogil:
        return totals[0] / totals[1] if totals[1] > 0 else 0

    cdef double length(self, const double* totals) noexcept nogil:
        return totals[1]

    cdef bint is_possible(self, const float* statistics) noexcept nogil:
        return statistics[1] >= 0

    @staticmethod
    def rows_for_mean(scores):
        return np.column_stack((scores, np.ones(len(scores)))).astype(np.float32)

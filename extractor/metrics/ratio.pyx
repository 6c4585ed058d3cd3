"""The compiled formula for metrics whose statistics come from Python."""

from extractor.metrics.base cimport Metric

import numpy as np


cdef class Ratio(Metric):
    """Maximises a sum of numerators over a sum of denominators.

    A row holds a numerator for each of the class' `parts`, and then a denominator, which is 1 for a mean. The value is
    that of the part that is named, or else the mean of all parts.
    """

    cdef Py_ssize_t first_part, end_part

    def __init__(self, style=None, part=""):
        self.width = len(self.parts) + 1
        self.style = style
        self.first_part = self.parts.index(part) if part else 0
        self.end_part = self.first_part + 1 if part else len(self.parts)

    cdef double value(self, const double* totals) noexcept nogil:
        cdef double total = 0
        cdef double denominator = totals[self.width - 1]
        cdef double numerator
        for numerator in totals[self.first_part:self.end_part]:
            total += numerator
        return total / (denominator * (self.end_part - self.first_part)) if denominator > 0 else 0

    cdef double length(self, const double* totals) noexcept nogil:
        return totals[self.width - 1]

    cdef bint is_possible(self, const float* statistics) noexcept nogil:
        return statistics[self.width - 1] >= 0

    def part_scores(self, statistics):
        numerators, denominators = np.hsplit(statistics.astype(float), [self.width - 1])
        return np.divide(numerators, denominators, out=np.zeros_like(numerators), where=denominators > 0)

    @staticmethod
    def rows_for_mean(scores):
        """Returns the rows whose value is the mean of these scores."""
        return np.column_stack((scores, np.ones(len(scores)))).astype(np.float32)

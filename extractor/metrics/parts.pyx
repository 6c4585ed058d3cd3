"""The compiled formula for a metric of several named parts, to each of which `multimert learn` gives a weight."""

from extractor.metrics.base cimport Metric


cdef class Parts(Metric):
    """A row holds each of the class' `parts` and then 1. By itself, the metric is their plain mean."""

    def __init__(self, style=None):
        self.width, self.style = len(self.parts) + 1, style

    cdef double value(self, const double* totals) noexcept nogil:
        cdef double total = 0, count = self.length(totals)
        cdef Py_ssize_t part
        for part in range(self.width - 1):
            total += totals[part]
        return total / (count * (self.width - 1)) if count > 0 else 0

    cdef double length(self, const double* totals) noexcept nogil:
        return totals[self.width - 1]

    cdef bint is_possible(self, const float* statistics) noexcept nogil:
        return statistics[self.width - 1] >= 0

    def part_scores(self, statistics):
        return statistics[:, :self.width - 1].astype(float)

"""One metric under a bound on another, which is itself a metric."""

from extractor.metrics.base cimport Metric

cdef double FORBIDDEN = -1e9


cdef class Bounded(Metric):
    """Takes the goal's value where the guard's is at least `floor`.

    Elsewhere the value is hugely negative, but rises as the guard nears the floor, which leads a search back to it. A
    row holds the goal's statistics, and then the guard's.
    """

    cdef Metric goal, guard
    cdef double floor

    def __init__(self, Metric goal not None, Metric guard not None, double floor):
        self.goal = goal
        self.guard = guard
        self.floor = floor
        self.width = goal.width + guard.width

    cdef double value(self, const double* totals) noexcept nogil:
        cdef double shortfall = self.floor - self.guard.value(totals + self.goal.width)
        return self.goal.value(totals) if shortfall <= 0 else FORBIDDEN - shortfall

"""A weighted mean of metrics, which is itself a metric."""

from cpython.object cimport PyObject
from libc.math cimport INFINITY, fabs

from extractor.native.buffer cimport Buffer
from extractor.metrics.base cimport Metric

import numpy as np

from extractor.errors import InputError
from extractor.limits import MAX_STATISTIC


cdef struct WeightedMember:
    PyObject* metric  # kept alive by `members`
    Py_ssize_t first_column
    double share
    double largest_statistic


cdef class Merge(Metric):
    """Maximises sum(weight x value) / sum(|weight|), over a row that holds the members' rows side by side."""

    cdef readonly tuple members
    cdef tuple labels
    cdef Buffer term_memory
    cdef WeightedMember* terms
    cdef Py_ssize_t member_count

    def __init__(self, members, weights, labels=()):
        """With `labels`, the advice in a member's refusal names that member."""
        self.members = tuple(members)
        self.labels = tuple(labels)
        self.term_memory = Buffer()
        self.member_count = len(self.members)
        self.terms = <WeightedMember*>self.term_memory.reserve(self.member_count * sizeof(WeightedMember))
        total = sum(abs(weight) for weight in weights)
        cdef Metric member
        for position, (member, weight) in enumerate(zip(self.members, weights, strict=True)):
            largest = MAX_STATISTIC if member.compares_text else INFINITY
            self.terms[position] = WeightedMember(<PyObject*>member, self.width, weight / total, largest)
            self.width += member.width

    cdef double value(self, const double* totals) noexcept nogil:
        cdef double mean = 0
        cdef WeightedMember term
        for term in self.terms[:self.member_count]:
            mean += term.share * (<Metric>term.metric).value(totals + term.first_column)
        return mean

    cdef double sentence_value(self, const double* statistics, bint smooth_length) noexcept nogil:
        cdef double mean = 0
        cdef WeightedMember term
        for term in self.terms[:self.member_count]:
            mean += term.share * (<Metric>term.metric).sentence_value(statistics + term.first_column, smooth_length)
        return mean

    cdef double upper_bound(self, const double* low, const double* high) noexcept nogil:
        cdef Py_ssize_t first
        cdef double mean = 0
        cdef WeightedMember term
        for term in self.terms[:self.member_count]:
            if term.share < 0:
                return INFINITY
            if term.share > 0:
                first = term.first_column
                mean += term.share * (<Metric>term.metric).upper_bound(low + first, high + first)
        return mean

    cdef double length(self, const double* totals) noexcept nogil:
        cdef double longest = 0
        cdef WeightedMember term
        for term in self.terms[:self.member_count]:
            longest = max(longest, (<Metric>term.metric).length(totals + term.first_column))
        return longest

    cdef bint is_possible(self, const float* statistics) noexcept nogil:
        cdef Py_ssize_t column
        cdef WeightedMember term
        for term in self.terms[:self.member_count]:
            if not (<Metric>term.metric).is_possible(statistics + term.first_column):
                return False
            for column in range(term.first_column, term.first_column + (<Metric>term.metric).width):
                if fabs(statistics[column]) > term.largest_statistic:
                    return False
        return True

    def prepare(self, references):
        prepared = []
        for position, member in enumerate(self.members):
            try:
                prepared.append(member.prepare(references))
            except InputError as error:
                raise error.about(self.labels[position]) if self.labels else error from None
        return lambda hypotheses: np.hstack([statistics(hypotheses) for statistics in prepared])

    def styles(self):
        return tuple(dict.fromkeys([style for member in self.members for style in member.styles()]))

    def fields(self):
        return tuple(dict.fromkeys([field for member in self.members for field in member.fields()]))

    def files(self):
        return tuple(dict.fromkeys([path for member in self.members for path in member.files()]))

    def part_scores(self, statistics):
        """Returns all members' part scores, side by side."""
        columns = map(self.columns_of, range(self.member_count))
        members = zip(self.members, columns)
        return np.hstack([member.part_scores(statistics[:, of_member]) for member, of_member in members])

    def columns_of(self, Py_ssize_t position):
        """Returns the columns that hold the statistics of the member at this position."""
        width = self.members[position].width
        return range(self.terms[position].first_column, self.terms[position].first_column + width)

    def member_scores(self, totals):
        """Returns each member's value of these summed statistics."""
        return [member.score(totals[self.columns_of(position)]) for position, member in enumerate(self.members)]

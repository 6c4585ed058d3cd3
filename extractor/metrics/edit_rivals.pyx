"""Expected WER or CER among a sentence's candidates. A pair has one distance, whichever of the two is the reference."""

cimport cython

from extractor.metrics.edit.edit_rate cimport BitVectorKernel
from extractor.metrics.rivals cimport RivalKernel
from extractor.text.words cimport Segment, drop_shared_ends


@cython.final
cdef class EditRivals(RivalKernel):
    """Computes each pair's Levenshtein distance once, and only on the stretch in which the two differ."""

    cdef int add_expected(self, const double* shares, Py_ssize_t columns, double* expected) except -1 nogil:
        cdef Py_ssize_t first, second, edits
        for first in range(self.count):
            self.add_score(0, first, shares + first * columns, columns, expected + first * columns)
            for second in range(first + 1, self.count):
                edits = self.distance(self.candidates[first], self.candidates[second])
                self.add_score(edits, second, shares + second * columns, columns, expected + first * columns)
                self.add_score(edits, first, shares + first * columns, columns, expected + second * columns)
        return 0

    cdef Py_ssize_t distance(self, Segment first, Segment second) except -1 nogil:
        drop_shared_ends(&first, &second)
        # The kernel takes a step for each 64 units of the first and each unit of the second.
        if (first.length // 64 + 1) * second.length > (second.length // 64 + 1) * first.length:
            first, second = second, first
        (<BitVectorKernel>self.kernel).set_hypothesis(first, self.largest_word)
        return (<BitVectorKernel>self.kernel).edits(first.length, second)

    cdef inline void add_score(self, Py_ssize_t edits, Py_ssize_t rival, const double* shares, Py_ssize_t columns,
                               double* expected) noexcept nogil:
        """Adds the score of so many edits against the rival, by each of its shares, to a candidate's `expected`."""
        cdef double[2] statistics = [edits, self.candidates[rival].length]
        cdef double value = self.metric.sentence_value(statistics, False)
        cdef Py_ssize_t column
        for column in range(columns):
            expected[column] += shares[column] * value

"""Which hypothesis the weights pick: the highest weighted sum, and of equals the earliest."""

cimport cython
from libc.stdint cimport INT32_MAX

from extractor.native.buffer cimport Buffer

import numpy as np


cdef class FeatureMatrix:
    """Holds a pool's features as one matrix: the dense columns, then the sparse ones. Threads may share it."""

    def __init__(self, dense, sparse):
        self.dense = dense
        self.sparse_offsets = sparse.offsets
        self.sparse_entries = sparse.entries
        self.dense_count = dense.shape[1]
        self.column_count = dense.shape[1] + len(sparse.names)
        self.max_deltas = self.dense_count + (2 * np.diff(sparse.offsets).max() if sparse.names else 0)

    def scores(self, weights):
        """Returns each row's weighted sum. Weights that end after the dense columns leave the sparse ones at 0."""
        cdef const double[::1] padded = self.padded(weights)
        scores = np.empty(self.dense.shape[0] + 1)
        cdef double[::1] out = scores
        with nogil:
            self.score(0, self.dense.shape[0], &padded[0], &out[0])
        return scores[:self.dense.shape[0]]

    def best_rows(self, const int64_t[::1] offsets, weights):
        """Returns each sentence's winning row, in one pass over the features."""
        cdef const double[::1] padded = self.padded(weights)
        cdef Py_ssize_t sentence, first, rows
        winners = np.empty(offsets.shape[0] - 1, np.int64)
        cdef int64_t[::1] winner_of = winners
        cdef Buffer scratch = Buffer()
        cdef double* scores
        cdef Winner winner
        with nogil:
            for sentence in range(winner_of.shape[0]):
                first = offsets[sentence]
                rows = offsets[sentence + 1] - offsets[sentence]
                scores = <double*>scratch.reserve(rows * sizeof(double))
                self.score(first, rows, &padded[0], scores)
                winner = find_winner(scores, rows, self.row(first), self.dense_count, &padded[0])
                winner_of[sentence] = first + winner.row
        return winners

    def among_best(self, const int64_t[::1] offsets, weights, Py_ssize_t count):
        """Returns a mask of each sentence's `count` best rows; of equals the earliest."""
        cdef const double[::1] scores = self.scores(weights)
        mask = np.zeros(scores.shape[0], np.uint8)
        cdef unsigned char[::1] is_among = mask
        cdef int64_t[::1] best = np.empty(count + 1, np.int64)  # the best first
        cdef Py_ssize_t sentence, row, at, kept
        with nogil:
            for sentence in range(offsets.shape[0] - 1):
                kept = 0
                for row in range(offsets[sentence], offsets[sentence + 1]):
                    at = kept
                    while at and scores[best[at - 1]] < scores[row]:
                        best[at] = best[at - 1]
                        at -= 1
                    best[at] = row
                    kept = min(kept + 1, count)
                for at in range(kept):
                    is_among[best[at]] = True
        return mask.view(bool)

    def padded(self, weights):
        """Returns the weights for all columns: those of the sparse ones are 0 if they are not given."""
        if len(weights) not in (self.dense_count, self.column_count):
            raise ValueError(f"expected {self.dense_count} or {self.column_count} weights")
        return np.concatenate((weights, np.zeros(self.column_count - len(weights))))

    @cython.boundscheck(False)  # an array without columns has an address but no item
    cdef const float* row(self, Py_ssize_t number) noexcept nogil:
        return &self.dense[number, 0]

    cdef void score(self, Py_ssize_t first, Py_ssize_t rows, const double* weights, double* scores) noexcept nogil:
        cdef Py_ssize_t row, i
        score_rows(self.row(first), rows, self.dense_count, weights, scores)
        if not self.sparse_entries.shape[0]:
            return
        for row in range(rows):
            for i in range(self.sparse_offsets[first + row], self.sparse_offsets[first + row + 1]):
                scores[row] += weights[self.dense_count + self.sparse_entries[i].column] * self.sparse_entries[i].value

    cdef Py_ssize_t subtract(self, Py_ssize_t left, Py_ssize_t right, FeatureDelta* deltas) noexcept nogil:
        """Writes `left - right` for each column in which the two rows differ, and returns the number of those.

        `deltas` needs room for `max_deltas`.
        """
        cdef Py_ssize_t column, count = 0
        cdef double difference
        for column in range(self.dense_count):
            difference = <double>self.dense[left, column] - self.dense[right, column]
            deltas[count] = FeatureDelta(column, difference)
            count += difference != 0
        cdef Py_ssize_t i = self.sparse_offsets[left]
        cdef Py_ssize_t left_end = self.sparse_offsets[left + 1]
        cdef Py_ssize_t j = self.sparse_offsets[right]
        cdef Py_ssize_t right_end = self.sparse_offsets[right + 1]
        while i < left_end or j < right_end:
            column = min(self.sparse_entries[i].column if i < left_end else INT32_MAX,
                         self.sparse_entries[j].column if j < right_end else INT32_MAX)
            difference = 0
            if i < left_end and self.sparse_entries[i].column == column:
                difference += self.sparse_entries[i].value
                i += 1
            if j < right_end and self.sparse_entries[j].column == column:
                difference -= self.sparse_entries[j].value
                j += 1
            deltas[count] = FeatureDelta(self.dense_count + column, difference)
            count += difference != 0
        return count

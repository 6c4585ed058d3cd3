"""Counts the lines that hold each word, and sums the values of each line's words."""

cimport cython
from libc.stdint cimport int32_t, int64_t

import numpy as np

from extractor.text.lines import number_words


@cython.final
cdef class NumberedLines:
    """Holds some lines, whose distinct words are numbered by their places in `words`."""

    cdef readonly list words
    cdef const int32_t[::1] numbers  # of each line's words, end to end
    cdef const int64_t[::1] offsets

    def __init__(self, bytes text):
        self.numbers, self.offsets, self.words = number_words(text)

    def occurrences(self, Py_ssize_t candidate_count):
        """Returns three arrays with an item for each occurrence: a word's first in a line, its second, and so on.

        They hold its word, the number of the first `candidate_count` lines that have it, and that of the others.
        """
        cdef Py_ssize_t line, at, word, occurrence, count = len(self.words)
        cdef int32_t[::1] word_of = np.arange(count + self.numbers.shape[0], dtype=np.int32)
        cdef int32_t[::1] following = np.zeros(word_of.shape[0], np.int32)  # the word's next occurrence, or 0
        cdef int32_t[:, ::1] holders = np.zeros((word_of.shape[0], 2), np.int32)
        cdef int32_t[::1] latest = np.empty(count, np.int32)  # each word's latest occurrence
        cdef int64_t[::1] latest_line = np.full(count, -1, np.int64)
        with nogil:
            for line in range(self.offsets.shape[0] - 1):
                for at in range(self.offsets[line], self.offsets[line + 1]):
                    word = occurrence = self.numbers[at]
                    if latest_line[word] == line:
                        if not following[latest[word]]:
                            following[latest[word]] = count
                            word_of[count] = word
                            count += 1
                        occurrence = following[latest[word]]
                    latest[word] = occurrence
                    latest_line[word] = line
                    holders[occurrence, <int>(line >= candidate_count)] += 1
        counts = np.asarray(holders)[:count]
        return np.asarray(word_of)[:count], counts[:, 0], counts[:, 1]

    def sums(self, const double[:, ::1] values):
        """Returns, for each line, the sum of its words' rows of `values`."""
        if values.shape[0] != len(self.words):
            raise ValueError(f"expected {len(self.words)} rows of values")
        result = np.zeros((self.offsets.shape[0] - 1, values.shape[1]))
        cdef double[:, ::1] sums = result
        cdef Py_ssize_t line, at, column
        with nogil:
            for line in range(sums.shape[0]):
                for at in range(self.offsets[line], self.offsets[line + 1]):
                    for column in range(values.shape[1]):
                        sums[line, column] += values[self.numbers[at], column]
        return result

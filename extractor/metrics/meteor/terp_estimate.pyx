"""A quick and close lower bound on TERp's edit distance after a shift, so that few shifts need the exact one.

Three things make it quick:

- It counts what an alignment *saves* over deleting and inserting every word. Those two edits are then free, and a cell
  is just the largest of its neighbours.
- Savings are integers, rounded up. The exact distance is in doubles, whose rounding decides the original's ties.
- A shift changes only the rows of the words that it moves. The rows before them are in a forward table, and those after
  them in a backward table, which both serve all shifts of a round.
"""

cimport cython
from libc.math cimport INFINITY
from libc.string cimport memset

from extractor.native.compiler cimport lowest_bit

cdef double UNIT = 1.0 / (1 << 19)  # so that 500 words' savings fit 31 bits


@cython.final
cdef class ShiftEstimator:
    """Call `set_pair`, then `set_words` for each round, and then `least_cost` for each shift."""

    def __init__(self):
        self.memory = Buffer()

    cdef int set_pair(self, const uint8_t* matches, Py_ssize_t length, Py_ssize_t reference_length) except -1 nogil:
        """`matches` tells, for each word of the hypothesis and each of the reference, whether they pair for free."""
        cdef Py_ssize_t i, cells = (length + 1) * (reference_length + 1)
        cdef int32_t of_match = saving_of(1, 1, 0), of_substitution = saving_of(1, 1, SUBSTITUTION)
        self.length, self.columns = length, reference_length + 1
        self.word_savings = <int32_t*>self.memory.reserve(4 * cells * sizeof(int32_t))
        self.forward = self.word_savings + cells
        self.backward, self.trial = self.forward + cells, self.forward + 2 * cells
        for i in range(length * reference_length):
            self.word_savings[i] = of_match if matches[i] else of_substitution
        memset(self.forward, 0, self.columns * sizeof(int32_t))
        return 0

    cdef void set_words(self, Arrangement words, const Link* links) noexcept nogil:
        """Fills the backward table, whose cells hold the most that the words from there on save; and the forward."""
        cdef Py_ssize_t start, j, size, columns = self.columns
        cdef uint32_t sizes
        cdef const Link* link
        cdef const int32_t* savings
        cdef int32_t* row
        cdef int32_t best
        memset(self.backward, 0, (self.length + 1) * columns * sizeof(int32_t))
        for start in range(self.length - 1, -1, -1):
            row, sizes = self.backward + start * columns, words.phrases[start].sizes
            while sizes:
                size, sizes = lowest_bit(sizes), sizes & sizes - 1
                link = links + words.phrases[start].first_link[size]
                while link.length:
                    if link.cost < INFINITY:
                        best = saving_of(size, link.length, link.cost) + row[size * columns + link.start + link.length]
                        row[link.start] = max(row[link.start], best)
                    link += 1
            savings, best = self.word_savings + words.order[start] * (columns - 1), 0
            for j in range(columns - 2, -1, -1):
                row[j] = best = max(max(row[j], row[columns + j], row[columns + j + 1] + savings[j]), best)
        self.fill(self.forward, words, links, 0, self.length)

    cdef double least_cost(self, Arrangement shifted, const Link* links, Rotation shift) noexcept nogil:
        cdef int32_t saving = self.fill(self.trial, shifted, links, shift.first, shift.last)
        return self.length * INSERTION + (self.columns - 1) * DELETION - (saving + 1) * UNIT

    cdef int32_t fill(self, int32_t* rows, Arrangement words, const Link* links, Py_ssize_t first,
                      Py_ssize_t last) noexcept nogil:
        """Writes the forward rows of the words first:last, and returns the most that all words save."""
        cdef Py_ssize_t start, j, size, cell, columns = self.columns
        cdef uint32_t sizes
        cdef const Link* link
        cdef const int32_t* savings
        cdef const int32_t* above
        cdef int32_t* row = rows + last * columns
        cdef int32_t saving, best, most = 0
        memset(rows + (first + 1) * columns, 0, (last - first) * columns * sizeof(int32_t))
        for start in range(max(first + 1 - LONGEST_PHRASE, 0), last):
            above = (rows if start > first else self.forward) + start * columns
            sizes = words.phrases[start].sizes & <uint32_t>-2 << max(first - start, 0)  # those that end after `first`
            while sizes:
                size, sizes = lowest_bit(sizes), sizes & sizes - 1
                link = links + words.phrases[start].first_link[size]
                while link.length:
                    if link.cost < INFINITY:
                        saving = above[link.start] + saving_of(size, link.length, link.cost)
                        cell = (start + size) * columns + link.start + link.length
                        if start + size <= last:
                            rows[cell] = max(rows[cell], saving)
                        else:
                            most = max(most, saving + self.backward[cell])
                    link += 1
            if start >= first:
                row, best = rows + (start + 1) * columns, 0
                savings = self.word_savings + words.order[start] * (columns - 1)
                for j in range(columns - 1):
                    row[j + 1] = best = max(max(row[j + 1], above[j + 1], above[j] + savings[j]), best)
        for j in range(columns):
            most = max(most, row[j] + self.backward[last * columns + j])
        return most


cdef inline int32_t saving_of(Py_ssize_t words, Py_ssize_t reference_words, double cost) noexcept nogil:
    """Of an edit that takes this many words of each side."""
    return <int32_t>(max(words * INSERTION + reference_words * DELETION - cost, 0) / UNIT) + 1

"""A quick and close lower bound on TERp's edit distance after a shift, so that few shifts need the exact one.

- It counts what an alignment *saves* over deleting and inserting every word. Those two edits are then free, and a row
  is a running maximum, which takes a few vector instructions for eight cells.
- Savings are integers, rounded up. The exact distance is in doubles, whose rounding decides the original's ties.
- A shift changes only the rows of the words that it moves. The rows before them are in a forward table, and those after
  them in a backward table, which both serve all shifts of a round.
"""

cimport cython
from libc.math cimport INFINITY
from libc.string cimport memset

from extractor.native.compiler cimport lowest_bit
from extractor.native.vectors cimport FLOAT_LANES, in_all_ints, int_of, ints_t, larger_ints, lanes_from, partners_of

cdef extern from * nogil:
    "CPU_DISPATCH(fill_forward) CPU_DISPATCH(fill_backward)"
    int run_fill_forward(void* rows)
    int run_fill_backward(void* rows)

cdef enum:
    UNITS = 1 << 19  # in a cost of 1, so that 500 words' savings fit 31 bits


cdef struct Rows:
    # The rows of the words first:last, to be written to `cells`.
    void* estimator
    int32_t* cells
    Arrangement words
    const Link* links
    Py_ssize_t first, last


@cython.final
cdef class ShiftEstimator:
    """Bounds shifts' costs. Call `set_pair`, then `set_words` for each round, then `least_cost` for each shift."""

    def __init__(self):
        self.memory = Buffer()

    cdef int set_pair(self, const uint8_t* matches, Py_ssize_t length, Py_ssize_t reference_length,
                      Py_ssize_t longest_phrase) except -1 nogil:
        """Lays out the tables. `matches` tells for each pair of words whether they pair for free."""
        self.length = length
        self.reference_length = reference_length
        self.longest_phrase = longest_phrase
        self.columns = (reference_length // FLOAT_LANES + 2) * FLOAT_LANES
        cdef Py_ssize_t _, j, cells = (length + 2) * self.columns
        cdef int32_t of_match = saving_of(1, 1, 0)
        cdef int32_t of_substitution = saving_of(1, 1, SUBSTITUTION)
        self.word_savings = <int32_t*>self.memory.reserve(4 * cells * sizeof(int32_t))
        self.forward = self.word_savings + cells
        self.backward = self.forward + cells
        self.trial = self.forward + 2 * cells
        cdef int32_t* savings = <int32_t*>memset(self.word_savings, 0, cells * sizeof(int32_t))
        memset(self.forward, 0, self.columns * sizeof(int32_t))
        memset(self.backward + length * self.columns, 0, self.columns * sizeof(int32_t))
        for _ in range(length):
            for j in range(reference_length):
                savings[j] = of_match if matches[j] else of_substitution
            savings = savings + self.columns
            matches = matches + reference_length
        return 0

    cdef double margin(self) noexcept nogil:
        """Returns by how much `least_cost` may be too low: a unit for each edit."""
        return (self.length + 3.0) / UNITS

    cdef void set_words(self, Arrangement words, const Link* links) noexcept nogil:
        cdef Rows rows = Rows(<void*>self, self.backward, words, links, 0, self.length)
        run_fill_backward(&rows)
        rows.cells = self.forward
        run_fill_forward(&rows)

    cdef double least_cost(self, Arrangement shifted, const Link* links, Rotation shift) noexcept nogil:
        cdef Rows rows = Rows(<void*>self, self.trial, shifted, links, shift.first, shift.last)
        return self.length * INSERTION + self.reference_length * DELETION - (run_fill_forward(&rows) + 1.0) / UNITS


cdef int fill_forward "fill_forward"(void* rows) noexcept nogil:
    return forward_rows(<ShiftEstimator>(<Rows*>rows).estimator, (<Rows*>rows)[0])


cdef int fill_backward "fill_backward"(void* rows) noexcept nogil:
    return backward_rows(<ShiftEstimator>(<Rows*>rows).estimator, (<Rows*>rows)[0])


cdef inline int32_t forward_rows(ShiftEstimator tables, Rows rows) noexcept nogil:
    """Gives each cell the most that the words before it save, and returns the most that all words save."""
    cdef Py_ssize_t columns = tables.columns
    cdef Py_ssize_t vectors = columns // FLOAT_LANES - 1
    cdef Py_ssize_t start, at, size, cell
    cdef uint32_t sizes
    cdef const Link* link
    cdef const int32_t* savings
    cdef const int32_t* above
    cdef int32_t* row = rows.cells + rows.last * columns
    cdef int32_t saving, most = 0
    cdef ints_t best, before
    memset(rows.cells + (rows.first + 1) * columns, 0, (rows.last - rows.first) * columns * sizeof(int32_t))
    for start in range(max(rows.first + 1 - tables.longest_phrase, 0), rows.last):
        above = (rows.cells if start > rows.first else tables.forward) + start * columns
        sizes = rows.words.phrases[start].sizes & <uint32_t>-2 << max(rows.first - start, 0)  # which end after `first`
        while sizes:
            size = lowest_bit(sizes)
            sizes = sizes & (sizes - 1)
            link = rows.links + rows.words.phrases[start].first_link[size]
            while link.length:
                if link.cost < INFINITY:
                    saving = above[link.start] + saving_of(size, link.length, link.cost)
                    cell = (start + size) * columns + link.start + link.length
                    if start + size <= rows.last:
                        rows.cells[cell] = max(rows.cells[cell], saving)
                    else:
                        most = max(most, saving + tables.backward[cell])
                link += 1
        if start >= rows.first:
            row = rows.cells + (start + 1) * columns
            savings = tables.word_savings + rows.words.order[start] * columns
            before = in_all_ints(0)
            for at in range(vectors):
                best = larger_ints((<ints_t*>(row + 1))[at], (<ints_t*>(above + 1))[at])
                best = larger_ints(best, (<ints_t*>above)[at] + (<ints_t*>savings)[at])
                take_running_maximum(&best)
                (<ints_t*>(row + 1))[at] = best = larger_ints(best, before)
                before = lanes_from(best, 7, 7, 7, 7, 7, 7, 7, 7)
    best = in_all_ints(most)
    for at in range(vectors):
        best = larger_ints(best, (<ints_t*>row)[at] + (<ints_t*>(tables.backward + rows.last * columns))[at])
    take_running_maximum(&best)
    return int_of(best, FLOAT_LANES - 1)


cdef inline int backward_rows(ShiftEstimator tables, Rows rows) noexcept nogil:
    """Gives each cell the most that the words from there on save."""
    cdef Py_ssize_t start, at, size, columns = tables.columns
    cdef uint32_t sizes
    cdef const Link* link
    cdef const int32_t* savings
    cdef int32_t* row
    cdef int32_t saving
    cdef ints_t best, after
    memset(rows.cells, 0, rows.last * columns * sizeof(int32_t))
    for start in range(rows.last - 1, -1, -1):
        row = rows.cells + start * columns
        sizes = rows.words.phrases[start].sizes
        while sizes:
            size = lowest_bit(sizes)
            sizes = sizes & (sizes - 1)
            link = rows.links + rows.words.phrases[start].first_link[size]
            while link.length:
                if link.cost < INFINITY:
                    saving = saving_of(size, link.length, link.cost) + row[size * columns + link.start + link.length]
                    row[link.start] = max(row[link.start], saving)
                link += 1
        savings = tables.word_savings + rows.words.order[start] * columns
        after = in_all_ints(0)
        for at in range(columns // FLOAT_LANES - 2, -1, -1):
            best = larger_ints((<ints_t*>row)[at], (<ints_t*>(row + columns))[at])
            best = partners_of(larger_ints(best, (<ints_t*>(row + columns + 1))[at] + (<ints_t*>savings)[at]), 7)
            take_running_maximum(&best)
            best = larger_ints(best, after)
            (<ints_t*>row)[at] = partners_of(best, 7)
            after = lanes_from(best, 7, 7, 7, 7, 7, 7, 7, 7)
    return 0


cdef inline void take_running_maximum(ints_t* values) noexcept nogil:
    """Gives each lane the largest value up to it: within pairs, then fours, then all."""
    values[0] = larger_ints(values[0], lanes_from(values[0], 0, 0, 2, 2, 4, 4, 6, 6))
    values[0] = larger_ints(values[0], lanes_from(values[0], 0, 1, 1, 1, 4, 5, 5, 5))
    values[0] = larger_ints(values[0], lanes_from(values[0], 0, 1, 2, 3, 3, 3, 3, 3))


cdef inline int32_t saving_of(Py_ssize_t words, Py_ssize_t reference_words, double cost) noexcept nogil:
    """Returns the saving of an edit that takes this many words of each side."""
    return <int32_t>(max(words * INSERTION + reference_words * DELETION - cost, 0) * UNITS) + 1

"""chrF between all candidates of a sentence, with each one's n-grams numbered once.

The first, second, ... occurrence of an n-gram in a candidate each get a number of their own. Clipped matches are then
just the numbers that two candidates share, and counting them takes one table lookup for each n-gram. A table entry has
a lane for each of several rivals, so one pass over a candidate serves them all.
"""

cimport cython
from libc.stdint cimport int32_t, uint32_t, uint64_t

from extractor.metrics.rivals cimport RivalKernel
from extractor.native.buffer cimport Buffer
from extractor.native.key_table cimport KeyTable
from extractor.text.words cimport BREAK, Segment

cdef enum:
    IN_HYPOTHESIS, IN_REFERENCE, MATCHED, COLUMNS  # as in chrf.pyx
    MAX_ORDERS = 20  # of both kinds
    LANES = 8


cdef struct Occurrence:
    int32_t ngram  # the number of its n-gram's first occurrence
    int32_t earlier  # how many come before it
    int32_t following  # the next one's number; 0 while no candidate has that many
    int32_t latest, candidate  # for a first occurrence: the latest one that was met, and in which candidate


cdef struct Lanes:
    uint32_t[LANES] of_rival


@cython.final
cdef class ChrfRivals(RivalKernel):
    """Computes each candidate's expected chrF.

    With `aggregate`, a candidate is compared just once, with the rivals' mean counts (Vamvas and Sennrich 2024).
    """

    cdef bint aggregate
    cdef int character_orders, orders
    cdef KeyTable ngrams
    cdef Buffer occurrences, numbers, start_memory, table, prefix_memory
    cdef Py_ssize_t* starts  # in `numbers`, of each order of each candidate

    def __init__(self, metric, bint aggregate=False):
        RivalKernel.__init__(self, metric)
        self.aggregate = aggregate
        self.character_orders = metric.character_orders
        self.orders = metric.width // COLUMNS
        self.ngrams = KeyTable()
        self.occurrences = Buffer()
        self.numbers = Buffer()
        self.start_memory = Buffer()
        self.table = Buffer()
        self.prefix_memory = Buffer()

    cdef int add_expected(self, const double* shares, Py_ssize_t columns, double* expected) except -1 nogil:
        cdef Py_ssize_t column
        self.number_ngrams()
        if not self.aggregate:
            return self.against_each(shares, columns, expected)
        for column in range(columns):
            self.against_mean(shares + column, columns, expected + column)
        return 0

    cdef int number_ngrams(self) except -1 nogil:
        cdef Py_ssize_t i, characters
        cdef Segment candidate
        self.ngrams.clear()
        self.numbers.size = self.start_memory.size = self.occurrences.size = 0
        self.new_occurrence(0, 0)  # so that no real one has the number 0
        self.start_memory.append(&self.numbers.size, sizeof(Py_ssize_t))
        for i in range(self.count):
            candidate = self.candidates[i]
            characters = 0
            while characters < candidate.length and candidate.words[characters] != BREAK:
                characters += 1
            self.number_orders(Segment(candidate.words, characters), self.character_orders, i, 0)
            candidate = Segment(candidate.words + characters + 1, max(candidate.length - characters - 1, 0))
            self.number_orders(candidate, self.orders - self.character_orders, i, -1)
        self.starts = <Py_ssize_t*>self.start_memory.data
        return 0

    cdef int number_orders(self, Segment units, int orders, int32_t candidate, int32_t root) except -1 nogil:
        """Numbers the n-grams by their prefix's number and their last unit. `root` tells words from characters."""
        cdef int32_t* prefixes = <int32_t*>self.prefix_memory.reserve(units.length * sizeof(int32_t))
        cdef int32_t* numbers
        cdef Py_ssize_t order, at, size, end
        cdef uint64_t key
        for order in range(orders):
            size = max(units.length - order, 0)
            numbers = <int32_t*>self.numbers.room_for(size * sizeof(int32_t))
            for at in range(size):
                key = <uint64_t><uint32_t>(prefixes[at] if order else root) << 32 | <uint32_t>units.words[at + order]
                prefixes[at] = self.ngrams.slot_of(key).number
                if not prefixes[at]:
                    prefixes[at] = self.new_occurrence(0, 0)
                    self.ngrams.put(key, prefixes[at])
                numbers[at] = self.next_occurrence(prefixes[at], candidate)
            self.numbers.size += size * sizeof(int32_t)
            end = self.numbers.size // sizeof(int32_t)
            self.start_memory.append(&end, sizeof(end))
        return 0

    cdef inline int32_t new_occurrence(self, int32_t ngram, int32_t earlier) except -1 nogil:
        cdef int32_t number = self.number_count()
        cdef Occurrence occurrence = Occurrence(ngram or number, earlier, 0, 0, -1)
        self.occurrences.append(&occurrence, sizeof(occurrence))
        return number

    cdef inline int32_t next_occurrence(self, int32_t ngram, int32_t candidate) except -1 nogil:
        cdef Occurrence* known = <Occurrence*>self.occurrences.data
        cdef int32_t number = ngram
        cdef int32_t latest = known[ngram].latest
        if known[ngram].candidate == candidate:
            number = known[latest].following or self.new_occurrence(ngram, known[latest].earlier + 1)
            known = <Occurrence*>self.occurrences.data
            known[latest].following = number
        known[ngram].latest = number
        known[ngram].candidate = candidate
        return number

    cdef int against_each(self, const double* shares, Py_ssize_t columns, double* expected) except -1 nogil:
        cdef const int32_t* numbers = <int32_t*>self.numbers.data
        cdef Lanes* table = <Lanes*>self.table.zeroed(self.number_count() * sizeof(Lanes))
        cdef Lanes[MAX_ORDERS] matches
        cdef double[MAX_ORDERS] matched, rival_counts
        cdef Py_ssize_t group, first, rivals, lane, i, order, column
        cdef double value
        for group in range((self.count + LANES - 1) // LANES):
            first = group * LANES
            rivals = min(<Py_ssize_t>LANES, self.count - first)
            self.mark(table, first, rivals, 1)
            for i in range(self.count):
                for order in range(self.orders):
                    matches[order] = summed(table, numbers + self.starts[i * self.orders + order], self.size(i, order))
                for lane in range(rivals):
                    for order in range(self.orders):
                        matched[order] = matches[order].of_rival[lane]
                        rival_counts[order] = self.size(first + lane, order)
                    value = self.value(i, rival_counts, matched)
                    for column in range(columns):
                        expected[i * columns + column] += shares[(first + lane) * columns + column] * value
            self.mark(table, first, rivals, 0)
        return 0

    cdef void mark(self, Lanes* table, Py_ssize_t first, Py_ssize_t rivals, uint32_t value) noexcept nogil:
        cdef Py_ssize_t lane, at
        for lane in range(rivals):
            for at in range(self.starts[(first + lane) * self.orders], self.starts[(first + lane + 1) * self.orders]):
                table[(<int32_t*>self.numbers.data)[at]].of_rival[lane] = value

    cdef int against_mean(self, const double* shares, Py_ssize_t stride, double* expected) except -1 nogil:
        cdef const int32_t* numbers = <int32_t*>self.numbers.data
        cdef const Occurrence* known = <Occurrence*>self.occurrences.data
        cdef double* mean_counts = <double*>self.table.zeroed(self.number_count() * sizeof(double))
        cdef double[MAX_ORDERS] matched, mean_sizes
        cdef Py_ssize_t i, order, at
        for order in range(self.orders):
            mean_sizes[order] = 0
            for i in range(self.count):
                mean_sizes[order] += shares[i * stride] * self.size(i, order)
                for at in range(self.starts[i * self.orders + order], self.starts[i * self.orders + order + 1]):
                    mean_counts[known[numbers[at]].ngram] += shares[i * stride]
        for i in range(self.count):
            for order in range(self.orders):
                matched[order] = 0
                for at in range(self.starts[i * self.orders + order], self.starts[i * self.orders + order + 1]):
                    matched[order] += min(max(mean_counts[known[numbers[at]].ngram] - known[numbers[at]].earlier, 0), 1)
            expected[i * stride] = self.value(i, mean_sizes, matched)
        return 0

    cdef inline Py_ssize_t number_count(self) noexcept nogil:
        return self.occurrences.size // sizeof(Occurrence)

    cdef inline Py_ssize_t size(self, Py_ssize_t candidate, Py_ssize_t order) noexcept nogil:
        return self.starts[candidate * self.orders + order + 1] - self.starts[candidate * self.orders + order]

    cdef inline double value(self, Py_ssize_t candidate, const double* in_rival, const double* matched) noexcept nogil:
        cdef double[MAX_ORDERS * COLUMNS] row
        cdef Py_ssize_t order
        for order in range(self.orders):
            row[order * COLUMNS + IN_HYPOTHESIS] = self.size(candidate, order)
            row[order * COLUMNS + IN_REFERENCE] = in_rival[order]
            row[order * COLUMNS + MATCHED] = matched[order]
        return self.metric.value(row)


cdef inline Lanes summed(const Lanes* table, const int32_t* numbers, Py_ssize_t count) noexcept nogil:
    cdef Lanes total = table[0]  # which no n-gram marks
    cdef Py_ssize_t at, lane
    for at in range(count):
        for lane in range(LANES):
            total.of_rival[lane] += table[numbers[at]].of_rival[lane]
    return total

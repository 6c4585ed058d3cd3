"""The pool's rows while they arrive, with a hash table that finds repeats."""

cimport cython
from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcmp

from extractor.native.buffer cimport Buffer
from extractor.native.compiler cimport eight_bytes, prefetch
from extractor.native.hashing cimport hashed, mixed
from extractor.native.sparse_entry cimport SparseEntry

import numpy as np

from extractor.errors import InputError
from extractor.sparse import ENTRY

cdef enum:
    STRIP_COLUMNS = 3
    LOOKAHEAD = 8  # rows; the table outgrows the cache, so its slots are fetched early


cdef struct Row:
    int32_t sentence_id
    const float* features
    const float* statistics
    const SparseEntry* sparse
    Py_ssize_t sparse_count


cdef struct Slot:
    uint32_t hash
    int32_t row_plus_one  # 0 in an empty slot


cdef inline uint64_t mix_floats(uint64_t state, const float* values, Py_ssize_t count) noexcept nogil:
    """Folds floats into a hash, two at a time from both ends. Adding 0 turns -0 into 0, so that they hash equally."""
    cdef Py_ssize_t i
    cdef float[2] pair
    for i in range((count + 1) // 2):
        pair[0] = values[i] + <float>0
        pair[1] = values[count - 1 - i] + <float>0
        state = mixed(state, eight_bytes(<uint8_t*>pair))
    return state


cdef inline bint same_floats(const float* first, const float* second, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        if first[i] != second[i]:
            return False
    return True


cdef class RowStore:
    """Stores rows as they arrive, and unless `keep_duplicates` each distinct one only once."""
    cdef Py_ssize_t feature_count, statistic_count, slot_count
    cdef readonly Py_ssize_t count
    cdef bint keeps_duplicates
    cdef Buffer sentence_ids, features, statistics, sparse_offsets, sparse_entries, slots

    def __init__(self, Py_ssize_t feature_count, Py_ssize_t statistic_count, bint keep_duplicates):
        self.feature_count = feature_count
        self.statistic_count = statistic_count
        self.keeps_duplicates = keep_duplicates
        self.sentence_ids = Buffer()
        self.features = Buffer()
        self.statistics = Buffer()
        self.sparse_offsets = Buffer()
        self.sparse_entries = Buffer()
        self.slots = Buffer()

    def add(self, const int32_t[::1] sentence_ids, const float[:, ::1] features, const float[:, ::1] statistics,
            const int64_t[::1] sparse_offsets, const SparseEntry[::1] sparse_entries):
        """Stores the rows that are new. Returns, for each row given, the number of the stored row that equals it."""
        cdef Py_ssize_t i, count = sentence_ids.shape[0]
        if not (count == features.shape[0] == statistics.shape[0] == sparse_offsets.shape[0] - 1
                and features.shape[1] == self.feature_count and statistics.shape[1] == self.statistic_count):
            raise ValueError("the arrays' shapes disagree")
        if self.count + count >= INT32_MAX:
            raise InputError(f"a pool holds at most {INT32_MAX - 1:,} hypotheses")
        if not self.keeps_duplicates:
            self.grow_table(self.count + count)
        numbers = np.empty(count, np.int32)
        cdef int32_t[::1] number_of = numbers
        cdef Buffer scratch = Buffer()
        cdef Row* rows = <Row*>scratch.reserve(count * (sizeof(Row) + sizeof(uint32_t)))
        cdef uint32_t* hashes = <uint32_t*>(rows + count)
        cdef uint32_t later_hash
        with nogil, cython.boundscheck(False):  # an array without columns has an address but no item
            for i in range(count):
                rows[i] = Row(sentence_ids[i], &features[i, 0], &statistics[i, 0],
                              &sparse_entries[sparse_offsets[i]], sparse_offsets[i + 1] - sparse_offsets[i])
                hashes[i] = self.hash_of(&rows[i])
            for i in range(count):
                if self.keeps_duplicates:
                    number_of[i] = self.store(&rows[i])
                else:
                    later_hash = hashes[min(i + LOOKAHEAD, count - 1)]
                    prefetch(<Slot*>self.slots.data + (later_hash & (self.slot_count - 1)))
                    number_of[i] = self.find_or_store(&rows[i], hashes[i])
        return numbers

    def take_arrays(self):
        """Empties the store into its sentence ids, features, statistics, sparse offsets and sparse entries."""
        if self.sparse_entries.size:
            self.extend_sparse_offsets(self.count + 1)
            sparse_offsets = self.sparse_offsets.take_array(np.int64)
        else:
            sparse_offsets = np.zeros(self.count + 1, np.int64)
        arrays = (
            self.sentence_ids.take_array(np.int32),
            self.features.take_array(np.float32).reshape(self.count, self.feature_count),
            self.statistics.take_array(np.float32).reshape(self.count, self.statistic_count),
            sparse_offsets,
            self.sparse_entries.take_array(ENTRY),
        )
        self.count = self.slot_count = 0
        self.__init__(self.feature_count, self.statistic_count, self.keeps_duplicates)
        return arrays

    cdef uint32_t hash_of(self, const Row* row) noexcept nogil:
        cdef uint64_t state = mix_floats(row.sentence_id * 0x100000000ULL, row.features, self.feature_count)
        cdef Py_ssize_t i
        for i in range(row.sparse_count):
            state = mix_floats(mixed(state, row.sparse[i].column), &row.sparse[i].value, 1)
        return hashed(mix_floats(state, row.statistics, self.statistic_count))

    cdef int32_t find_or_store(self, const Row* row, uint32_t hash) except -1 nogil:
        cdef Slot* slots = <Slot*>self.slots.data
        cdef Py_ssize_t at = hash & (self.slot_count - 1)
        while slots[at].row_plus_one:
            if slots[at].hash == hash and self.equals(slots[at].row_plus_one - 1, row):
                return slots[at].row_plus_one - 1
            at = (at + 1) & (self.slot_count - 1)
        slots[at] = Slot(hash, self.count + 1)
        return self.store(row)

    cdef bint equals(self, Py_ssize_t number, const Row* row) noexcept nogil:
        cdef int64_t[2] offsets = [self.sparse_start(number), self.sparse_start(number + 1)]
        cdef const float* features = <float*>self.features.data + number * self.feature_count
        cdef const float* statistics = <float*>self.statistics.data + number * self.statistic_count
        cdef const SparseEntry* sparse = <SparseEntry*>self.sparse_entries.data + offsets[0]
        return (
            (<int32_t*>self.sentence_ids.data)[number] == row.sentence_id
            and same_floats(features, row.features, self.feature_count)
            and same_floats(statistics, row.statistics, self.statistic_count)
            and offsets[1] - offsets[0] == row.sparse_count
            and memcmp(sparse, row.sparse, row.sparse_count * sizeof(SparseEntry)) == 0
        )

    cdef int32_t store(self, const Row* row) except -1 nogil:
        self.sentence_ids.append(&row.sentence_id, sizeof(int32_t))
        self.features.append(row.features, self.feature_count * sizeof(float))
        self.statistics.append(row.statistics, self.statistic_count * sizeof(float))
        if row.sparse_count:
            self.extend_sparse_offsets(self.count + 1)
            self.sparse_entries.append(row.sparse, row.sparse_count * sizeof(SparseEntry))
        self.count += 1
        return self.count - 1

    cdef int64_t sparse_start(self, Py_ssize_t number) noexcept nogil:
        """Returns the index of a stored row's first sparse entry.

        The offsets end with the last row that has sparse features, so most pools store none.
        """
        if number * <Py_ssize_t>sizeof(int64_t) < self.sparse_offsets.size:
            return (<int64_t*>self.sparse_offsets.data)[number]
        return self.sparse_entries.size // sizeof(SparseEntry)

    cdef int extend_sparse_offsets(self, Py_ssize_t count) except -1 nogil:
        cdef int64_t end = self.sparse_entries.size // sizeof(SparseEntry)
        while self.sparse_offsets.size < count * <Py_ssize_t>sizeof(int64_t):
            self.sparse_offsets.append(&end, sizeof(int64_t))
        return 0

    cdef grow_table(self, Py_ssize_t rows):
        """Makes the hash table large enough to be at most two thirds full with this many rows."""
        cdef Py_ssize_t i, at, slot_count = max(self.slot_count, 16)
        while 2 * slot_count < 3 * rows:
            slot_count *= 2
        if slot_count == self.slot_count:
            return
        cdef Buffer grown = Buffer()
        cdef Slot* old = <Slot*>self.slots.data
        cdef Slot* slots = <Slot*>grown.zeroed(slot_count * sizeof(Slot))
        with nogil:
            for i in range(self.slot_count):
                if old[i].row_plus_one:
                    at = old[i].hash & (slot_count - 1)
                    while slots[at].row_plus_one:
                        at = (at + 1) & (slot_count - 1)
                    slots[at] = old[i]
        self.slots = grown
        self.slot_count = slot_count


def reorder_rows(float[:, ::1] values, const int64_t[::1] rows):
    """Sets `values` to `values[rows]`. It moves a few columns at a time, as a whole copy would set the peak memory."""
    if rows.shape[0] != values.shape[0]:
        raise ValueError("the arrays' shapes disagree")
    cdef float[:, ::1] strip = np.empty((rows.shape[0], STRIP_COLUMNS), np.float32)
    cdef Py_ssize_t row, column, width, first = 0
    with nogil:
        while first < values.shape[1]:
            width = min(STRIP_COLUMNS, values.shape[1] - first)
            for row in range(rows.shape[0]):
                for column in range(STRIP_COLUMNS):
                    strip[row, column] = values[rows[row], first + min(column, width - 1)]
            for row in range(rows.shape[0]):
                for column in range(STRIP_COLUMNS):
                    values[row, first + min(column, width - 1)] = strip[row, column]
            first += width

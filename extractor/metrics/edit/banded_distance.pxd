cimport cython
from libc.stdint cimport int32_t, uint8_t, uint64_t

from extractor.native.buffer cimport Buffer
from extractor.native.compiler cimport eight_bytes
from extractor.text.words cimport Segment, word_t

cdef enum:
    BATCH_SIZE = 8  # rotations tried at once: two vectors, so that one's work hides the other's latency
    WRONG = -1


cdef struct Rotation:
    int32_t first, middle, last  # a shift, as a swap of the words first:middle with the words middle:last


cdef struct Alignment:
    int32_t* words_before  # for each reference word, and the end: how many hypothesis words go with those before it
    int32_t* match_position  # for each hypothesis word: of the equal word that it is paired with, or WRONG
    uint8_t* reference_is_wrong


cdef struct BandRow:
    int32_t low, high  # the row's cells are the columns low:high
    int32_t anchor  # bit k of the row's bit vectors is the column anchor + 1 + k
    uint64_t beyond_above  # the columns with no cell above
    uint64_t has_diagonal  # the columns with a cell above and to the left


cdef struct RowState:
    uint64_t rises  # the columns that cost one more than the column before
    uint64_t falls  # one less
    uint64_t anchor_cost  # the cost in the anchor column, minus the row's number
    uint64_t from_diagonal  # the columns that a cheapest path may enter diagonally
    uint64_t from_above
    uint64_t matches
    uint64_t inserts  # the reference words that some cheapest path inserts in this row
    uint64_t deletes  # not 0 if some cheapest path deletes this row's word


@cython.final
cdef class BandedDistance:
    cdef Segment reference
    cdef const uint8_t* positions
    cdef Py_ssize_t positions_stride, length
    cdef Py_ssize_t least_cost_outside  # of any alignment that leaves the band
    cdef bint is_wide, is_banded
    cdef BandRow* band
    cdef RowState* states
    cdef Buffer whole_memory  # rows without a band
    cdef Buffer position_memory, band_memory, state_memory, lane_memory, cost_memory, step_memory

    cdef int set_reference(self, Segment reference, word_t largest_word) except -1 nogil
    cdef int set_length(self, Py_ssize_t length) except -1 nogil
    cdef int start(self, const word_t* words, Alignment alignment) except -1 nogil
    cdef int align(self, const word_t* words, Py_ssize_t unchanged, Alignment alignment) except -1 nogil
    cdef int try_rotations(self, const word_t* words, const Rotation* rotations, int count,
                           int32_t* distances) except -1 nogil
    cdef void mark_cheapest_paths(self) noexcept nogil
    cdef int fill_states(self, const word_t* words, Py_ssize_t unchanged) noexcept nogil
    cdef int fill_cells(self, const word_t* words) except -1 nogil


cdef inline uint64_t positions_of(BandedDistance distance, word_t word, Py_ssize_t start) noexcept nogil:
    """Returns bits of which bit k tells whether reference word `start + k` is this word, for k up to 56."""
    return eight_bytes(distance.positions + word * distance.positions_stride + (start >> 3)) >> (start & 7)


cdef inline bint may_save_two(BandedDistance distance, word_t word, Py_ssize_t start, Py_ssize_t row) noexcept nogil:
    """Returns whether a cheapest path deletes the word `start`, and one inserts it after `row` words.

    `mark_cheapest_paths` must have run.
    """
    cdef uint64_t insertions = distance.states[row].inserts & positions_of(distance, word, distance.band[row].anchor)
    return (distance.states[start + 1].deletes != 0) & ((insertions != 0) | (row == 0))


cdef inline void put_rotated(word_t* out, const word_t* words, Rotation rotation) noexcept nogil:
    """Writes only the words first:last of the result; `out` must hold the others already."""
    cdef Py_ssize_t ahead = rotation.last - rotation.middle
    cdef Py_ssize_t behind = rotation.middle - rotation.first
    cdef Py_ssize_t i
    for i in range(ahead):
        out[rotation.first + i] = words[rotation.middle + i]
    for i in range(behind):
        out[rotation.first + ahead + i] = words[rotation.first + i]

# The shifts that sacrebleu tries: a phrase with a wrong word goes to where the reference has it, if that is wrong too.
#
# Bit vectors over a stretch of the reference find the few places that may qualify, without a branch.

from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.stdlib cimport labs

from extractor.native.compiler cimport eight_bytes, lowest_bit
from extractor.metrics.edit.banded_distance cimport WRONG, Alignment, BandedDistance, positions_of
from extractor.text.words cimport word_t

cdef enum:  # sacrebleu's limits, which are part of the result
    LONGEST_SHIFT = 10
    FARTHEST_SHIFT = 50
    MAX_TRIES = 1000

cdef enum:
    STRETCH = 56  # whole bytes, and room for the word after it
    RANK_BITS = 36
    MIDDLE = MAX_TRIES + LONGEST_SHIFT * LONGEST_SHIFT

# A shift is its rank among equally good ones: the longest phrase, then the earliest one, then the earliest target.
# The target is the word that the phrase goes before.
ctypedef int64_t shift_t


cdef struct ShiftList:
    # The shifts are room[first:end]. Those of phrases go in at the front, and those of single words at the back.
    shift_t[2 * MIDDLE] room
    Py_ssize_t first, end, tries_left


cdef struct Places:
    Py_ssize_t start  # in the hypothesis
    uint64_t in_stretch


cdef inline shift_t shift_of(int64_t start, int64_t size, int64_t target) noexcept nogil:
    return (LONGEST_SHIFT - size) << 32 | start << 16 | target


cdef inline bint list_shifts(ShiftList* shifts, BandedDistance distance, const word_t* words,
                             Alignment alignment) noexcept nogil:
    """Returns False if they use up the tries. An UNKNOWN must follow the words."""
    cdef Places[STRETCH + 2 * FARTHEST_SHIFT + 1] alone, in_pair
    cdef Py_ssize_t i, start, stretch = 0, alone_count, pair_count
    cdef uint64_t wrong, here, following, own
    shifts.first = shifts.end = MIDDLE
    while stretch < distance.reference.length:
        wrong, alone_count, pair_count = bits_of(alignment.reference_is_wrong + stretch), 0, 0
        for start in range(max(stretch - FARTHEST_SHIFT, 0), min(stretch + STRETCH + FARTHEST_SHIFT, distance.length)):
            here = positions_of(distance, words[start], stretch) & ((1ULL << STRETCH) - 1)
            following = positions_of(distance, words[start + 1], stretch) >> 1
            own = alignment.match_position[start] - stretch
            alone[alone_count] = Places(start, here & wrong & -<int64_t>(alignment.match_position[start] == WRONG))
            in_pair[pair_count] = Places(start, here & following & ~(<uint64_t>(own < 64ULL) << (own & 63)))
            alone_count += alone[alone_count].in_stretch != 0
            pair_count += in_pair[pair_count].in_stretch != 0
        i = 0
        while i < alone_count and shifts.end - shifts.first < shifts.tries_left:
            add_word(shifts, alignment, alone[i].start, stretch + lowest_bit(alone[i].in_stretch))
            i += drop_first(&alone[i])
        i = 0
        while i < pair_count and shifts.end - shifts.first < shifts.tries_left:
            add_phrases(shifts, distance, words, alignment, in_pair[i].start,
                        stretch + lowest_bit(in_pair[i].in_stretch))
            i += drop_first(&in_pair[i])
        stretch += STRETCH
    shifts.tries_left -= shifts.end - shifts.first
    return shifts.tries_left > 0


cdef inline bint drop_first(Places* places) noexcept nogil:
    """Returns whether it was the last."""
    places.in_stretch &= places.in_stretch - 1
    return places.in_stretch == 0


cdef inline uint64_t bits_of(const uint8_t* flags) noexcept nogil:
    """A stretch of flags. The product gathers eight bytes' lowest bits in its top byte."""
    cdef Py_ssize_t byte
    cdef uint64_t bits = 0
    for byte in range(STRETCH // 8):
        bits |= (eight_bytes(flags + 8 * byte) & 0x0101010101010101ULL) * 0x0102040810204080ULL >> 56 << 8 * byte
    return bits


cdef inline void add_word(ShiftList* shifts, Alignment alignment, Py_ssize_t start, Py_ssize_t place) noexcept nogil:
    cdef const int32_t* targets = alignment.words_before + place
    cdef bint may_move = (targets[1] != start + 1) & (labs(place - start) <= FARTHEST_SHIFT)
    shifts.room[shifts.end] = shift_of(start, 1, targets[0])
    shifts.room[shifts.end + 1] = shift_of(start, 1, targets[1])
    shifts.end += may_move * (1 + (targets[0] != targets[1]))


cdef inline void add_phrases(ShiftList* shifts, BandedDistance distance, const word_t* words, Alignment alignment,
                             Py_ssize_t start, Py_ssize_t place) noexcept nogil:
    cdef const int32_t* targets = alignment.words_before + place
    cdef Py_ssize_t size = 1, offset, longest = min(LONGEST_SHIFT, distance.reference.length - place)
    cdef bint has_wrong_word = alignment.match_position[start] == WRONG
    cdef bint fills_wrong_place = alignment.reference_is_wrong[place]
    if labs(place - start) > FARTHEST_SHIFT:
        return
    if targets[1] > start:  # a phrase does not move to a place within itself
        longest = min(longest, targets[1] - 1 - start)
    while size < longest and words[start + size] == distance.reference.words[place + size]:
        has_wrong_word |= alignment.match_position[start + size] == WRONG
        fills_wrong_place |= alignment.reference_is_wrong[place + size]
        size += 1
        if has_wrong_word & fills_wrong_place:
            for offset in range(size + 1):
                shifts.room[shifts.first - 1] = shift_of(start, size, targets[offset])
                shifts.first -= offset == 0 or targets[offset] != targets[offset - 1]

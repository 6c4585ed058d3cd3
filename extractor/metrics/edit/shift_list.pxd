"""Lists the shifts that sacrebleu's TER tries in one round.

A hypothesis phrase may move to where the reference has the same phrase, if the current alignment has an error in both
of them. Comparing every hypothesis position with every reference position would be slow. So the reference is taken in
windows of WINDOW words, and bit vectors over a window give the few positions that may qualify, without a branch.
"""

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
    WINDOW = 56  # reference words: whole bytes, and a 64-bit load also holds the word after them
    SHIFT_BITS = 36  # that a shift_t uses
    MIDDLE = MAX_TRIES + LONGEST_SHIFT * LONGEST_SHIFT

ctypedef int64_t shift_t


cdef struct ShiftList:
    shift_t[2 * MIDDLE] items  # items[first:end] grows from the middle: phrases to the front, single words to the back
    Py_ssize_t first, end, tries_left


cdef struct Occurrences:
    Py_ssize_t start  # in the hypothesis
    uint64_t in_window  # a bit for each position in the reference's window


cdef inline shift_t shift_of(int64_t start, int64_t size, int64_t target) noexcept nogil:
    """Packs a shift of `size` words from `start` to before the word `target`.

    Of two equally good shifts, sacrebleu prefers the one with the smaller number here: the longest phrase, then the
    earliest one, then the earliest target.
    """
    return (LONGEST_SHIFT - size) << 32 | start << 16 | target


cdef inline bint list_shifts(ShiftList* shifts, BandedDistance distance, const word_t* words,
                             Alignment alignment) noexcept nogil:
    """Fills `shifts`, and returns False if that uses up sacrebleu's tries. An UNKNOWN must follow the words.

    For each hypothesis word, `singles` has the positions to which it may move alone: the reference has it there, and
    both are errors. `pairs` has those where a longer phrase may start: the reference has it and the next word there,
    and the word is not aligned with that position already.
    """
    cdef Occurrences[WINDOW + 2 * FARTHEST_SHIFT + 1] singles, pairs
    cdef Py_ssize_t i, start, window = 0, single_count, pair_count
    cdef uint64_t wrong, here, following, aligned, is_wrong
    shifts.first = shifts.end = MIDDLE
    while window < distance.reference.length:
        wrong = bits_of(alignment.reference_is_wrong + window)
        single_count = 0
        pair_count = 0
        for start in range(max(window - FARTHEST_SHIFT, 0), min(window + WINDOW + FARTHEST_SHIFT, distance.length)):
            here = positions_of(distance, words[start], window) & ((1ULL << WINDOW) - 1)
            following = positions_of(distance, words[start + 1], window) >> 1
            aligned = alignment.match_position[start] - window
            is_wrong = alignment.match_position[start] == WRONG
            singles[single_count] = Occurrences(start, here & wrong & -is_wrong)
            pairs[pair_count] = Occurrences(start, here & following & ~(<uint64_t>(aligned < 64ULL) << (aligned & 63)))
            single_count += singles[single_count].in_window != 0
            pair_count += pairs[pair_count].in_window != 0
        i = 0
        while i < single_count and shifts.end - shifts.first < shifts.tries_left:
            add_word(shifts, alignment, singles[i].start, window + lowest_bit(singles[i].in_window))
            i += drop_first(&singles[i])
        i = 0
        while i < pair_count and shifts.end - shifts.first < shifts.tries_left:
            add_phrases(shifts, distance, words, alignment, pairs[i].start,
                        window + lowest_bit(pairs[i].in_window))
            i += drop_first(&pairs[i])
        window += WINDOW
    shifts.tries_left -= shifts.end - shifts.first
    return shifts.tries_left > 0


cdef inline bint drop_first(Occurrences* occurrences) noexcept nogil:
    """Clears the lowest position, and returns whether none is left."""
    occurrences.in_window &= occurrences.in_window - 1
    return occurrences.in_window == 0


cdef inline uint64_t bits_of(const uint8_t* flags) noexcept nogil:
    """Packs a window's flags, one a byte, into bits. The product gathers eight bytes' lowest bits in its top byte."""
    cdef Py_ssize_t byte
    cdef uint64_t bits = 0
    for byte in range(WINDOW // 8):
        bits |= (eight_bytes(flags + 8 * byte) & 0x0101010101010101ULL) * 0x0102040810204080ULL >> 56 << 8 * byte
    return bits


cdef inline void add_word(ShiftList* shifts, Alignment alignment, Py_ssize_t start, Py_ssize_t position) noexcept nogil:
    """Adds the two shifts of the word `start`: to either side of what is aligned with the reference's `position`.

    Both are always written, and `end` then moves past those that count, which saves a branch.
    """
    cdef const int32_t* targets = alignment.words_before + position
    cdef bint may_move = (targets[1] != start + 1) & (labs(position - start) <= FARTHEST_SHIFT)
    shifts.items[shifts.end] = shift_of(start, 1, targets[0])
    shifts.items[shifts.end + 1] = shift_of(start, 1, targets[1])
    shifts.end += may_move * (1 + (targets[0] != targets[1]))


cdef inline void add_phrases(ShiftList* shifts, BandedDistance distance, const word_t* words, Alignment alignment,
                             Py_ssize_t start, Py_ssize_t position) noexcept nogil:
    """Adds the shifts of each phrase of two or more words that is at `start`, and in the reference at `position`."""
    cdef const int32_t* targets = alignment.words_before + position
    cdef Py_ssize_t size = 1
    cdef Py_ssize_t longest = min(LONGEST_SHIFT, distance.reference.length - position)
    cdef Py_ssize_t offset
    cdef bint has_wrong_word = alignment.match_position[start] == WRONG
    cdef bint has_wrong_target = alignment.reference_is_wrong[position]
    if labs(position - start) > FARTHEST_SHIFT:
        return
    if targets[1] > start:  # a phrase does not move to a place within itself
        longest = min(longest, targets[1] - 1 - start)
    while size < longest and words[start + size] == distance.reference.words[position + size]:
        has_wrong_word |= alignment.match_position[start + size] == WRONG
        has_wrong_target |= alignment.reference_is_wrong[position + size]
        size += 1
        if has_wrong_word & has_wrong_target:
            for offset in range(size + 1):
                shifts.items[shifts.first - 1] = shift_of(start, size, targets[offset])
                shifts.first -= offset == 0 or targets[offset] != targets[offset - 1]

"""TER, edit for edit as sacrebleu computes it, and maximised as 1 - TER."""

cimport cython
from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memcpy

from extractor.buffer cimport Buffer
from extractor.compiler cimport lowest_bit
from extractor.metrics.banded_distance cimport (
    AT_ONCE,
    WINDOW,
    Alignment,
    BandedDistance,
    Rotation,
    positions_of,
    put_rotated,
)
from extractor.metrics.base cimport Counter, WordMetric, edit_rate
from extractor.text.words cimport Segment, Sentence, word_t

from extractor.text.style import TextStyle

cdef enum:  # Moses' columns, each 100 times its figure
    EDITS, REFERENCE_LENGTH, RATE, WIDTH

cdef enum:  # sacrebleu's limits, which are part of the result
    LONGEST_SHIFT = 10
    FARTHEST_SHIFT = 50
    MOST_TRIES = 1000

cdef enum:
    RANK_BITS = 36


cdef struct Shift:
    int32_t start
    int32_t size
    int32_t target  # the word that the phrase goes before


cdef class Ter(WordMetric):
    raw_text_defaults = {"case": "false"}
    is_negated = True

    def __init__(self, style=TextStyle()):
        self.width, self.style = WIDTH, style

    cdef double value(self, const double* totals) noexcept nogil:
        return 1 - edit_rate(totals[EDITS], totals[REFERENCE_LENGTH])

    cdef double ceiling(self, const double* low, const double* high) noexcept nogil:
        return 1 - edit_rate(max(low[EDITS], 0), high[REFERENCE_LENGTH]) if low[REFERENCE_LENGTH] > 0 else 1

    cdef double length(self, const double* totals) noexcept nogil:
        return totals[REFERENCE_LENGTH] / 100

    cdef bint is_possible(self, const float* statistics) noexcept nogil:
        return statistics[EDITS] >= 0 and statistics[REFERENCE_LENGTH] >= 0

    cdef Counter counter(self):
        return EditCounter()


@cython.final
cdef class EditCounter(Counter):
    """Shifts the phrase that lowers the edit distance most, again and again, until no shift lowers it."""

    cdef BandedDistance distance
    cdef Buffer memory
    cdef word_t* words
    cdef word_t* shifted_words
    cdef Alignment alignment
    cdef int32_t* words_to_hypothesis_error  # for each position: how many words from it take in a wrong one
    cdef int32_t* words_to_reference_error
    cdef Py_ssize_t shift_count, tries_left
    cdef Shift[MOST_TRIES + LONGEST_SHIFT + 1] shifts
    cdef Rotation best
    cdef int64_t best_key

    def __init__(self):
        self.distance, self.memory = BandedDistance(), Buffer()

    cdef int count(self, const Sentence* sentence, float* statistics) except -1 nogil:
        cdef Py_ssize_t i, r, total_length = 0
        cdef float edits
        cdef float* row
        for r in range(sentence.reference_count):
            total_length += sentence.references[r].length
            self.distance.set_reference(sentence.references[r], sentence.largest_word)
            for i in range(sentence.hypothesis_count):
                row, edits = statistics + i * WIDTH, 100 * self.edits(sentence.hypotheses[i])
                row[EDITS] = min(row[EDITS], edits) if r else edits
        cdef double length = 100.0 * total_length / sentence.reference_count
        for i in range(sentence.hypothesis_count):
            row = statistics + i * WIDTH
            row[REFERENCE_LENGTH], row[RATE] = length, 100 * edit_rate(row[EDITS], length)
        return 0

    cdef int edits(self, Segment hypothesis) except -1 nogil:
        if hypothesis.length == 0 or self.distance.reference.length == 0:
            return hypothesis.length + self.distance.reference.length
        self.start(hypothesis)
        cdef int distance = self.distance.align(self.words, 0, self.alignment), shifts_made = 0
        # sacrebleu drops the round in which it runs out of tries.
        while self.find_shifts() and self.choose_shift(distance):
            memcpy(self.shifted_words, self.words, hypothesis.length * sizeof(word_t))
            put_rotated(self.shifted_words, self.words, self.best)
            self.words, self.shifted_words = self.shifted_words, self.words
            distance = self.distance.align(self.words, self.best.first, self.alignment)
            shifts_made += 1
        return shifts_made + distance

    cdef int start(self, Segment hypothesis) except -1 nogil:
        cdef Py_ssize_t size = max(hypothesis.length, self.distance.reference.length)
        cdef int32_t* arrays = <int32_t*>self.memory.reserve(7 * size * sizeof(int32_t))
        self.words, self.shifted_words = arrays, arrays + size
        self.words_to_hypothesis_error, self.words_to_reference_error = arrays + 2 * size, arrays + 3 * size
        self.alignment = Alignment(arrays + 4 * size, <uint8_t*>(arrays + 5 * size), <uint8_t*>(arrays + 6 * size))
        memcpy(self.words, hypothesis.words, hypothesis.length * sizeof(word_t))
        self.tries_left = MOST_TRIES
        return self.distance.set_length(hypothesis.length)

    cdef bint find_shifts(self) noexcept nogil:
        """Lists the shifts worth trying. Returns False if they use up the tries."""
        cdef Py_ssize_t start, second, window, window_end, length = self.distance.length
        cdef Py_ssize_t reference_length = self.distance.reference.length
        cdef uint64_t positions
        measure_to_errors(self.alignment.hypothesis_is_wrong, length, self.words_to_hypothesis_error)
        measure_to_errors(self.alignment.reference_is_wrong, reference_length, self.words_to_reference_error)
        self.shift_count = 0
        for start in range(length):
            if self.words_to_hypothesis_error[start] > LONGEST_SHIFT:
                continue
            window, window_end = max(start - FARTHEST_SHIFT, 0), min(start + FARTHEST_SHIFT + 1, reference_length)
            while window < window_end:
                positions = positions_of(self.distance, self.words[start], window)
                positions &= (1ULL << min(window_end - window, WINDOW)) - 1
                # A right word moves only in a phrase, so the next word must match too.
                second = self.words_to_hypothesis_error[start] > 1
                positions &= positions_of(self.distance, self.words[start + second], window + second)
                while positions:
                    if not self.add_phrases(start, window + lowest_bit(positions)):
                        return False
                    positions &= positions - 1
                window += WINDOW
        self.tries_left -= self.shift_count
        return True

    cdef inline bint add_phrases(self, Py_ssize_t start, Py_ssize_t reference_start) noexcept nogil:
        """Adds the shifts of each phrase that starts at both places and has a wrong word in both."""
        cdef const int32_t* aligned = self.alignment.hypothesis_position + reference_start
        cdef const word_t* reference = self.distance.reference.words + reference_start
        cdef Py_ssize_t shortest = max(
            self.words_to_hypothesis_error[start], self.words_to_reference_error[reference_start]
        )
        cdef Py_ssize_t longest = min(
            LONGEST_SHIFT, self.distance.length - start, self.distance.reference.length - reference_start
        )
        if aligned[0] >= start:  # a phrase does not move to a place within itself
            longest = min(longest, aligned[0] - start)
        cdef Py_ssize_t size, offset, target, last_target
        for size in range(1, longest + 1):
            if self.words[start + size - 1] != reference[size - 1]:
                break
            if size < shortest:
                continue
            last_target = -1
            for offset in range(-1, size):
                target = aligned[offset] + 1 if reference_start + offset >= 0 else 0
                self.shifts[self.shift_count] = Shift(start, size, target)
                self.shift_count += target != last_target
                last_target = target
            if self.shift_count >= self.tries_left:
                return False
        return True

    cdef int choose_shift(self, int distance) except -1 nogil:
        """Sets `best` to the shift that lowers the distance most, and returns whether there is one.

        Moving n words saves at most 2 n edits, so most shifts need no try once a good one is known. Phrases go
        first, as they are few and save most. The band may hide a cheaper alignment, and the bound allows for that.
        """
        cdef Py_ssize_t unbanded = min(distance, self.distance.least_cost_outside), i
        cdef int lanes = 0, words_alone
        cdef const Shift* shift
        cdef Shift[AT_ONCE] waiting
        self.best_key = <int64_t>distance << RANK_BITS
        for words_alone in range(2):
            for i in range(self.shift_count):
                shift = &self.shifts[i]
                waiting[lanes] = shift[0]
                lanes += ((shift.size == 1) == words_alone) & (key_of(unbanded - 2 * shift.size, shift) < self.best_key)
                if lanes == AT_ONCE:
                    self.try_shifts(waiting, lanes)
                    lanes = 0
        if lanes:
            self.try_shifts(waiting, lanes)
        return self.best_key >> RANK_BITS < distance

    cdef inline int try_shifts(self, const Shift* shifts, int count) except -1 nogil:
        cdef Rotation[AT_ONCE] rotations
        cdef int32_t[AT_ONCE] distances
        cdef int lane
        for lane in range(AT_ONCE):
            rotations[lane] = rotation_of(&shifts[min(lane, count - 1)], self.distance.length)
        self.distance.try_rotations(self.words, rotations, count, distances)
        for lane in range(count):
            if key_of(distances[lane], &shifts[lane]) < self.best_key:
                self.best, self.best_key = rotations[lane], key_of(distances[lane], &shifts[lane])
        return 0


cdef inline int64_t key_of(int64_t distance, const Shift* shift) noexcept nogil:
    """The lowest is best: the least distance, then the longest phrase, the earliest one, the earliest target."""
    return (distance << RANK_BITS) + (<int64_t>(LONGEST_SHIFT - shift.size) << 32 | shift.start << 16 | shift.target)


cdef inline Rotation rotation_of(const Shift* shift, int32_t length) noexcept nogil:
    cdef int32_t end = shift.start + shift.size
    if shift.target < shift.start:
        return Rotation(shift.target, shift.start, end)
    # sacrebleu reads a target within the phrase as the phrase's new start.
    return Rotation(shift.start, end, shift.target if shift.target > end else min(shift.target + shift.size, length))


cdef void measure_to_errors(const uint8_t* is_wrong, Py_ssize_t length, int32_t* words_to_error) noexcept nogil:
    cdef Py_ssize_t i
    cdef int32_t words = INT32_MAX // 2
    for i in range(length - 1, -1, -1):
        words = 1 if is_wrong[i] else words + 1
        words_to_error[i] = words

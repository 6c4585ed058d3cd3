"""TER (Snover et al. 2006), edit for edit as sacrebleu computes it, and maximised as 1 - TER.

The edits are the shifts of phrases plus the edit distance that remains, against the reference that needs fewest. They
are divided by the references' mean length. shift_list.pxd lists the shifts to try, and banded_distance.pyx computes the
distance after each.
"""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t
from libc.string cimport memcpy

from extractor.native.buffer cimport Buffer
from extractor.metrics.edit.banded_distance cimport BATCH_SIZE, Alignment, BandedDistance, Rotation
from extractor.metrics.edit.banded_distance cimport may_save_two, put_rotated
from extractor.metrics.base cimport WordKernel, edit_rate
from extractor.metrics.edit.edit_rate cimport EditRate
from extractor.metrics.edit.shift_list cimport LONGEST_SHIFT, MAX_TRIES, MIDDLE, SHIFT_BITS, WINDOW
from extractor.metrics.edit.shift_list cimport ShiftList, list_shifts, shift_t
from extractor.native.vocabulary cimport UNKNOWN
from extractor.text.words cimport Segment, Sentence, word_t

from array import array
from dataclasses import replace

from extractor.metrics.edit.alignment import CORRECT, DELETION, INSERTION, SUBSTITUTION, Shift
from extractor.metrics.edit.alignment import Alignment as TextAlignment
from extractor.metrics.setting import Setting
from extractor.text.style import TextStyle

cdef enum:  # Moses' columns, each 100 times its figure
    EDITS, REFERENCE_LENGTH, RATE, WIDTH

cdef enum:  # the columns that a row with counts has after those
    SUBSTITUTIONS = WIDTH
    DELETIONS, INSERTIONS, SHIFTS, WIDTH_WITH_COUNTS


cdef class Ter(EditRate):
    """Maximises 1 - TER."""
    raw_text_defaults = {"case": "false"}
    settings = dict.fromkeys(["normalized", "no_punct", "asian_support"], Setting.truth())  # sacrebleu's options

    def __init__(self, style=TextStyle(), **options):
        chosen_options = tuple(key for key, value in options.items() if value == "true")
        self.width = WIDTH
        self.style = replace(style, tercom=chosen_options)

    cdef double length(self, const double* totals) noexcept nogil:
        return totals[REFERENCE_LENGTH] / 100

    cdef WordKernel kernel(self):
        return _TerKernel(self.width)

    def with_counts(self):
        """Returns this metric with four more columns: the substitutions, deletions, insertions and shifts."""
        cdef Ter wider = Ter()
        wider.style = self.style
        wider.width = WIDTH_WITH_COUNTS
        return wider

    def alignments(self, references, batches):
        """Yields each hypothesis' Alignment."""
        from extractor.metrics.edit.aligner import with_fewest_edits  # slow to import

        kernel = _TerKernel(WIDTH)
        for batch in batches:
            yield from with_fewest_edits(kernel.align, references, self.style, batch)


@cython.final
cdef class _TerKernel(WordKernel):
    """Shifts the phrase that lowers the edit distance most, again and again, until no shift lowers it."""

    cdef BandedDistance distance
    cdef Buffer memory
    cdef word_t* words
    cdef word_t* shifted_words
    cdef Alignment alignment
    cdef ShiftList shifts
    cdef shift_t[BATCH_SIZE] batch  # the shifts that wait for their try
    cdef Py_ssize_t batch_size
    cdef int64_t best  # distance << SHIFT_BITS | shift, so that the minimum also breaks ties as sacrebleu does
    cdef shift_t[MAX_TRIES] made  # the last hypothesis' shifts, each of which took a try
    cdef int shifts_made
    cdef Py_ssize_t width

    def __init__(self, width):
        self.width = width
        self.distance = BandedDistance()
        self.memory = Buffer()

    cdef int count(self, const Sentence* sentence, float* statistics) except -1 nogil:
        cdef Py_ssize_t i, r, total_length = 0
        cdef float edits
        cdef float* row
        for r in range(sentence.reference_count):
            total_length += sentence.references[r].length
            self.distance.set_reference(sentence.references[r], sentence.largest_word)
            for i in range(sentence.hypothesis_count):
                row = statistics + i * self.width
                edits = 100 * self.edits(sentence.hypotheses[i])
                if r == 0 or edits < row[EDITS]:
                    row[EDITS] = edits
                    if self.width == WIDTH_WITH_COUNTS:
                        self.count_kinds(sentence.hypotheses[i].length, row)
        cdef double length = 100.0 * total_length / sentence.reference_count
        for i in range(sentence.hypothesis_count):
            row = statistics + i * self.width
            row[REFERENCE_LENGTH] = length
            row[RATE] = 100 * edit_rate(row[EDITS], length)
        return 0

    cdef void count_kinds(self, Py_ssize_t hypothesis_length, float* row) noexcept nogil:
        """Sets the counts of the hypothesis that `edits` saw last."""
        cdef Py_ssize_t j, paired = 0, substitutions = 0
        if hypothesis_length:
            for j in range(self.distance.reference.length):
                paired += self.is_paired(j)
                substitutions += self.is_paired(j) & self.alignment.reference_is_wrong[j]
        row[SUBSTITUTIONS] = substitutions
        row[DELETIONS] = self.distance.reference.length - paired
        row[INSERTIONS] = hypothesis_length - paired
        row[SHIFTS] = self.shifts_made

    cdef inline bint is_paired(self, Py_ssize_t position) noexcept nogil:
        """Returns whether a reference word has a partner. No cheapest path has a deletion after an insertion."""
        return self.alignment.words_before[position + 1] > self.alignment.words_before[position]

    def align(self, list reference, list hypothesis):
        """Returns the Alignment of two lists of words."""
        if not (reference and hypothesis):
            return TextAlignment.of(reference, hypothesis, DELETION * len(reference) + INSERTION * len(hypothesis))
        ids = {word: number for number, word in enumerate(dict.fromkeys(reference), UNKNOWN + 1)}
        cdef const word_t[::1] reference_ids = array("i", [ids[word] for word in reference])
        cdef const word_t[::1] hypothesis_ids = array("i", [ids.get(word, UNKNOWN) for word in hypothesis])
        self.distance.set_reference(Segment(&reference_ids[0], len(reference)), len(ids))
        self.edits(Segment(&hypothesis_ids[0], len(hypothesis)))

        cdef Rotation rotation
        cdef shift_t shift
        words = hypothesis.copy()
        shifts = []
        for shift in self.made[:self.shifts_made]:
            start = <uint16_t>(shift >> 16)
            rotation = rotation_of(shift, len(words))
            target = rotation.first if rotation.first < start else rotation.last - size_of(shift)
            phrase = words[start:start + size_of(shift)]
            del words[start:start + size_of(shift)]
            words[target:target] = phrase
            shifts.append(Shift(" ".join(phrase), start, target))

        cdef const int32_t* words_before = self.alignment.words_before
        cdef Py_ssize_t j
        operations = []
        for j in range(len(reference)):
            if self.is_paired(j):
                operations.append(INSERTION * (words_before[j + 1] - words_before[j] - 1))
                operations.append(SUBSTITUTION if self.alignment.reference_is_wrong[j] else CORRECT)
            else:
                operations.append(DELETION)
        operations.append(INSERTION * (len(words) - words_before[len(reference)]))
        return TextAlignment.of(reference, words, "".join(operations), shifts)

    cdef int edits(self, Segment hypothesis) except -1 nogil:
        """Returns the shifts made plus the distance left. As in sacrebleu, a round that runs out of tries makes none.
        """
        self.shifts_made = 0
        if hypothesis.length == 0 or self.distance.reference.length == 0:
            return hypothesis.length + self.distance.reference.length
        self.start(hypothesis)
        cdef int distance = self.distance.start(self.words, self.alignment)
        cdef Rotation rotation
        while list_shifts(&self.shifts, self.distance, self.words, self.alignment) and self.choose_shift(distance):
            rotation = rotation_of(self.best, hypothesis.length)
            memcpy(self.shifted_words, self.words, (hypothesis.length + 1) * sizeof(word_t))
            put_rotated(self.shifted_words, self.words, rotation)
            self.words, self.shifted_words = self.shifted_words, self.words
            distance = self.distance.align(self.words, rotation.first, self.alignment)
            self.made[self.shifts_made] = self.best
            self.shifts_made += 1
        return self.shifts_made + distance

    cdef int start(self, Segment hypothesis) except -1 nogil:
        """Lays out the working arrays for a new hypothesis."""
        cdef Py_ssize_t size = max(hypothesis.length, self.distance.reference.length) + 1
        cdef int32_t* arrays = <int32_t*>self.memory.reserve(5 * size * sizeof(int32_t) + WINDOW)
        self.words = arrays
        self.shifted_words = arrays + size
        self.alignment = Alignment(arrays + 2 * size, arrays + 3 * size, <uint8_t*>(arrays + 4 * size))
        memcpy(self.words, hypothesis.words, hypothesis.length * sizeof(word_t))
        self.words[hypothesis.length] = UNKNOWN
        self.shifts.tries_left = MAX_TRIES
        return self.distance.set_length(hypothesis.length)

    cdef int choose_shift(self, int distance) except -1 nogil:
        """Sets `best` to the shift that lowers the distance most, and returns whether there is one.

        Moving n words saves at most 2 n edits, so most shifts need no try once a good one is known. Phrases go first,
        as they are few and save most. Next come the words that may save 2, since a cheapest path deletes them and one
        inserts them at their target. The other words save 1 at most. These bounds hold for the distance without a
        band, which may be lower than the banded one, so they start from a lower bound on that distance.
        """
        cdef Py_ssize_t unbanded = min(distance, self.distance.least_cost_outside), i, start
        cdef Py_ssize_t unlikely_end = self.shifts.end
        cdef shift_t* items = self.shifts.items
        cdef Rotation rotation
        cdef shift_t shift
        self.best = <int64_t>distance << SHIFT_BITS
        self.batch_size = 0
        for i in range(self.shifts.first, MIDDLE):
            self.consider(items[i], unbanded - 2 * size_of(items[i]))

        cdef bint knows_paths = distance < self.distance.least_cost_outside and not self.distance.is_wide
        if knows_paths and self.shifts.end - MIDDLE + self.batch_size > BATCH_SIZE:
            self.distance.mark_cheapest_paths()
            unlikely_end = MIDDLE
            for i in range(MIDDLE, self.shifts.end):
                shift = items[unlikely_end] = items[i]
                start = <uint16_t>(shift >> 16)
                rotation = rotation_of(shift, self.distance.length)
                if may_save_two(self.distance, self.words[start], start,
                                rotation.first if rotation.first < start else rotation.last):
                    self.consider(shift, unbanded - 2)
                else:
                    unlikely_end += 1
            self.try_batch()
            unbanded += 1
        for i in range(MIDDLE, unlikely_end):
            self.consider(items[i], unbanded - 2)
        self.try_batch()
        return (self.best >> SHIFT_BITS) < distance

    cdef inline int consider(self, shift_t shift, Py_ssize_t least_distance) except -1 nogil:
        """Adds the shift to the batch, unless it could not win even with this distance."""
        self.batch[self.batch_size] = shift
        # Counting the shift in or not saves a branch.
        self.batch_size += least_distance * (1LL << SHIFT_BITS) + shift < self.best
        return self.try_batch() if self.batch_size == BATCH_SIZE else 0

    cdef int try_batch(self) except -1 nogil:
        cdef Rotation[BATCH_SIZE] rotations
        cdef int32_t[BATCH_SIZE] distances
        cdef Py_ssize_t lane, count = self.batch_size
        if not count:
            return 0
        for lane in range(BATCH_SIZE):
            rotations[lane] = rotation_of(self.batch[min(lane, count - 1)], self.distance.length)
        self.distance.try_rotations(self.words, rotations, count, distances)
        for lane in range(count):
            self.best = min(self.best, <int64_t>distances[lane] << SHIFT_BITS | self.batch[lane])
        self.batch_size = 0
        return 0


cdef inline int32_t size_of(shift_t shift) noexcept nogil:
    return LONGEST_SHIFT - (shift >> 32 & 15)


cdef inline Rotation rotation_of(shift_t shift, int32_t length) noexcept nogil:
    """Returns the shift as a swap of two ranges. As in sacrebleu, a target within the phrase is its new start."""
    cdef int32_t start = <uint16_t>(shift >> 16)
    cdef int32_t target = <uint16_t>shift
    cdef int32_t end = start + size_of(shift)
    if target < start:
        return Rotation(target, start, end)
    return Rotation(start, end, target if target > end else min(target + size_of(shift), length))

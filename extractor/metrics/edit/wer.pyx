"""WER and CER: the Levenshtein distance over words or characters, maximised as 1 - rate."""

from libc.stdint cimport uint64_t

from extractor.native.buffer cimport Buffer
from extractor.native.compiler cimport count_bits
from extractor.metrics.base cimport WordKernel, WordMetric
from extractor.metrics.edit.edit_rate cimport BitVectorKernel, EditRate
from extractor.text.words cimport Segment, Sentence, drop_shared_ends

from dataclasses import replace
from functools import cache

from extractor.limits import MAX_RECORDING_TOKENS, MAX_TOKENS
from extractor.text.style import CHARACTERS_AND_SPACES

cdef enum:  # the columns of a row with counts
    EDITS, REFERENCE_LENGTH, SUBSTITUTIONS, DELETIONS, INSERTIONS, WIDTH_WITH_COUNTS

# From this length on, rapidfuzz may split its table to save memory, and so pick another of the cheapest alignments.
SPLIT_LENGTH = 2048


cdef class Wer(EditRate):
    """Maximises 1 - the word error rate."""
    cdef WordKernel kernel(self):
        return _WerKernel()

    def prepare(self, references):
        return _by_length(self, references, lambda aligner: aligner.statistics)

    def with_counts(self):
        """Returns this metric with three more columns: the substitutions, deletions and insertions."""
        return _WerWithCounts(self.style, self.unit)

    def alignments(self, references, batches):
        """Yields each hypothesis' Alignment."""
        aligner = _aligner(self, references)
        for batch in batches:
            yield from aligner.alignments(batch)


def _aligner(metric, references):
    from extractor.metrics.edit.aligner import Aligner  # slow to import

    return Aligner(references, replace(metric.style, max_tokens=MAX_RECORDING_TOKENS), metric.unit)


def _by_length(metric, references, method_of, most_units=None):
    """Returns a function that gives sentences to the kernel, and whole recordings or alternatives to an Aligner.

    `method_of` picks the aligner's method. It also gets a batch in which a segment may reach `most_units`.
    """

    @cache
    def by_aligner():
        return method_of(_aligner(metric, references))

    if references.alternatives or references.longest_line() > MAX_TOKENS:
        return by_aligner()
    by_kernel = WordMetric.prepare(metric, references)

    def statistics(batch):
        if batch.alternatives or batch.longest_line() > MAX_TOKENS:
            return by_aligner()(batch)
        rows = by_kernel(batch)
        if most_units and (rows[:, REFERENCE_LENGTH] + rows[:, EDITS] >= most_units).any():
            return by_aligner()(batch)
        return rows

    return statistics


class Cer(Wer):
    """Maximises 1 - the character error rate."""
    counts = CHARACTERS_AND_SPACES
    counts_characters = True


cdef class _WerKernel(BitVectorKernel):
    """Computes Myers' (1999) bit-parallel edit distance, with a row of the table for each reference word.

    A row is two bit vectors over the hypothesis: where the cost rises by one from the cell on the left, and where it
    falls. `over` and `under` are the same against the cell above. The last row's rises and falls sum to the distance.
    """

    cdef uint64_t* steps  # unless NULL, it gets each block's `over` and `under`

    cdef Py_ssize_t edits(self, Py_ssize_t hypothesis_length, Segment reference) noexcept nogil:
        cdef uint64_t* rises = self.state
        cdef uint64_t* falls = self.state + self.blocks
        cdef uint64_t equal, as_diagonal, over, under, over_before, under_before
        cdef Py_ssize_t j, block, distance = reference.length
        for block in range(self.blocks):
            rises[block], falls[block] = ~0ULL, 0
        for j in range(reference.length):
            over_before, under_before = 1, 0  # how the column before this block compares with the row above
            for block in range(self.blocks):
                equal = self.positions[reference.words[j] * self.blocks + block] | under_before
                as_diagonal = (((equal & rises[block]) + rises[block]) ^ rises[block]) | equal | falls[block]
                over = falls[block] | ~(as_diagonal | rises[block])
                under = as_diagonal & rises[block]
                if self.steps:
                    self.steps[2 * (j * self.blocks + block)] = over
                    self.steps[2 * (j * self.blocks + block) + 1] = under
                over, over_before = over << 1 | over_before, over >> 63
                under, under_before = under << 1 | under_before, under >> 63
                rises[block] = under | ~(as_diagonal | over)
                falls[block] = as_diagonal & over
        rises[self.blocks - 1] &= (1ULL << (hypothesis_length & 63)) - 1
        falls[self.blocks - 1] &= (1ULL << (hypothesis_length & 63)) - 1
        for block in range(self.blocks):
            distance += count_bits(rises[block]) - count_bits(falls[block])
        return distance


cdef class _WerWithCounts(EditRate):
    def __init__(self, style, unit):
        self.width = WIDTH_WITH_COUNTS
        self.style = style
        self.unit = unit

    cdef WordKernel kernel(self):
        return _KindsKernel()

    def prepare(self, references):
        return _by_length(self, references, lambda aligner: aligner.statistics_and_counts, SPLIT_LENGTH)


cdef class _KindsKernel(_WerKernel):
    """Counts the edits of the alignment that rapidfuzz, and so jiwer, picks among the cheapest."""

    cdef Buffer step_memory

    def __init__(self):
        super().__init__()
        self.step_memory = Buffer()

    cdef int count(self, const Sentence* sentence, float* statistics) except -1 nogil:
        cdef Py_ssize_t i, closest = 0
        cdef Segment hypothesis, reference
        cdef float* row
        for i in range(sentence.hypothesis_count):
            hypothesis = sentence.hypotheses[i]
            row = statistics + i * WIDTH_WITH_COUNTS
            if sentence.reference_count > 1:
                self.steps = NULL
                closest = self.count_one(sentence, hypothesis, row)
            reference = sentence.references[closest]
            row[REFERENCE_LENGTH] = reference.length
            drop_shared_ends(&hypothesis, &reference)
            self.set_hypothesis(hypothesis, sentence.largest_word)
            self.steps = <uint64_t*>self.step_memory.reserve(2 * reference.length * self.blocks * 8)
            row[EDITS] = self.edits(hypothesis.length, reference)
            self.trace_back(hypothesis, reference, row)
        return 0

    cdef void trace_back(self, Segment hypothesis, Segment reference, float* counts) noexcept nogil:
        cdef Py_ssize_t i = hypothesis.length
        cdef Py_ssize_t j = reference.length
        while i and j:
            if self.step_bit(j, i, 0):
                counts[DELETIONS] += 1
                j -= 1
            elif i > 1 and self.step_bit(j, i - 1, 1):
                counts[INSERTIONS] += 1
                i -= 1
            else:
                i, j = i - 1, j - 1
                counts[SUBSTITUTIONS] += hypothesis.words[i] != reference.words[j]
        counts[DELETIONS] += j
        counts[INSERTIONS] += i

    cdef bint step_bit(self, Py_ssize_t row, Py_ssize_t column, bint is_under) noexcept nogil:
        """Returns whether the cell costs more than the one above it; or with `is_under`, less."""
        return self.steps[2 * ((row - 1) * self.blocks + ((column - 1) >> 6)) + is_under] >> ((column - 1) & 63) & 1

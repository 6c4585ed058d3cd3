"""WER and CER: the Levenshtein distance over words or characters, maximised as 1 - rate."""

from libc.stdint cimport uint64_t

from extractor.native.compiler cimport count_bits
from extractor.metrics.base cimport WordKernel
from extractor.metrics.edit.edit_rate cimport BitVectorKernel, EditRate
from extractor.text.words cimport Segment

from functools import cache

from extractor.limits import MAX_TOKENS
from extractor.text.style import CHARACTERS_AND_SPACES


cdef class Wer(EditRate):
    cdef WordKernel kernel(self):
        return _WerKernel()

    def prepare(self, references):
        """The kernel's tables suit sentences. Whole recordings, and alternatives, go to the edit counter."""
        counter = cache(lambda: self.counter(references))
        if references.alternatives or references.longest_line() > MAX_TOKENS:
            return counter().statistics
        by_kernel = EditRate.prepare(self, references)

        def statistics(batch):
            suits_kernel = not batch.alternatives and batch.longest_line() <= MAX_TOKENS
            return by_kernel(batch) if suits_kernel else counter().statistics(batch)

        return statistics

    def counter(self, references):
        from extractor.metrics.edit.edit_counts import EditCounter  # slow to import

        return EditCounter(references, self.style, self.unit)


class Cer(Wer):
    counts = CHARACTERS_AND_SPACES


cdef class _WerKernel(BitVectorKernel):
    """Myers' bit-parallel edit distance, with a row of the table for each reference word.

    A row is two bit vectors over the hypothesis: where the cost rises by one from the cell on the left, and where it
    falls. `over` and `under` are the same against the cell above. The last row's rises and falls sum to the distance.
    """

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
                over, under = falls[block] | ~(as_diagonal | rises[block]), as_diagonal & rises[block]
                over, over_before = over << 1 | over_before, over >> 63
                under, under_before = under << 1 | under_before, under >> 63
                rises[block], falls[block] = under | ~(as_diagonal | over), as_diagonal & over
        rises[self.blocks - 1] &= (1ULL << (hypothesis_length & 63)) - 1
        falls[self.blocks - 1] &= (1ULL << (hypothesis_length & 63)) - 1
        for block in range(self.blocks):
            distance += count_bits(rises[block]) - count_bits(falls[block])
        return distance

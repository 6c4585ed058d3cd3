"""What the edit rates share: rows that start with edits and reference length, and bit vectors over the hypothesis."""

from extractor.metrics.base cimport edit_rate

from extractor.text.style import WORDS, TextStyle

cdef enum:
    EDITS, REFERENCE_LENGTH, WIDTH


cdef class EditRate(WordMetric):
    """Maximises 1 - edits / reference length. `counts` is the unit of text that a subclass edits."""

    is_negated = True
    counts = WORDS

    def __init__(self, style=TextStyle()):
        self.width = WIDTH
        self.style = style
        self.unit = self.counts

    cdef double value(self, const double* totals) noexcept nogil:
        return 1 - edit_rate(totals[EDITS], totals[REFERENCE_LENGTH])

    cdef double upper_bound(self, const double* low, const double* high) noexcept nogil:
        return 1 - edit_rate(max(low[EDITS], 0), high[REFERENCE_LENGTH]) if low[REFERENCE_LENGTH] > 0 else 1

    cdef double length(self, const double* totals) noexcept nogil:
        return totals[REFERENCE_LENGTH]

    cdef bint is_possible(self, const float* statistics) noexcept nogil:
        return statistics[EDITS] >= 0 and statistics[REFERENCE_LENGTH] >= 0


cdef class BitVectorKernel(WordKernel):
    """Counts edits against the reference with the lowest rate; of equals the shortest, so their order is irrelevant.

    A subclass defines `edits`. For it, `positions` has a bit vector for each word id, with a bit for each of that
    word's positions in the hypothesis. A vector is `blocks` 64-bit blocks, with at least one bit to spare. `state` is
    scratch space for two such vectors.
    """

    def __init__(self):
        self.position_memory = Buffer()
        self.state_memory = Buffer()

    cdef Py_ssize_t edits(self, Py_ssize_t hypothesis_length, Segment reference) noexcept nogil:
        return 0

    cdef int count(self, const Sentence* sentence, float* statistics) except -1 nogil:
        cdef Py_ssize_t i
        for i in range(sentence.hypothesis_count):
            self.count_one(sentence, sentence.hypotheses[i], statistics + i * WIDTH)
        return 0

    cdef Py_ssize_t count_one(self, const Sentence* sentence, Segment hypothesis, float* statistics) except -1 nogil:
        """Sets one hypothesis' statistics, and returns the number of the reference that they are against."""
        cdef Py_ssize_t r, edits, length, closest = 0
        cdef double excess
        self.set_hypothesis(hypothesis, sentence.largest_word)
        for r in range(sentence.reference_count):
            edits = self.edits(hypothesis.length, sentence.references[r])
            length = sentence.references[r].length
            excess = edits * <double>statistics[REFERENCE_LENGTH] - length * <double>statistics[EDITS]
            if r == 0 or excess < 0 or (excess == 0 and length < statistics[REFERENCE_LENGTH]):
                statistics[EDITS] = edits
                statistics[REFERENCE_LENGTH] = length
                closest = r
        return closest

    cdef int set_hypothesis(self, Segment hypothesis, word_t largest_word) except -1 nogil:
        cdef Py_ssize_t at
        self.blocks = hypothesis.length // 64 + 1
        cdef uint64_t* positions = <uint64_t*>self.position_memory.zeroed((largest_word + 1) * self.blocks * 8)
        for at in range(hypothesis.length):
            positions[hypothesis.words[at] * self.blocks + (at >> 6)] |= 1ULL << (at & 63)
        self.positions = positions
        self.state = <uint64_t*>self.state_memory.reserve(2 * self.blocks * 8)
        return 0

"""PER, the error rate that ignores word order (Tillmann et al. 1997), maximised as 1 - PER."""

from libc.stdint cimport int32_t

from extractor.metrics.base cimport WordKernel, WordMetric, edit_rate
from extractor.metrics.ngram.ngrams cimport Ngrams
from extractor.text.words cimport Sentence

from extractor.text.style import TextStyle

cdef enum:
    IN_COMMON, HYPOTHESIS_LENGTH, REFERENCE_LENGTH, WIDTH


cdef class Per(WordMetric):
    """Maximises 1 - PER."""
    is_negated = True

    def __init__(self, style=TextStyle()):
        self.width = WIDTH
        self.style = style

    cdef double value(self, const double* totals) noexcept nogil:
        return 1 - rate(totals[IN_COMMON], totals[HYPOTHESIS_LENGTH], totals[REFERENCE_LENGTH])

    cdef double length(self, const double* totals) noexcept nogil:
        return totals[REFERENCE_LENGTH]

    cdef bint is_possible(self, const float* statistics) noexcept nogil:
        return 0 <= statistics[IN_COMMON] <= min(statistics[HYPOTHESIS_LENGTH], statistics[REFERENCE_LENGTH])

    cdef WordKernel kernel(self):
        return _PerKernel()


cdef inline double rate(double in_common, double hypothesis_length, double reference_length) noexcept nogil:
    return edit_rate(max(hypothesis_length, reference_length) - in_common, reference_length)


cdef class _PerKernel(WordKernel):
    """Counts shared words against the reference with the lowest rate; of equals the shortest."""

    cdef Ngrams words

    def __init__(self):
        self.words = Ngrams(1)

    cdef int count(self, const Sentence* sentence, float* statistics) except -1 nogil:
        cdef Py_ssize_t r, i, length
        cdef int32_t in_common
        cdef float* row
        cdef double excess
        for r in range(sentence.reference_count):
            self.words.set_references(&sentence.references[r], 1, sentence.largest_word)
            length = sentence.references[r].length
            for i in range(sentence.hypothesis_count):
                row = statistics + i * WIDTH
                self.words.match(sentence.hypotheses[i], &in_common)
                row[HYPOTHESIS_LENGTH] = sentence.hypotheses[i].length
                excess = rate(in_common, row[HYPOTHESIS_LENGTH], length)
                excess -= rate(row[IN_COMMON], row[HYPOTHESIS_LENGTH], row[REFERENCE_LENGTH])
                if r == 0 or excess < 0 or (excess == 0 and length < row[REFERENCE_LENGTH]):
                    row[IN_COMMON] = in_common
                    row[REFERENCE_LENGTH] = length
        return 0

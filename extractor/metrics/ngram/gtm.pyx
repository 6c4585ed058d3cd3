"""GTM (Turian, Shen and Melamed 2003): the F1 of the matched words. An exponent over 1 rewards long runs."""

cimport cython
from libc.math cimport pow
from libc.stdint cimport int32_t
from libc.string cimport memcpy, memset

from extractor.native.buffer cimport Buffer
from extractor.metrics.base cimport WordKernel, WordMetric
from extractor.text.words cimport Segment, Sentence, word_t

from extractor.metrics.setting import Setting
from extractor.text.style import TextStyle

cdef enum:
    SIZE, HYPOTHESIS_LENGTH, REFERENCE_LENGTH, WIDTH

cdef enum:  # in place of matched words; they equal no word, nor each other
    TAKEN = -2
    TAKEN_FROM_REFERENCE = -3


cdef class Gtm(WordMetric):
    """Maximises GTM. A row holds the matching's size and the two lengths."""
    settings = {"exponent": Setting.integer(1, 1, 10)}
    raw_text_defaults = {"case": "false", "tokenize": "13a"}
    max_tokens = 1000  # time grows faster than the square

    cdef int exponent

    def __init__(self, style=TextStyle(), exponent=1):
        self.width = WIDTH
        self.style = style
        self.exponent = exponent

    cdef double value(self, const double* totals) noexcept nogil:
        return f1(totals[SIZE], totals[HYPOTHESIS_LENGTH], totals[REFERENCE_LENGTH])

    cdef double length(self, const double* totals) noexcept nogil:
        return totals[REFERENCE_LENGTH]

    cdef bint is_possible(self, const float* statistics) noexcept nogil:
        return 0 <= statistics[SIZE] <= min(statistics[HYPOTHESIS_LENGTH], statistics[REFERENCE_LENGTH])

    cdef WordKernel kernel(self):
        return _GtmKernel(self.exponent)


cdef inline double f1(double size, double hypothesis_length, double reference_length) noexcept nogil:
    return 2 * size / (hypothesis_length + reference_length) if size > 0 else 0


@cython.final
cdef class _GtmKernel(WordKernel):
    """Keeps the reference with the best score; of equals the first."""

    cdef int exponent
    cdef Buffer memory

    def __init__(self, int exponent):
        self.exponent = exponent
        self.memory = Buffer()

    cdef int count(self, const Sentence* sentence, float* statistics) except -1 nogil:
        cdef Segment hypothesis, reference
        cdef double size, best
        for hypothesis in sentence.hypotheses[:sentence.hypothesis_count]:
            best = -1
            statistics[<int>HYPOTHESIS_LENGTH] = hypothesis.length
            for reference in sentence.references[:sentence.reference_count]:
                size = self.size_of_match(hypothesis, reference)
                if f1(size, hypothesis.length, reference.length) > best:
                    best = f1(size, hypothesis.length, reference.length)
                    statistics[SIZE] = size
                    statistics[REFERENCE_LENGTH] = reference.length
            statistics += WIDTH
        return 0

    cdef double size_of_match(self, Segment hypothesis, Segment reference) except -1 nogil:
        """Returns the size of a greedy matching: (the sum over runs of length ** exponent) ** (1 / exponent).

        It takes the longest common run of unmatched words again and again. One pass takes all runs of the length
        `wanted`, and notes the longest that it saw, which bounds the next pass. The first pass only measures.
        """
        cdef Py_ssize_t wanted = hypothesis.length + 1
        cdef Py_ssize_t n = hypothesis.length
        cdef Py_ssize_t m = reference.length
        cdef Py_ssize_t i, j, k, longest
        cdef word_t* words = <word_t*>self.memory.reserve((n + 2 * m + 1) * sizeof(word_t))
        cdef word_t* others = words + n
        cdef int32_t* runs = others + m  # the length of the common run that ends before each reference word
        cdef double total = 0
        memcpy(words, hypothesis.words, n * sizeof(word_t))
        memcpy(others, reference.words, m * sizeof(word_t))
        while wanted:
            longest = 0
            memset(runs, 0, (m + 1) * sizeof(int32_t))
            for i in range(n):
                for j in range(m, 0, -1):
                    runs[j] = runs[j - 1] + 1 if words[i] == others[j - 1] else 0
                for j in range(1, m + 1):
                    longest = max(longest, runs[j])
                    if runs[j] == wanted:
                        for k in range(wanted):
                            words[i - k] = TAKEN
                            others[j - 1 - k] = TAKEN_FROM_REFERENCE
                        total += pow(wanted, self.exponent)
                        memset(runs, 0, (m + 1) * sizeof(int32_t))  # each held the word just taken
            wanted = min(longest, wanted - 1)
        return pow(total, 1.0 / self.exponent)

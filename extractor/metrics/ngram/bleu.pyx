"""BLEU (Papineni et al. 2002) as Moses computes it: up to 4-grams, in 0..1."""

cimport cython
from libc.math cimport exp, sqrt
from libc.stdint cimport int32_t
from libc.stdlib cimport labs

from extractor.metrics.base cimport WordKernel, WordMetric
from extractor.metrics.ngram.ngrams cimport Ngrams
from extractor.text.words cimport Sentence

from extractor.metrics.setting import Setting
from extractor.text.style import TextStyle

cdef enum:
    ORDERS = 4
    REFERENCE_LENGTH = 2 * ORDERS  # the column after each order's matches and total
    WIDTH = REFERENCE_LENGTH + 1

cdef enum LengthRule:
    CLOSEST, SHORTEST, AVERAGE

LENGTH_RULES = {"closest": CLOSEST, "shortest": SHORTEST, "average": AVERAGE}


cdef class Bleu(WordMetric):
    """Maximises BLEU. A row holds each order's matches and n-grams, and then the reference's length."""
    settings = {"reflen": Setting.choice(*LENGTH_RULES), "smooth": Setting.choice("none", "exp", only_formula=True)}
    raw_text_defaults = {"tokenize": "13a", "smooth": "exp"}

    cdef LengthRule length_rule
    cdef bint smooths

    def __init__(self, style=TextStyle(), reflen="closest", smooth="none"):
        self.width = WIDTH
        self.style = style
        self.length_rule = LENGTH_RULES[reflen]
        self.smooths = smooth == "exp"

    cdef double value(self, const double* totals) noexcept nogil:
        cdef double matches = totals[0] * totals[2] * totals[4] * totals[6]
        if matches <= 0:
            if not self.smooths or totals[0] <= 0 or totals[7] <= 0:
                return 0
            matches = smoothed_matches(totals)
        cdef double precision = sqrt(sqrt(matches / (totals[1] * totals[3] * totals[5] * totals[7])))
        return precision * brevity_penalty(totals[1], totals[REFERENCE_LENGTH])

    cdef double sentence_value(self, const double* statistics, bint smooth_length) noexcept nogil:
        """Adds one to every count of matches and n-grams, as Moses does, and to the reference length if asked."""
        if statistics[1] == 0:
            return 0
        cdef double precision = 1
        cdef int order
        for order in range(ORDERS):
            precision *= (statistics[2 * order] + 1) / (statistics[2 * order + 1] + 1)
        return sqrt(sqrt(precision)) * brevity_penalty(statistics[1], statistics[REFERENCE_LENGTH] + smooth_length)

    cdef double upper_bound(self, const double* low, const double* high) noexcept nogil:
        """Returns BLEU with the most matches, the fewest n-grams and the mildest penalty that the range allows."""
        cdef double precision = 1
        cdef int order
        for order in range(ORDERS):
            if low[2 * order] <= 0 or low[2 * order + 1] <= 0:
                return 1
            precision *= high[2 * order] / low[2 * order + 1]
        return sqrt(sqrt(precision)) * brevity_penalty(high[1], low[REFERENCE_LENGTH])

    cdef double length(self, const double* totals) noexcept nogil:
        return totals[REFERENCE_LENGTH]

    cdef bint is_possible(self, const float* statistics) noexcept nogil:
        cdef int order
        for order in range(ORDERS):
            if not 0 <= statistics[2 * order] <= statistics[2 * order + 1]:
                return False
        return statistics[REFERENCE_LENGTH] >= 0

    cdef WordKernel kernel(self):
        return _BleuKernel(self.length_rule)


cdef double smoothed_matches(const double* totals) noexcept nogil:
    """Returns the product of the orders' matches. As in sacrebleu, those without any count 1/2, 1/4, 1/8 in turn."""
    cdef double product = 1
    cdef double pseudocount = 1
    cdef int order
    for order in range(ORDERS):
        if totals[2 * order] > 0:
            product *= totals[2 * order]
        else:
            pseudocount /= 2
            product *= pseudocount
    return product


cdef inline double brevity_penalty(double length, double reference_length) noexcept nogil:
    return 1 if length >= reference_length else exp(1 - reference_length / length)


@cython.final
cdef class _BleuKernel(WordKernel):
    cdef LengthRule length_rule
    cdef Ngrams ngrams

    def __init__(self, LengthRule length_rule):
        self.length_rule = length_rule
        self.ngrams = Ngrams(ORDERS)

    cdef int count(self, const Sentence* sentence, float* statistics) except -1 nogil:
        cdef Py_ssize_t i, order
        cdef int32_t[ORDERS] matches
        self.ngrams.set_references(sentence.references, sentence.reference_count, sentence.largest_word)
        for i in range(sentence.hypothesis_count):
            self.ngrams.match(sentence.hypotheses[i], matches)
            for order in range(ORDERS):
                statistics[2 * order] = matches[order]
                statistics[2 * order + 1] = max(sentence.hypotheses[i].length - order, 0)
            statistics[REFERENCE_LENGTH] = self.reference_length(sentence, sentence.hypotheses[i].length)
            statistics += WIDTH
        return 0

    cdef Py_ssize_t reference_length(self, const Sentence* sentence, Py_ssize_t hypothesis_length) noexcept nogil:
        cdef Py_ssize_t total = 0
        cdef Py_ssize_t best = sentence.references[0].length
        cdef Py_ssize_t i, length, farther
        cdef Py_ssize_t target = hypothesis_length if self.length_rule == CLOSEST else 0
        for i in range(sentence.reference_count):
            length = sentence.references[i].length
            total += length
            farther = labs(length - target) - labs(best - target)
            if farther < 0 or (farther == 0 and length < best):
                best = length
        return total // sentence.reference_count if self.length_rule == AVERAGE else best

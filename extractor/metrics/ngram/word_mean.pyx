"""What RIBES and ROUGE-W share: the mean of the sentences' scores in 0..1, each against its best reference."""

from extractor.text.words cimport Sentence

from extractor.text.style import TextStyle


cdef class WordMean(WordMetric):
    """Averages the sentences' scores. A row holds a sentence's score and 1."""

    raw_text_defaults = {"case": "false", "tokenize": "13a"}

    def __init__(self, style=TextStyle()):
        self.width = 2
        self.style = style

    cdef double value(self, const double* totals) noexcept nogil:
        return totals[0] / totals[1] if totals[1] > 0 else 0

    cdef double length(self, const double* totals) noexcept nogil:
        return totals[1]

    cdef bint is_possible(self, const float* statistics) noexcept nogil:
        return 0 <= statistics[0] <= statistics[1]


cdef class PairKernel(WordKernel):
    """Keeps each hypothesis' best `score` over the references. A subclass defines that score."""

    cdef double score(self, Segment hypothesis, Segment reference) except -1 nogil:
        return 0

    cdef int count(self, const Sentence* sentence, float* statistics) except -1 nogil:
        cdef Segment hypothesis, reference
        for hypothesis in sentence.hypotheses[:sentence.hypothesis_count]:
            for reference in sentence.references[:sentence.reference_count]:
                statistics[0] = max(statistics[0], <float>self.score(hypothesis, reference))
            statistics[1] = 1
            statistics += 2
        return 0

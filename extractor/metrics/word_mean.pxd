from extractor.metrics.base cimport Counter, WordMetric
from extractor.text.words cimport Segment


cdef class WordMean(WordMetric):
    pass


cdef class PairScorer(Counter):
    cdef double score(self, Segment hypothesis, Segment reference) except -1 nogil

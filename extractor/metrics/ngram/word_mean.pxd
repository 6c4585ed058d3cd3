from extractor.metrics.base cimport WordKernel, WordMetric
from extractor.text.words cimport Segment


cdef class WordMean(WordMetric):
    pass


cdef class PairKernel(WordKernel):
    cdef double score(self, Segment hypothesis, Segment reference) except -1 nogil

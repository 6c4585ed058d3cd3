from extractor.metrics.base cimport WordKernel, WordMetric
from extractor.native.buffer cimport Buffer
from extractor.native.vocabulary cimport Vocabulary
from extractor.text.words cimport Segment, word_t


cdef class RivalKernel:
    cdef WordMetric metric
    cdef WordKernel kernel
    cdef const Segment* candidates
    cdef Py_ssize_t count
    cdef word_t largest_word
    cdef Vocabulary vocabulary
    cdef Buffer spans, words, segments, row_memory

    cdef int add_expected(self, const double* shares, Py_ssize_t columns, double* expected) except -1 nogil

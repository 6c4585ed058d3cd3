from libc.stdint cimport uint64_t

from extractor.native.buffer cimport Buffer
from extractor.metrics.base cimport WordKernel, WordMetric
from extractor.text.words cimport Segment, Sentence, word_t


cdef class EditRate(WordMetric):
    pass


cdef class BitVectorKernel(WordKernel):
    cdef Buffer position_memory, state_memory
    cdef const uint64_t* positions
    cdef uint64_t* state
    cdef Py_ssize_t blocks

    cdef int set_hypothesis(self, Segment hypothesis, word_t largest_word) except -1 nogil
    cdef Py_ssize_t count_one(self, const Sentence* sentence, Segment hypothesis, float* statistics) except -1 nogil
    cdef Py_ssize_t edits(self, Py_ssize_t hypothesis_length, Segment reference) noexcept nogil

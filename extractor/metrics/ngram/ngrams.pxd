cimport cython
from libc.stdint cimport int32_t, uint64_t

from extractor.native.buffer cimport Buffer
from extractor.text.words cimport Segment, word_t


cdef struct Ngram:
    int32_t max_count  # its highest count in one reference
    int32_t seen  # its count in the segment `seen_in`
    int32_t seen_in


cdef struct Extension:
    uint64_t key  # an n-gram's number and one more word; 0 is an empty slot
    int32_t ngram


@cython.final
cdef class Ngrams:
    cdef Py_ssize_t orders, mask
    cdef Buffer ngram_memory, extension_memory
    cdef Ngram* ngrams
    cdef Extension* extensions
    cdef int32_t last_ngram, segment_number

    cdef int set_references(self, const Segment* references, Py_ssize_t count, word_t largest_word) except -1 nogil
    cdef void match(self, Segment hypothesis, int32_t* matches) noexcept nogil

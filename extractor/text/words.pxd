from libc.stdint cimport int32_t

from extractor.native.buffer cimport Buffer

ctypedef int32_t word_t

cdef enum:
    BREAK = -1  # between a segment's characters and its words


cdef struct Segment:
    const word_t* words
    Py_ssize_t length


cdef struct Sentence:
    const Segment* references  # at least one; empty only if it is the only one
    Py_ssize_t reference_count
    const Segment* hypotheses  # distinct
    Py_ssize_t hypothesis_count
    word_t largest_word


cdef class Words:
    cdef const Sentence* sentences
    cdef Py_ssize_t sentence_count
    cdef readonly Py_ssize_t distinct_count
    cdef readonly object distinct_of_row
    cdef Buffer sentence_memory, segment_memory, word_memory


cdef inline void drop_shared_ends(Segment* first, Segment* second) noexcept nogil:
    """Cuts off the words that both start with or end with, which changes no Levenshtein distance."""
    cdef Py_ssize_t shorter = min(first.length, second.length)
    cdef Py_ssize_t head = 0, tail = 0
    while head < shorter and first.words[head] == second.words[head]:
        head += 1
    while head + tail < shorter and first.words[first.length - 1 - tail] == second.words[second.length - 1 - tail]:
        tail += 1
    first[0] = Segment(first.words + head, first.length - head - tail)
    second[0] = Segment(second.words + head, second.length - head - tail)

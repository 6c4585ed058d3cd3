from libc.stdint cimport int32_t, int64_t

from extractor.metrics.edit.gold_edits cimport Annotation, GoldEdit, GoldEdits, GoldSentence
from extractor.native.buffer cimport Buffer
from extractor.native.spans cimport Span
from extractor.native.vocabulary cimport Vocabulary

ctypedef int64_t cost_t

cdef enum:
    MAX_UNCHANGED = 30


cdef struct EditCounts:
    Py_ssize_t correct, proposed


cdef class MaxMatch:
    cdef GoldEdits gold
    cdef int max_unchanged
    cdef const GoldSentence* sentence
    cdef Py_ssize_t source_length, hypothesis_length, band
    cdef const int32_t* source
    cdef const int32_t* hypothesis
    cdef const Py_ssize_t* word_starts
    cdef Vocabulary vocabulary
    cdef Buffer source_memory, hypothesis_memory, start_memory, spelling, rows, common_memory

    cdef int set_hypothesis(self, Py_ssize_t sentence_id, Span line) except -1 nogil
    cdef int count(self, Annotation annotation, EditCounts* counts) except -1 nogil
    cdef cost_t cheapest_path(self, Annotation annotation) except -1 nogil
    cdef void insert_along(self, cost_t* row, Py_ssize_t first, Py_ssize_t last) noexcept nogil
    cdef cost_t through_gold(self, const GoldEdit* edit, const cost_t* start_row, Py_ssize_t column) except -1 nogil
    cdef Py_ssize_t words_in_common(self, const GoldEdit* edit, Py_ssize_t first, Py_ssize_t end) except -1 nogil

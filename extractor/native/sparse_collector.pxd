from extractor.native.buffer cimport Buffer
from extractor.native.spans cimport Span
from extractor.native.vocabulary cimport Vocabulary


cdef class SparseCollector:
    cdef Vocabulary names
    cdef Buffer entries, last_row_of_name, row_of_entry
    cdef str path

    cdef int add(self, Span name, float value, Py_ssize_t row, Py_ssize_t line_number) except -1 nogil
    cdef object finish(self, Py_ssize_t rows)

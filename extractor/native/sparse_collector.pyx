"""Gathers the sparse features that a parser meets in one chunk."""

from libc.stdint cimport int32_t

from extractor.native.sparse_entry cimport SparseEntry
from extractor.native.spans cimport decoded, quoted
from extractor.native.vocabulary cimport spelling

import numpy as np

from extractor.errors import InputError
from extractor.sparse import ENTRY, SparseRows


cdef class SparseCollector:
    def __init__(self, str path):
        self.path = path
        self.names = Vocabulary()
        self.entries = Buffer()
        self.last_row_of_name = Buffer()
        self.row_of_entry = Buffer()

    cdef int add(self, Span name, float value, Py_ssize_t row, Py_ssize_t line_number) except -1 nogil:
        """Adds a feature to a row, unless its value is 0. Rows must come in order, and a name only once in each."""
        cdef int32_t known = self.names.count
        cdef SparseEntry entry = SparseEntry(self.names.add(name) - 1, value)
        cdef Py_ssize_t* last_row = <Py_ssize_t*>self.last_row_of_name.reserve((known + 1) * sizeof(Py_ssize_t))
        if entry.column < known and last_row[entry.column] == row:
            with gil:
                raise InputError(f"the sparse feature {quoted(name)} occurs twice", self.path, line_number)
        last_row[entry.column] = row
        if value != 0:
            self.entries.append(&entry, sizeof(entry))
            self.row_of_entry.append(&row, sizeof(row))
        return 0

    cdef object finish(self, Py_ssize_t rows):
        """Returns the SparseRows of all that was added."""
        if not self.names.count:
            return SparseRows.empty(rows)
        names = [decoded(spelling(self.names, id)) for id in range(1, self.names.count + 1)]
        offsets = np.searchsorted(self.row_of_entry.take_array(np.intp), np.arange(rows + 1))
        return SparseRows(names, offsets, self.entries.take_array(ENTRY))

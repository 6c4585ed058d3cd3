"""The rows of feature and score files, from text and to text."""

from libc.stdint cimport int64_t
from libc.string cimport memcmp

from extractor.native.buffer cimport Buffer
from extractor.native.decimal cimport LONGEST_NUMBER, put_number, take_number, take_short_number
from extractor.native.sparse_collector cimport SparseCollector
from extractor.native.sparse_entry cimport SparseEntry
from extractor.native.spans cimport Span, byte, length, next_line, quoted, skip_spaces, span_of, take_feature_name

import numpy as np

from extractor.errors import InputError, counted


cdef struct Marker:
    Py_ssize_t line_number, rows_before
    Span line


def parse_rows(bytes text, str path, Py_ssize_t first_line, bytes marker_prefix, Py_ssize_t columns, bint allow_sparse):
    """Returns the dense rows, their sparse features, and each marker line as (line number, rows before it, text).

    A marker line is one that starts with `marker_prefix`: it opens or closes a sentence's block.
    """
    cdef Buffer values = Buffer()
    cdef Buffer markers = Buffer()
    cdef SparseCollector sparse = SparseCollector(path)
    cdef Span rest = span_of(text)
    cdef Span prefix = span_of(marker_prefix)
    cdef Span line, word, name
    cdef Py_ssize_t rows = 0
    cdef Py_ssize_t line_number = first_line - 1
    cdef Py_ssize_t count
    cdef Marker marker
    cdef float* row
    cdef float value
    cdef double exact
    with nogil:
        while next_line(&rest, &line):
            line_number += 1
            if not skip_spaces(&line) and columns:
                continue
            if length(line) > length(prefix) and line.start[0] == prefix.start[0] and (
                memcmp(line.start, prefix.start, length(prefix)) == 0
            ):
                marker.line_number = line_number
                marker.rows_before = rows
                marker.line = line
                markers.append(&marker, sizeof(marker))
                continue
            # Room for what the line can hold, as a damaged header may claim any number of columns.
            row = <float*>values.room_for((length(line) // 2 + 1) * sizeof(float))
            count = 0
            while True:
                while take_short_number(&line.start, rest.end, &exact):
                    row[count] = <float>exact
                    count += 1
                if not skip_spaces(&line):
                    break
                if take_number(&line, &row[count]):
                    count += 1
                    if line.start < line.end and line.start[0] == c" ":
                        line.start += 1
                    continue
                word = take_feature_name(&line)
                if not (allow_sparse and split_pair(word, &name, &value)):
                    with gil:
                        raise InputError(f"{quoted(word)} is not a finite number", path, line_number)
                sparse.add(name, value, rows, line_number)
            if count != columns:
                with gil:
                    cause = f"the row has {counted(count, 'value')}, but its header says {columns}"
                    raise InputError(cause, path, line_number)
            values.size += columns * sizeof(float)
            rows += 1
    marker_lines = []
    for count in range(markers.size // <Py_ssize_t>sizeof(Marker)):
        marker = (<Marker*>markers.data)[count]
        line = marker.line
        marker_lines.append((marker.line_number, marker.rows_before, line.start[:line.end - line.start]))
    return values.take_array(np.float32).reshape(rows, columns), sparse.finish(rows), marker_lines


cdef bint split_pair(Span word, Span* name, float* value) noexcept nogil:
    """Splits `name=value` at the last `=`, since names are made from words and may hold one."""
    cdef Span number = Span(word.end, word.end)
    while number.start > word.start and (number.start - 1)[0] != c"=":
        number.start -= 1
    name[0] = Span(word.start, number.start - 1)
    return length(name[0]) > 0 and length(number) > 0 and take_number(&number, value)


cdef class RowPrinter:
    """Prints dense rows, each followed by its sparse features. Threads may share it."""

    cdef const float[:, ::1] values
    cdef const int64_t[::1] sparse_offsets, label_offsets
    cdef const SparseEntry[::1] sparse_entries
    cdef bytes labels

    def __init__(self, values, sparse):
        labels = [name.encode(errors="surrogateescape") + b"=" for name in sparse.names]
        self.labels = b"".join(labels)
        self.label_offsets = np.cumsum([0, *map(len, labels)], dtype=np.int64)
        self.values = values
        self.sparse_offsets = sparse.offsets
        self.sparse_entries = sparse.entries

    def print_blocks(self, const int64_t[::1] offsets):
        """Returns the text of the rows `offsets[i]:offsets[i + 1]`, for each i."""
        cdef Buffer text = Buffer()
        cdef const byte* labels = self.labels
        cdef Py_ssize_t block, row, count = offsets.shape[0] - 1
        cdef int64_t[::1] ends = np.zeros(count + 1, np.int64)
        with nogil:
            for block in range(count):
                for row in range(offsets[block], offsets[block + 1]):
                    self.print_row(row, labels, text)
                ends[block + 1] = text.size
        return [text.data[ends[block]:ends[block + 1]] for block in range(count)]

    cdef inline int print_row(self, Py_ssize_t row, const byte* labels, Buffer text) except -1 nogil:
        cdef Py_ssize_t i
        cdef const int64_t* label
        cdef char* out = <char*>text.room_for(self.values.shape[1] * (LONGEST_NUMBER + 1))
        for i in range(self.values.shape[1]):
            out = put_value(out, self.values[row, i])
        text.size = out - text.data
        for i in range(self.sparse_offsets[row], self.sparse_offsets[row + 1]):
            label = &self.label_offsets[self.sparse_entries[i].column]
            text.append(labels + label[0], label[1] - label[0])
            out = put_value(<char*>text.room_for(LONGEST_NUMBER + 1), self.sparse_entries[i].value)
            text.size = out - text.data
        return text.append(<char*>b"\n", 1)


cdef inline char* put_value(char* out, float value) noexcept nogil:
    out = put_number(out, value)
    out[0] = c" "
    return out + 1

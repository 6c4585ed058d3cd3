"""Counts lines with memchr, without the GIL. `bytes.count` would take a tenth of an extraction of BLEU."""

from extractor.native.spans cimport Span, next_line, span_of


def count_lines(bytes text):
    """Returns the number of lines, of which the last may lack its line feed."""
    cdef Span rest = span_of(text), line
    cdef Py_ssize_t count = 0
    with nogil:
        while next_line(&rest, &line):
            count += 1
    return count

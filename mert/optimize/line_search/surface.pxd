from libc.stdint cimport int32_t

from extractor.native.buffer cimport Buffer


cdef struct Crossing:
    # Somewhere from `start` to `end` along the line, a sentence's winner changes from one row to another.
    float start, end
    int32_t old_row, new_row


cdef class ErrorSurface:
    cdef Buffer crossings

from libc.stdint cimport int32_t


cdef struct SparseEntry:  # ENTRY in sparse.py
    int32_t column
    float value

"""Memory that a kernel can grow without the GIL, and that Python frees."""

cimport cython
from cpython.buffer cimport PyBuffer_FillInfo
from libc.stdlib cimport free, realloc
from libc.string cimport memset

from extractor.native.compiler cimport uses_avx2

import numpy as np

cdef extern from * nogil:
    """
    #include <sys/mman.h>
    /* From 4 MB on, as numpy does: faulting a pool in, 4 kB at a time, takes longer than filling it. */
    static void advise_huge_pages(char* start, size_t size) {
    #ifdef MADV_HUGEPAGE
        size_t into_page = (size_t)start % 4096;
        if (size >= 1 << 22) madvise(start - into_page, size + into_page, MADV_HUGEPAGE);
    #endif
    }
    """
    void advise_huge_pages(char* start, size_t size)


def uses_vector_path():
    """Returns whether the kernels use AVX2. They do not on other processors, or with MULTIMERT_PLAIN set."""
    return uses_avx2()


@cython.final
cdef class Buffer:
    """Serves as scratch space (`reserve`, `zeroed`) or as a growing output (`append`, `room_for`), in bytes.

    Growing moves the memory, so a pointer is good only until the next call.
    """

    def __dealloc__(self):
        free(self.data)

    def __getbuffer__(self, Py_buffer* view, int flags):
        PyBuffer_FillInfo(view, self, self.data, self.size, False, flags)

    cdef void* reserve(self, Py_ssize_t size) except NULL nogil:
        """Makes room for `size` bytes in all, keeping the content, and returns their start. `self.size` stays."""
        if size < self.capacity:
            return self.data
        cdef Py_ssize_t capacity = size + self.capacity // 2 + 64
        cdef char* moved = <char*>realloc(self.data, capacity)
        if moved == NULL:
            with gil:
                raise MemoryError
        advise_huge_pages(moved, capacity)
        self.data = moved
        self.capacity = capacity
        return moved

    cdef void* zeroed(self, Py_ssize_t size) except NULL nogil:
        return memset(self.reserve(size), 0, size)

    cdef object take_array(self, object dtype):
        """Hands the content to a numpy array without a copy, and is empty afterwards."""
        cdef Buffer owner = Buffer()
        self.reserve(0)
        owner.data = self.data
        owner.size = self.size
        self.data = NULL
        self.size = 0
        self.capacity = 0
        return np.frombuffer(owner, dtype)

    cdef bytes to_bytes(self):
        return self.data[:self.size]

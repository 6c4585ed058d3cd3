cimport cython
from libc.string cimport memcpy


@cython.final
cdef class Buffer:
    cdef char* data
    cdef Py_ssize_t size, capacity

    cdef void* reserve(self, Py_ssize_t size) except NULL nogil
    cdef void* zeroed(self, Py_ssize_t size) except NULL nogil
    cdef object take_array(self, object dtype)
    cdef bytes to_bytes(self)

    cdef inline void* room_for(self, Py_ssize_t more) except NULL nogil:
        """Returns where up to `more` bytes may be written. The caller adds what it wrote to `size`."""
        if self.size + more >= self.capacity:
            self.reserve(self.size + more)
        return self.data + self.size

    cdef inline int append(self, const void* source, Py_ssize_t size) except -1 nogil:
        memcpy(self.room_for(size), source, size)
        self.size += size
        return 0

cimport cython
from libc.stdint cimport int32_t, uint32_t, uint64_t

from extractor.native.buffer cimport Buffer
from extractor.native.hashing cimport hashed


cdef struct KeySlot:
    uint64_t key
    int32_t number  # 0 in an empty slot


cdef inline uint64_t pair_key(int32_t first, int32_t second) noexcept nogil:
    return <uint64_t>first << 32 | <uint32_t>second


@cython.final
cdef class KeyTable:
    cdef KeySlot* slots
    cdef Py_ssize_t mask, count
    cdef Buffer memory, old_memory

    cdef int clear(self) except -1 nogil
    cdef int put(self, uint64_t key, int32_t number) except -1 nogil

    cdef inline KeySlot* slot_of(self, uint64_t key) noexcept nogil:
        """Returns the key's slot, or the empty one where it would go."""
        cdef Py_ssize_t at = hashed(key) & self.mask
        while self.slots[at].number and self.slots[at].key != key:
            at = (at + 1) & self.mask
        return &self.slots[at]

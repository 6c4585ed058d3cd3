"""A map from 64-bit keys to positive numbers, without the GIL."""

cimport cython
from libc.string cimport memcpy

cdef enum:
    MIN_SLOTS = 1024


@cython.final
cdef class KeyTable:
    """Maps keys to numbers by open addressing. `slot_of` looks a key up."""
    def __init__(self):
        self.memory = Buffer()
        self.old_memory = Buffer()
        self.clear()

    cdef int clear(self) except -1 nogil:
        """Empties the table.

        It halves in size, as the next content is likely similar but one large use must not last.
        """
        self.mask = max(self.mask // 2, MIN_SLOTS - 1)
        self.count = 0
        self.slots = <KeySlot*>self.memory.zeroed((self.mask + 1) * sizeof(KeySlot))
        return 0

    cdef int put(self, uint64_t key, int32_t number) except -1 nogil:
        """Sets the key's number, which must not be 0. The table doubles when it is a third full."""
        cdef KeySlot* slot = self.slot_of(key)
        self.count += slot.number == 0
        slot[0] = KeySlot(key, number)
        cdef Py_ssize_t i, old_count = self.mask + 1
        if 3 * self.count < old_count:
            return 0
        cdef KeySlot* old = <KeySlot*>self.old_memory.reserve(old_count * sizeof(KeySlot))
        memcpy(old, self.slots, old_count * sizeof(KeySlot))
        self.slots = <KeySlot*>self.memory.zeroed(2 * old_count * sizeof(KeySlot))
        self.mask = 2 * old_count - 1
        for i in range(old_count):
            if old[i].number:
                self.slot_of(old[i].key)[0] = old[i]
        return 0

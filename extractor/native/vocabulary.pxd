from libc.stdint cimport int32_t, uint64_t
from libc.string cimport memcmp

from extractor.native.buffer cimport Buffer
from extractor.native.compiler cimport four_bytes
from extractor.native.hashing cimport hashed, mixed
from extractor.native.spans cimport Span, byte, length

cdef enum:
    UNKNOWN = 0
    EXACT_KEY_LENGTH = 8


cdef struct WordSlot:
    uint64_t key
    int32_t length, id


cdef class Vocabulary:
    cdef int32_t count
    cdef Py_ssize_t mask
    cdef WordSlot* slots
    cdef Buffer slot_memory, spellings

    cdef int clear(self, Py_ssize_t expected) except -1 nogil
    cdef int32_t add(self, Span word) except -1 nogil
    cdef int resize(self, Py_ssize_t expected) except -1 nogil


cdef inline uint64_t key_of(Span word) noexcept nogil:
    """A word's hash. Up to EXACT_KEY_LENGTH bytes, words of one length never share it, so need no comparison."""
    cdef Py_ssize_t i, size = length(word)
    if size < 4:
        return word.start[0] | word.start[size >> 1] << 8 | word.start[size - 1] << 16 if size else 0
    cdef uint64_t key = mixed(0, four_bytes(word.start) | four_bytes(word.end - 4) << 32)
    for i in range(4, size - 4, 4):
        key = mixed(key, four_bytes(word.start + i))
    return key


cdef inline Span spelling(Vocabulary vocabulary, int32_t id) noexcept nogil:
    return (<Span*>vocabulary.spellings.data)[id - 1]


cdef inline WordSlot* slot_of(Vocabulary vocabulary, Span word, uint64_t key) noexcept nogil:
    """The word's slot, or the empty one, whose id is UNKNOWN, where it would go."""
    cdef Py_ssize_t at = hashed(key)
    cdef WordSlot* slot
    while True:
        slot = &vocabulary.slots[at & vocabulary.mask]
        if slot.id == UNKNOWN or slot.key == key and slot.length == length(word) and (
            slot.length <= EXACT_KEY_LENGTH
            or memcmp(spelling(vocabulary, slot.id).start, word.start, slot.length) == 0
        ):
            return slot
        at += 1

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
    """Returns a word's hash.

    Words of one length, up to EXACT_KEY_LENGTH bytes, never share a hash, so they need no comparison.
    """
    cdef Py_ssize_t i, size = length(word)
    if not size:
        return 0
    # Words' lengths cannot be predicted, so a short word reads its halves from elsewhere rather than branch.
    cdef const byte* halves = word.start if size >= 4 else <const byte*>b"    "
    cdef uint64_t key = four_bytes(halves) | four_bytes(halves + max(size - 4, 0)) << 32
    key = mixed(0, key if size >= 4 else word.start[0] | word.start[size >> 1] << 8 | word.start[size - 1] << 16)
    for i in range(4, size - 4, 4):
        key = mixed(key, four_bytes(word.start + i))
    return key


cdef inline Span spelling(Vocabulary vocabulary, int32_t id) noexcept nogil:
    return (<Span*>vocabulary.spellings.data)[id - 1]


cdef inline WordSlot* slot_of(Vocabulary vocabulary, Span word, uint64_t key) noexcept nogil:
    """Returns the word's slot, or the empty one, whose id is UNKNOWN, where it would go."""
    cdef Py_ssize_t at = hashed(key)
    cdef WordSlot* slot
    cdef uint64_t differs
    while True:
        slot = &vocabulary.slots[at & vocabulary.mask]
        differs = (slot.key ^ key) | (slot.length ^ length(word))
        # One branch for both a word that is there and one that is not, as nothing predicts which it will be
        if not differs & -<uint64_t>(slot.id != UNKNOWN) and (
            length(word) <= EXACT_KEY_LENGTH
            or slot.id == UNKNOWN
            or memcmp(spelling(vocabulary, slot.id).start, word.start, slot.length) == 0
        ):
            return slot
        at += 1

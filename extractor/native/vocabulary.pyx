"""Numbers for words, without the GIL."""

from extractor.native.hashing cimport slots_for


cdef class Vocabulary:
    """Numbers distinct words from 1. The words are views, so their text must outlive the vocabulary."""

    def __init__(self):
        self.slot_memory = Buffer()
        self.spellings = Buffer()
        self.clear(0)

    cdef int clear(self, Py_ssize_t expected) except -1 nogil:
        self.count = self.spellings.size = 0
        return self.resize(expected)

    cdef int32_t add(self, Span word) except -1 nogil:
        """Returns the word's id, and gives it one if it is new."""
        if 4 * self.count > self.mask:
            self.resize(2 * self.count)
        cdef uint64_t key = key_of(word)
        cdef WordSlot* slot = slot_of(self, word, key)
        if slot.id == UNKNOWN:
            self.spellings.append(&word, sizeof(Span))
            self.count += 1
            slot[0] = WordSlot(key, length(word), self.count)
        return slot.id

    cdef int resize(self, Py_ssize_t expected) except -1 nogil:
        cdef int32_t id
        cdef Span word
        self.mask = slots_for(expected) - 1
        self.slots = <WordSlot*>self.slot_memory.zeroed((self.mask + 1) * sizeof(WordSlot))
        for id in range(1, self.count + 1):
            word = spelling(self, id)
            slot_of(self, word, key_of(word))[0] = WordSlot(key_of(word), length(word), id)
        return 0

cimport cython
from libc.stdint cimport int32_t, uint8_t, uint64_t

from extractor.native.hashing cimport mixed

cdef enum:
    PREFIX_SHIFT = 40  # a key shifted by this is its bit's index in `prefixes`


cdef inline uint64_t extended_key(uint64_t phrase_key, uint64_t word_key) noexcept nogil:
    """Returns the key of the phrase with one more word.

    The empty phrase has the key 0, and a word is its own phrase.
    """
    return mixed(phrase_key, 0) ^ word_key


@cython.final
cdef class Paraphrases:
    cdef readonly Py_ssize_t longest, entry_count
    cdef const uint64_t[::1] keys
    cdef const int32_t[::1] buckets
    cdef const int32_t[::1] outgoing_offsets, targets, incoming_offsets, sources, incoming_entries
    cdef const float[::1] probabilities
    cdef const uint8_t[::1] prefixes

    cdef int32_t number_of(self, uint64_t key) noexcept nogil

    cdef inline bint may_start_another(self, uint64_t key) noexcept nogil:
        """Returns whether a longer phrase of the table may start with this one. It errs only by saying yes."""
        return self.prefixes[key >> PREFIX_SHIFT >> 3] >> (key >> PREFIX_SHIFT & 7) & 1

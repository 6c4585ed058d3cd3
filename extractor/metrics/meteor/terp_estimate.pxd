cimport cython
from libc.stdint cimport int32_t, uint8_t, uint32_t

from extractor.metrics.edit.banded_distance cimport Rotation
from extractor.metrics.meteor.alignment.matcher cimport Link
from extractor.native.buffer cimport Buffer

cdef extern from *:
    """
    #define DELETION 1.4269364675533365
    #define INSERTION 0.2588527567630183
    #define SUBSTITUTION 1.5565478292505814
    """
    const double DELETION, INSERTION, SUBSTITUTION  # TERp-A's costs; it is the hypothesis that deletes or inserts

cdef enum:
    LONGEST_PHRASE = 30  # MAX_WORDS in paraphrases.py


cdef struct Paraphrasable:
    # The phrases that start at one word of the hypothesis, and have a paraphrase in the reference.
    uint32_t sizes  # bit k is for the phrase of k words
    int32_t reach  # how many words it takes to know that there are no more
    int32_t[LONGEST_PHRASE + 1] first_link  # by size


cdef struct Arrangement:
    # The hypothesis, after some shifts.
    int32_t* order  # for each position, the word's first position
    const Paraphrasable** phrases


@cython.final
cdef class ShiftEstimator:
    cdef Py_ssize_t length, reference_length, longest_phrase
    cdef Py_ssize_t columns  # of a row: whole vectors, and one to spare. Those past the reference change nothing
    cdef int32_t* word_savings
    cdef int32_t* forward
    cdef int32_t* backward
    cdef int32_t* trial
    cdef Buffer memory

    cdef int set_pair(self, const uint8_t* matches, Py_ssize_t length, Py_ssize_t reference_length,
                      Py_ssize_t longest_phrase) except -1 nogil
    cdef double margin(self) noexcept nogil
    cdef void set_words(self, Arrangement words, const Link* links) noexcept nogil
    cdef double least_cost(self, Arrangement shifted, const Link* links, Rotation shift) noexcept nogil

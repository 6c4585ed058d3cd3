from libc.stdint cimport int32_t, uint8_t, uint64_t

from extractor.metrics.edit.banded_distance cimport Rotation
from extractor.metrics.meteor.alignment.matcher cimport Link, Matcher
from extractor.metrics.meteor.terp_estimate cimport Arrangement, Paraphrasable
from extractor.native.buffer cimport Buffer
from extractor.text.words cimport Segment, word_t


cdef enum MatchKind:
    DIFFERENT, SIMILAR, IDENTICAL  # stems and synonyms are similar


cdef struct Edit:
    int32_t hypothesis_words, reference_words


cdef class EditTable:
    cdef EditTable inner  # compares a paraphrase's two sides; without it, none are used
    cdef Matcher matcher
    cdef Segment hypothesis, reference
    cdef uint8_t* match_kind  # a MatchKind for each hypothesis word, as before any shift, and each reference word
    cdef double* pairing_cost  # likewise
    cdef Arrangement words, trial  # as shifted so far, and with one more shift
    cdef Paraphrasable* phrases  # of `words`
    cdef Paraphrasable* trial_phrases  # those that `trial` does not share
    cdef Paraphrasable* spare_phrases
    cdef double* table  # a row for each count of the hypothesis' words, and a column for each of the reference's
    cdef double* trial_table
    cdef int32_t* aligned  # for each reference word, the position of its hypothesis word, or of the last before it
    cdef int32_t* wrong_before  # how many of the hypothesis' words before each position are not matched exactly
    cdef int32_t* missed_before  # the same for the reference
    cdef Buffer memory

    cdef double edits(self, Matcher matcher, Segment hypothesis, Py_ssize_t start, Py_ssize_t length) except -1 nogil
    cdef int set_pair(self, Segment hypothesis, Py_ssize_t start, Py_ssize_t length) except -1 nogil
    cdef double cost_of(self, Arrangement words, Py_ssize_t unchanged, double* cells) noexcept nogil
    cdef void mark_errors(self) noexcept nogil
    cdef int set_trial(self, Rotation shift) except -1 nogil
    cdef void keep_trial(self, Py_ssize_t unchanged, bint has_rows) noexcept nogil
    cdef Paraphrasable* find_phrases(self, const int32_t* order, Py_ssize_t start,
                                     Paraphrasable* entry) except NULL nogil
    cdef Edit last_edit(self, Py_ssize_t i, Py_ssize_t j) noexcept nogil

    cdef inline Link* links(self) noexcept nogil:
        """Returns the matcher's links, which move whenever a new phrase is looked up."""
        return <Link*>self.matcher.links.data

    cdef inline uint8_t match_at(self, Py_ssize_t position, Py_ssize_t j) noexcept nogil:
        return self.match_kind[self.words.order[position] * self.reference.length + j]

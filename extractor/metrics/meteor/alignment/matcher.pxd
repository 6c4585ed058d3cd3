cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t

from extractor.native.buffer cimport Buffer
from extractor.native.key_table cimport KeyTable
from extractor.metrics.meteor.lexicon.phrases cimport Paraphrases
from extractor.text.words cimport Segment, word_t

cdef enum:
    FILTER_SIZE = 1 << 13

cdef enum Module:  # MODULES in lexicon.py
    EXACT, STEM, SYNONYM, PARAPHRASE, MODULE_COUNT


cdef struct Word:
    uint64_t key, stem_key
    int64_t is_function_word


cdef struct Sense:
    int32_t start, length
    uint64_t key


cdef struct Link:
    int32_t start  # of the reference's words that a hypothesis phrase matches
    int32_t length  # 0 ends a phrase's links
    Module module
    int32_t entry  # of the paraphrase table if that leads from the reference's words to the phrase, or else -1
    double cost  # NaN until TERp's search fills it in


@cython.final
cdef class Matcher:
    cdef const Word[::1] vocabulary
    cdef const uint64_t[::1] synsets
    cdef const int64_t[::1] synset_offsets, sense_offsets
    cdef const Sense[::1] senses
    cdef Paraphrases paraphrases
    cdef bint[MODULE_COUNT] is_on
    cdef bint has_senses
    cdef Py_ssize_t longest, longest_synonym  # of the phrases that can have links
    cdef Segment reference
    cdef uint8_t[FILTER_SIZE] may_hold  # by a phrase number's low bits: whether the reference may hold it
    cdef KeyTable last_posting, first_link
    cdef Buffer postings, links

    cdef int open_reference(self, Segment reference, Py_ssize_t line) except -1 nogil
    cdef Py_ssize_t find_links(self, Segment phrase, uint64_t key) except -1 nogil
    cdef int add_posting(self, Module module, uint64_t key, Py_ssize_t start, Py_ssize_t length) except -1 nogil
    cdef int add_links(self, Module module, uint64_t key, Segment phrase, int32_t entry,
                       Py_ssize_t first) except -1 nogil

    cdef inline bint may_grow(self, uint64_t key, Py_ssize_t length) noexcept nogil:
        """Returns whether a longer phrase that starts with this one can have links."""
        if length < self.longest_synonym:
            return True
        return self.is_on[<int>PARAPHRASE] and self.paraphrases.may_start_another(key)

    cdef inline Link* links_of(self, Segment phrase, uint64_t key) except NULL nogil:
        """Returns the phrase's links, ended by one of length 0. The pointer is valid until the next call."""
        cdef Py_ssize_t first = self.first_link.slot_of(key).number
        if not first:
            first = self.find_links(phrase, key)
        return <Link*>self.links.data + first


cdef class MatchKernel:
    cdef Matcher matcher

    cdef int open_reference(self) except -1 nogil
    cdef int count(self, Segment hypothesis, float* row) except -1 nogil

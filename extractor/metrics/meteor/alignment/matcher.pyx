"""Finds the words of a reference that a phrase matches: exactly, by stem, as a synonym or as a paraphrase.

The hypotheses of a sentence share most of their phrases, so each phrase is looked up once for a reference.
"""

cimport cython
from libc.math cimport NAN
from libc.string cimport memset

from extractor.metrics.meteor.lexicon.phrases cimport extended

import numpy as np

from extractor.metrics.meteor.lexicon.lexicon import MODULES
from extractor.metrics.meteor.lexicon.senses import LONGEST_EXPRESSION

cdef enum:
    NO_LINKS = 1  # where `links` has a bare end


cdef struct Place:
    int32_t start
    int32_t length
    int32_t before  # the number, from 1, of the last place with the same key


@cython.final
cdef class Matcher:
    """One thread's working memory for a batch of SegmentPairs."""

    def __init__(self, pairs):
        self.vocabulary, self.synsets, self.synset_offsets = pairs.vocabulary, pairs.synsets, pairs.synset_offsets
        self.has_senses, self.paraphrases = pairs.senses is not None, pairs.lexicon.paraphrases
        self.is_on = [module in pairs.lexicon.modules for module in MODULES]
        self.longest_synonym = LONGEST_EXPRESSION if self.has_senses else 1
        self.longest = max(self.paraphrases.longest if self.is_on[<int>PARAPHRASE] else 1, self.longest_synonym)
        if self.has_senses:
            self.senses, self.sense_offsets = pairs.senses, pairs.sense_offsets
        self.last_place, self.first_link, self.places, self.links = KeyTable(), KeyTable(), Buffer(), Buffer()

    cdef int open_reference(self, Segment reference, Py_ssize_t line) except -1 nogil:
        cdef Py_ssize_t start, end, i
        cdef word_t word
        cdef uint64_t key
        cdef int32_t phrase
        self.reference, self.places.size, self.links.size = reference, 0, (NO_LINKS + 1) * sizeof(Link)
        self.links.zeroed(self.links.size)
        self.last_place.clear()
        self.first_link.clear()
        memset(self.may_hold, False, SIEVE)
        for start in range(reference.length):
            word, key = reference.words[start], 0
            self.add_place(EXACT, self.vocabulary[word].key, start, 1)
            self.add_place(STEM, self.vocabulary[word].stem_key, start, 1)
            if not self.has_senses:
                for i in range(self.synset_offsets[word], self.synset_offsets[word + 1]):
                    self.add_place(SYNONYM, self.synsets[i], start, 1)
            if self.is_on[<int>PARAPHRASE]:
                for end in range(start, min(start + self.longest, reference.length)):
                    key = extended(key, self.vocabulary[reference.words[end]].key)
                    phrase = self.paraphrases.number_of(key)
                    if phrase >= 0:
                        self.may_hold[phrase & (SIEVE - 1)] = True
                        self.add_place(PARAPHRASE, phrase, start, end + 1 - start)
                    if not self.paraphrases.may_start_another(key):
                        break
        if self.has_senses:
            for i in range(self.sense_offsets[line], self.sense_offsets[line + 1]):
                self.add_place(SYNONYM, self.senses[i].key, self.senses[i].start, self.senses[i].length)
        return 0

    cdef int add_place(self, Module module, uint64_t key, Py_ssize_t start, Py_ssize_t length) except -1 nogil:
        cdef Place place = Place(start, length, self.last_place.slot_of(salted(key, module)).number)
        if self.is_on[<int>module]:
            self.places.append(&place, sizeof(Place))
            self.last_place.put(salted(key, module), self.places.size // sizeof(Place))
        return 0

    cdef Py_ssize_t find_links(self, Segment phrase, uint64_t key) except -1 nogil:
        cdef Py_ssize_t i, first = self.links.size // sizeof(Link)
        cdef word_t word = phrase.words[0]
        if phrase.length == 1:
            self.link_places(EXACT, key, phrase, -1, first)
            self.link_places(STEM, self.vocabulary[word].stem_key, phrase, -1, first)
            for i in range(self.synset_offsets[word], self.synset_offsets[word + 1]):
                self.link_places(SYNONYM, self.synsets[i], phrase, -1, first)
        elif self.has_senses:
            self.link_places(SYNONYM, key, phrase, -1, first)
        cdef int32_t number = self.paraphrases.number_of(key) if self.is_on[<int>PARAPHRASE] else -1
        if number >= 0:
            for i in range(self.paraphrases.incoming_offsets[number], self.paraphrases.incoming_offsets[number + 1]):
                if self.may_hold[self.paraphrases.sources[i] & (SIEVE - 1)]:
                    self.link_places(PARAPHRASE, self.paraphrases.sources[i], phrase,
                                     self.paraphrases.incoming_entries[i], first)
            for i in range(self.paraphrases.outgoing_offsets[number], self.paraphrases.outgoing_offsets[number + 1]):
                if self.may_hold[self.paraphrases.targets[i] & (SIEVE - 1)]:
                    self.link_places(PARAPHRASE, self.paraphrases.targets[i], phrase, -1, first)
        if self.links.size == first * <Py_ssize_t>sizeof(Link):
            first = NO_LINKS
        else:
            (<Link*>self.links.room_for(sizeof(Link))).length = 0
            self.links.size += sizeof(Link)
        self.first_link.put(key, first)
        return first

    cdef int link_places(self, Module module, uint64_t key, Segment phrase, int32_t entry,
                         Py_ssize_t first) except -1 nogil:
        """Equal words are no stems or synonyms of each other, and synonyms count once for all their synsets."""
        cdef Place place = Place(0, 0, self.last_place.slot_of(salted(key, module)).number)
        cdef Link link
        while place.before:
            place = (<Place*>self.places.data)[place.before - 1]
            link = Link(place.start, place.length, module, entry, NAN)
            if module in (STEM, SYNONYM) and place.length == phrase.length == 1:
                if self.reference.words[place.start] == phrase.words[0]:
                    continue
            if module != SYNONYM or not has_link(self.links, first, link):
                self.links.append(&link, sizeof(Link))
        return 0


cdef inline uint64_t salted(uint64_t key, Module module) noexcept nogil:
    return key ^ <uint64_t>module << 56


cdef bint has_link(Buffer links, Py_ssize_t first, Link wanted) noexcept nogil:
    cdef Link link
    for link in (<Link*>links.data)[first:links.size // sizeof(Link)]:
        if link.start == wanted.start and link.length == wanted.length and link.module == wanted.module:
            return True
    return False


cdef class MatchKernel:
    """One thread's working memory for a metric over matches."""

    cdef int open_reference(self) except -1 nogil:
        """The matcher has a new reference."""
        return 0

    cdef int count(self, Segment hypothesis, float* row) except -1 nogil:
        """Fills a row of zeros."""
        with gil:
            raise NotImplementedError

    def rows(self, pairs, Py_ssize_t width):
        """A row for each of the SegmentPairs."""
        cdef const word_t[::1] words = np.append(pairs.words, np.int32(0))  # so that an empty line has an address
        cdef const int64_t[::1] offsets = pairs.line_offsets, references = pairs.reference_lines
        cdef const int64_t[::1] hypotheses = pairs.hypothesis_lines
        rows = np.zeros((len(hypotheses), width), np.float32)
        cdef float[:, ::1] out = rows
        cdef Py_ssize_t pair, line
        self.matcher = Matcher(pairs)
        with nogil:
            for pair in range(out.shape[0]):
                line = references[pair]
                if pair == 0 or line != references[pair - 1]:
                    self.matcher.open_reference(Segment(&words[offsets[line]], offsets[line + 1] - offsets[line]), line)
                    self.open_reference()
                line = hypotheses[pair]
                self.count(Segment(&words[offsets[line]], offsets[line + 1] - offsets[line]), &out[pair, 0])
        return rows

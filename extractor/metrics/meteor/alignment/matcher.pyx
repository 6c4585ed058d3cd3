"""Finds the words of a reference that a phrase matches: exactly, by stem, as a synonym or as a paraphrase.

Each reference gets an inverted index, from its words, stems, synsets and paraphrasable phrases to their positions (the
postings). Looking a hypothesis phrase up in it gives that phrase's links. The hypotheses of a sentence share most of
their phrases, so the links are cached until the next reference.
"""

cimport cython
from libc.math cimport NAN
from libc.string cimport memset

from extractor.metrics.meteor.lexicon.phrases cimport extended_key

import numpy as np

from extractor.metrics.meteor.lexicon.lexicon import MODULES
from extractor.metrics.meteor.lexicon.senses import LONGEST_EXPRESSION

cdef enum:
    NO_LINKS = 1  # the index in `links` of an empty list, for all phrases that match nothing


cdef struct Posting:
    int32_t start, length  # in the reference
    int32_t previous  # the number, from 1, of the previous posting with the same key; 0 if none


@cython.final
cdef class Matcher:
    """Finds phrases' links, with one thread's working memory for a batch of SegmentPairs."""

    def __init__(self, pairs):
        self.vocabulary = pairs.vocabulary
        self.synsets = pairs.synsets
        self.synset_offsets = pairs.synset_offsets
        self.has_senses = pairs.senses is not None
        self.paraphrases = pairs.lexicon.paraphrases
        self.is_on = [module in pairs.lexicon.modules for module in MODULES]
        self.longest_synonym = LONGEST_EXPRESSION if self.has_senses else 1
        self.longest = max(self.paraphrases.longest if self.is_on[<int>PARAPHRASE] else 1, self.longest_synonym)
        if self.has_senses:
            self.senses = pairs.senses
            self.sense_offsets = pairs.sense_offsets
        self.last_posting = KeyTable()
        self.first_link = KeyTable()
        self.postings = Buffer()
        self.links = Buffer()

    cdef int open_reference(self, Segment reference, Py_ssize_t line) except -1 nogil:
        """Indexes a new reference, which is this line of the SegmentPairs, and forgets the cached links."""
        cdef Py_ssize_t start, end, i
        cdef word_t word
        cdef uint64_t key
        cdef int32_t phrase
        self.reference = reference
        self.postings.size = 0
        self.links.size = (NO_LINKS + 1) * sizeof(Link)
        self.links.zeroed(self.links.size)
        self.last_posting.clear()
        self.first_link.clear()
        memset(self.may_hold, False, FILTER_SIZE)
        for start in range(reference.length):
            word = reference.words[start]
            key = 0
            self.add_posting(EXACT, self.vocabulary[word].key, start, 1)
            self.add_posting(STEM, self.vocabulary[word].stem_key, start, 1)
            if not self.has_senses:
                for i in range(self.synset_offsets[word], self.synset_offsets[word + 1]):
                    self.add_posting(SYNONYM, self.synsets[i], start, 1)
            if self.is_on[<int>PARAPHRASE]:
                for end in range(start, min(start + self.longest, reference.length)):
                    key = extended_key(key, self.vocabulary[reference.words[end]].key)
                    phrase = self.paraphrases.number_of(key)
                    if phrase >= 0:
                        self.may_hold[phrase & (FILTER_SIZE - 1)] = True
                        self.add_posting(PARAPHRASE, phrase, start, end + 1 - start)
                    if not self.paraphrases.may_start_another(key):
                        break
        if self.has_senses:
            for i in range(self.sense_offsets[line], self.sense_offsets[line + 1]):
                self.add_posting(SYNONYM, self.senses[i].key, self.senses[i].start, self.senses[i].length)
        return 0

    cdef int add_posting(self, Module module, uint64_t key, Py_ssize_t start, Py_ssize_t length) except -1 nogil:
        cdef Posting posting = Posting(start, length, self.last_posting.slot_of(module_key(key, module)).number)
        if self.is_on[<int>module]:
            self.postings.append(&posting, sizeof(Posting))
            self.last_posting.put(module_key(key, module), self.postings.size // sizeof(Posting))
        return 0

    cdef Py_ssize_t find_links(self, Segment phrase, uint64_t key) except -1 nogil:
        """Looks the phrase up with each module, caches its links, and returns the index of the first."""
        cdef Py_ssize_t i, first = self.links.size // sizeof(Link)
        cdef word_t word = phrase.words[0]
        if phrase.length == 1:
            self.add_links(EXACT, key, phrase, -1, first)
            self.add_links(STEM, self.vocabulary[word].stem_key, phrase, -1, first)
            for i in range(self.synset_offsets[word], self.synset_offsets[word + 1]):
                self.add_links(SYNONYM, self.synsets[i], phrase, -1, first)
        elif self.has_senses:
            self.add_links(SYNONYM, key, phrase, -1, first)
        cdef int32_t number = self.paraphrases.number_of(key) if self.is_on[<int>PARAPHRASE] else -1
        if number >= 0:
            for i in range(self.paraphrases.incoming_offsets[number], self.paraphrases.incoming_offsets[number + 1]):
                if self.may_hold[self.paraphrases.sources[i] & (FILTER_SIZE - 1)]:
                    self.add_links(PARAPHRASE, self.paraphrases.sources[i], phrase,
                                   self.paraphrases.incoming_entries[i], first)
            for i in range(self.paraphrases.outgoing_offsets[number], self.paraphrases.outgoing_offsets[number + 1]):
                if self.may_hold[self.paraphrases.targets[i] & (FILTER_SIZE - 1)]:
                    self.add_links(PARAPHRASE, self.paraphrases.targets[i], phrase, -1, first)
        if self.links.size == first * <Py_ssize_t>sizeof(Link):
            first = NO_LINKS
        else:
            (<Link*>self.links.room_for(sizeof(Link))).length = 0
            self.links.size += sizeof(Link)
        self.first_link.put(key, first)
        return first

    cdef int add_links(self, Module module, uint64_t key, Segment phrase, int32_t entry,
                       Py_ssize_t first) except -1 nogil:
        """Links the phrase, whose links start at `first`, to each posting of this key.

        A word is no stem match or synonym of itself, and synonyms that share several synsets get only one link.
        """
        cdef Posting posting = Posting(0, 0, self.last_posting.slot_of(module_key(key, module)).number)
        cdef Link link
        while posting.previous:
            posting = (<Posting*>self.postings.data)[posting.previous - 1]
            link = Link(posting.start, posting.length, module, entry, NAN)
            if module in (STEM, SYNONYM) and posting.length == phrase.length == 1:
                if self.reference.words[posting.start] == phrase.words[0]:
                    continue
            if module != SYNONYM or not has_link(self.links, first, link):
                self.links.append(&link, sizeof(Link))
        return 0


cdef inline uint64_t module_key(uint64_t key, Module module) noexcept nogil:
    """Keeps the modules' keys apart in one table."""
    return key ^ <uint64_t>module << 56


cdef bint has_link(Buffer links, Py_ssize_t first, Link wanted) noexcept nogil:
    cdef Link link
    for link in (<Link*>links.data)[first:links.size // sizeof(Link)]:
        if link.start == wanted.start and link.length == wanted.length and link.module == wanted.module:
            return True
    return False


cdef class MatchKernel:
    """Computes the statistics of a metric over matches, with one thread's working memory."""

    cdef int open_reference(self) except -1 nogil:
        """Lets a subclass prepare, whenever the matcher has moved to a new reference."""
        return 0

    cdef int count(self, Segment hypothesis, float* row) except -1 nogil:
        """Writes the hypothesis' statistics into `row`, which starts as zeros."""
        with gil:
            raise NotImplementedError

    def rows(self, pairs, Py_ssize_t width):
        """Returns an array (pairs, width) of statistics for the SegmentPairs."""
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

"""Clipped n-gram matches: each n-gram of a hypothesis counts at most as often as a single reference has it."""

cimport cython
from libc.string cimport memset

from extractor.native.hashing cimport hashed, slots_for
from extractor.native.vocabulary cimport UNKNOWN


@cython.final
cdef class Ngrams:
    """Holds the references' n-grams as a trie, whose edges (an n-gram and one more word) are in one hash table.

    A unigram's number is its word's id, and longer n-grams are numbered after those.
    """

    def __init__(self, Py_ssize_t orders):
        self.orders = orders
        self.ngram_memory = Buffer()
        self.extension_memory = Buffer()

    cdef int set_references(self, const Segment* references, Py_ssize_t count, word_t largest_word) except -1 nogil:
        """Builds the trie of these references, in place of the one before."""
        cdef Py_ssize_t i, words = 0
        for i in range(count):
            words += references[i].length
        self.mask = slots_for((self.orders - 1) * words) - 1
        self.extensions = <Extension*>self.extension_memory.zeroed((self.mask + 1) * sizeof(Extension))
        self.ngrams = <Ngram*>self.ngram_memory.zeroed((self.orders * words + largest_word + 1) * sizeof(Ngram))
        self.last_ngram = largest_word
        self.segment_number = 0
        for i in range(count):
            add_reference(self, references[i])
        return 0

    cdef void match(self, Segment hypothesis, int32_t* matches) noexcept nogil:
        """Sets `matches` to the clipped count of each order.

        From each word, it walks down the trie as far as it can.
        """
        cdef Py_ssize_t start, order, orders = self.orders
        cdef int32_t ngram
        memset(matches, 0, orders * sizeof(int32_t))
        self.segment_number += 1
        for start in range(hypothesis.length):
            ngram = hypothesis.words[start]
            order = 0
            while ngram != UNKNOWN:
                matches[order] += count_once_more(self, ngram) <= self.ngrams[ngram].max_count
                order += 1
                if order == orders or start + order == hypothesis.length:
                    break
                ngram = extension_of(self, ngram, hypothesis.words[start + order]).ngram


cdef void add_reference(Ngrams trie, Segment reference) noexcept nogil:
    cdef Py_ssize_t start, end
    cdef int32_t ngram
    cdef Extension* extension
    trie.segment_number += 1
    for start in range(reference.length):
        ngram = reference.words[start]
        for end in range(start, min(start + trie.orders, reference.length)):
            if end > start:
                extension = extension_of(trie, ngram, reference.words[end])
                if not extension.key:
                    trie.last_ngram += 1
                    extension[0] = Extension(extension_key(ngram, reference.words[end]), trie.last_ngram)
                ngram = extension.ngram
            trie.ngrams[ngram].max_count = max(count_once_more(trie, ngram), trie.ngrams[ngram].max_count)


cdef inline int32_t count_once_more(Ngrams trie, int32_t number) noexcept nogil:
    """Counts one more occurrence in the current segment, and returns the count.

    Each count is stamped with its segment's number, so that nothing needs clearing between segments.
    """
    cdef Ngram* ngram = &trie.ngrams[number]
    ngram.seen = ngram.seen * (ngram.seen_in == trie.segment_number) + 1  # a branch here would be mispredicted
    ngram.seen_in = trie.segment_number
    return ngram.seen


cdef inline Extension* extension_of(Ngrams trie, int32_t ngram, word_t word) noexcept nogil:
    """Returns the slot of the n-gram followed by the word, or the empty one where it would go."""
    cdef uint64_t key = extension_key(ngram, word)
    cdef Py_ssize_t at = hashed(key) & trie.mask
    while trie.extensions[at].key and trie.extensions[at].key != key:
        at = (at + 1) & trie.mask
    return &trie.extensions[at]


cdef inline uint64_t extension_key(int32_t ngram, word_t word) noexcept nogil:
    return <uint64_t>ngram << 32 | <uint64_t>word

"""Phrases as 64-bit hash keys, and a paraphrase table over them.

With keys, the table needs no vocabulary and stores no text. Among ten million phrases, the chance that any two share a
key is 3 in a million.
"""

cimport cython
from libc.math cimport NAN

from extractor.native.buffer cimport Buffer
from extractor.native.decimal cimport take_number
from extractor.native.spans cimport Span, length, next_line, skip_spaces, span_of, take_word

import numpy as np

BUCKET_BITS = 20
cdef int BUCKET_SHIFT = 64 - BUCKET_BITS
_KEYED_LINE = np.dtype([("key", np.uint64), ("words", np.int32), ("number", np.float32)])


cdef struct KeyedLine:
    uint64_t key
    int32_t words
    float number


cdef KeyedLine keyed(Span text, uint8_t* prefixes) noexcept nogil:
    cdef KeyedLine line = KeyedLine(0, 0, NAN)
    cdef Span word, rest
    cdef Py_ssize_t i
    cdef uint64_t word_key
    cdef float number
    while skip_spaces(&text):
        if prefixes and line.words:
            prefixes[line.key >> PREFIX_SHIFT >> 3] |= 1 << (line.key >> PREFIX_SHIFT & 7)
        word = take_word(&text)
        word_key = 1
        for i in range(length(word)):
            word_key = mixed(word_key, word.start[i] + 256)
        line.key = extended_key(line.key, word_key)
        line.words = line.words + 1
        rest = word
        line.number = number if line.words == 1 and take_number(&rest, &number) else NAN
    return line


def phrase_key(bytes phrase):
    """Returns the phrase's key."""
    return keyed(span_of(phrase), NULL).key


def no_prefixes():
    """Returns an empty bit set for `keyed_lines` to fill."""
    return np.zeros(1 << (64 - PREFIX_SHIFT - 3), np.uint8)


def keyed_lines(bytes text, uint8_t[::1] prefixes=None):
    """Returns for each line its key, its count of words, and its value if it is a number, or else NaN.

    It sets a bit in `prefixes` for each shorter phrase that starts a line.
    """
    cdef Buffer lines = Buffer()
    cdef Span rest = span_of(text), line
    cdef KeyedLine entry
    with nogil:
        while next_line(&rest, &line):
            entry = keyed(line, NULL if prefixes is None else &prefixes[0])
            lines.append(&entry, sizeof(entry))
    return lines.take_array(_KEYED_LINE)


@cython.final
cdef class Paraphrases:
    """Holds a paraphrase table, from the arrays that paraphrases.py compiles. Threads may share it.

    A phrase's number is its index in the sorted `keys`, and `buckets` has where the keys with each value of the top
    bits start. An entry leads from a source phrase to a target phrase. Entries are sorted by source, so
    `outgoing_offsets` gives a phrase's range of `targets` and `probabilities`. For the other direction,
    `incoming_offsets` gives its range of `sources` and `incoming_entries`.
    """

    def __init__(self, longest, keys, buckets, outgoing_offsets, targets, incoming_offsets, sources, incoming_entries,
                 probabilities, prefixes):
        self.longest = longest[0]
        self.entry_count = len(targets)
        self.keys = keys
        self.buckets = buckets
        self.prefixes = prefixes
        self.outgoing_offsets = outgoing_offsets
        self.targets = targets
        self.probabilities = probabilities
        self.incoming_offsets = incoming_offsets
        self.sources = sources
        self.incoming_entries = incoming_entries

    cdef int32_t number_of(self, uint64_t key) noexcept nogil:
        """Returns the phrase's number, or -1."""
        cdef int32_t number
        for number in range(self.buckets[key >> BUCKET_SHIFT], self.buckets[(key >> BUCKET_SHIFT) + 1]):
            if self.keys[number] == key:
                return number
        return -1

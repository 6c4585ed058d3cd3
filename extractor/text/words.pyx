"""Hypotheses and their references as small integers, ready for a word metric. Its "words" may be characters.

Ids are local to a sentence, so the metrics' tables are small. Words that are in no reference all become UNKNOWN,
which makes most of an n-best list repeat; each distinct hypothesis is kept once.
"""

from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcmp

from extractor.native.hashing cimport hashed, slots_for
from extractor.native.spans cimport Span, byte, length, skip_spaces
from extractor.text.units cimport Unit, most_units, split_units
from extractor.native.vocabulary cimport Vocabulary, key_of, slot_of

import numpy as np


cdef class Words:
    """Holds a batch as Sentences of word ids, each with its references and its distinct hypotheses.

    `text` holds a hypothesis a line. Reference r of sentence s starts at `reference_offsets[r, s]` in `reference_text`.
    The distinct hypotheses are numbered through all sentences, and line i equals number `distinct_of_row[i]`.
    """

    def __init__(self, bytes text, const int64_t[::1] offsets, sentence_ids,
                 bytes reference_text, const int64_t[:, ::1] reference_offsets, Unit unit):
        cdef Py_ssize_t rows = len(sentence_ids)
        if offsets.shape[0] != rows + 1:
            raise ValueError("there must be one sentence id a line")
        self.distinct_of_row = np.empty(rows, np.int32)
        cdef _Encoder encoder = _Encoder(unit)
        cdef const int32_t[::1] ids = sentence_ids
        cdef const int64_t[::1] order = sentence_ids.argsort(kind="stable")
        if rows and not 0 <= ids[order[0]] <= ids[order[rows - 1]] < reference_offsets.shape[1] - 1:
            raise ValueError("a sentence id has no reference")
        cdef int32_t[::1] distinct_of_row = self.distinct_of_row
        cdef const byte* hypotheses = text
        cdef const byte* references = reference_text
        cdef Py_ssize_t i, row, start = 0, end, sentence
        with nogil:
            while start < rows:
                sentence = ids[order[start]]
                end = start + 1
                while end < rows and ids[order[end]] == sentence:
                    end += 1
                encoder.open_sentence(end - start)
                for i in range(reference_offsets.shape[0]):
                    encoder.add_reference(Span(references + reference_offsets[i, sentence],
                                               references + reference_offsets[i, sentence + 1]))
                encoder.close_references()
                for i in range(start, end):
                    row = order[i]
                    distinct_of_row[row] = encoder.add_hypothesis(Span(hypotheses + offsets[row],
                                                                       hypotheses + offsets[row + 1]))
                start = end
            encoder.link()
        self.sentence_memory = encoder.sentences
        self.segment_memory = encoder.segments
        self.word_memory = encoder.words
        self.sentences = <Sentence*>encoder.sentences.data
        self.sentence_count = encoder.sentences.size // sizeof(Sentence)
        self.distinct_count = encoder.distinct_count


cdef struct SeenSlot:
    Py_ssize_t start  # in `words`
    int32_t length
    int32_t number_plus_one  # of the distinct hypothesis; 0 in an empty slot


cdef class _Encoder:
    """Appends sentences, segments and words to three buffers. These move as they grow, so `link` sets pointers last."""

    cdef Unit unit
    cdef Buffer sentences, segments, words, seen, spans
    cdef Vocabulary vocabulary
    cdef Sentence* sentence
    cdef Py_ssize_t seen_mask, distinct_count

    def __init__(self, Unit unit):
        self.unit = unit
        self.spans = Buffer()
        self.vocabulary = Vocabulary()
        self.sentences = Buffer()
        self.segments = Buffer()
        self.words = Buffer()
        self.seen = Buffer()

    cdef int open_sentence(self, Py_ssize_t hypothesis_count) except -1 nogil:
        self.sentence = <Sentence*>self.sentences.room_for(sizeof(Sentence))
        self.sentences.size += sizeof(Sentence)
        self.sentence[0] = Sentence(NULL, 0, NULL, 0, 0)
        self.seen_mask = slots_for(hypothesis_count) - 1
        self.seen.zeroed((self.seen_mask + 1) * sizeof(SeenSlot))
        return self.vocabulary.clear(64)

    cdef int add_reference(self, Span line) except -1 nogil:
        if not skip_spaces(&line):  # a blank reference is an absent one
            return 0
        cdef Span* spans = <Span*>self.spans.reserve(most_units(line) * sizeof(Span))
        cdef Py_ssize_t i, count = split_units(line, self.unit, spans)
        cdef word_t* words = <word_t*>self.words.room_for(count * sizeof(word_t))
        for i in range(count):
            words[i] = self.vocabulary.add(spans[i]) if length(spans[i]) else BREAK
        self.sentence.reference_count += 1
        return self.keep_segment(count)

    cdef int close_references(self) except -1 nogil:
        """Ends the sentence's references. A sentence without any gets one empty reference."""
        self.sentence.largest_word = self.vocabulary.count
        if self.sentence.reference_count == 0:
            self.keep_segment(0)
            self.sentence.reference_count = 1
        return 0

    cdef int32_t add_hypothesis(self, Span line) except -1 nogil:
        """Returns the number of the distinct hypothesis that it equals."""
        cdef Span* spans = <Span*>self.spans.reserve(most_units(line) * sizeof(Span))
        cdef Py_ssize_t i, count = split_units(line, self.unit, spans)
        cdef word_t* words = <word_t*>self.words.room_for(count * sizeof(word_t))
        cdef uint64_t key = 0
        for i in range(count):
            words[i] = slot_of(self.vocabulary, spans[i], key_of(spans[i])).id if length(spans[i]) else BREAK
            key = key * 0x100000001B3ULL + words[i] + 1

        cdef word_t* all_words = <word_t*>self.words.data
        cdef Py_ssize_t at = hashed(key)
        cdef SeenSlot* slot = <SeenSlot*>self.seen.data + (at & self.seen_mask)
        while slot.number_plus_one:
            if slot.length == count and memcmp(all_words + slot.start, words, count * sizeof(word_t)) == 0:
                return slot.number_plus_one - 1
            at += 1
            slot = <SeenSlot*>self.seen.data + (at & self.seen_mask)
        self.keep_segment(count)
        self.sentence.hypothesis_count += 1
        self.distinct_count += 1
        slot[0] = SeenSlot(words - all_words, count, self.distinct_count)
        return self.distinct_count - 1

    cdef int keep_segment(self, Py_ssize_t count) except -1 nogil:
        cdef Segment segment = Segment(NULL, count)
        self.words.size += count * sizeof(word_t)
        return self.segments.append(&segment, sizeof(Segment))

    cdef void link(self) noexcept nogil:
        cdef Sentence* sentences = <Sentence*>self.sentences.data
        cdef Segment* segments = <Segment*>self.segments.data
        cdef const word_t* words = <word_t*>self.words.data
        cdef size_t i
        for i in range(self.segments.size // sizeof(Segment)):
            segments[i].words = words
            words += segments[i].length
        for i in range(self.sentences.size // sizeof(Sentence)):
            sentences[i].references = segments
            sentences[i].hypotheses = segments + sentences[i].reference_count
            segments += sentences[i].reference_count + sentences[i].hypothesis_count

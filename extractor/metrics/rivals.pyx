"""Each candidate's expected score against its sentence's candidates, under a WordMetric. Each is split only once."""

from libc.stdint cimport int64_t

from extractor.native.spans cimport Span, byte, length
from extractor.text.units cimport Unit, most_units, split_units
from extractor.text.words cimport BREAK, Sentence

import numpy as np


cdef class RivalKernel:
    """Computes expected scores on one thread. Its memory follows a sentence's candidates, and not their square."""

    def __init__(self, WordMetric metric):
        self.metric = metric
        self.kernel = metric.kernel()
        self.vocabulary = Vocabulary()
        self.spans = Buffer()
        self.words = Buffer()
        self.segments = Buffer()
        self.row_memory = Buffer()

    def expected(self, bytes text, const int64_t[::1] line_offsets, const int64_t[::1] sentence_offsets,
                 const double[:, ::1] shares):
        """Returns each line's expected score, for each column of `shares`, which weighs the lines as rivals.

        Sentence s has the lines `sentence_offsets[s:s + 2]`.
        """
        result = np.zeros((shares.shape[0], shares.shape[1]))
        cdef double[:, ::1] expected = result
        cdef const byte* start = text
        cdef Py_ssize_t sentence, first
        with nogil:
            for sentence in range(sentence_offsets.shape[0] - 1):
                first = sentence_offsets[sentence]
                number_words(self, start, &line_offsets[first], sentence_offsets[sentence + 1] - first)
                self.add_expected(&shares[first, 0], shares.shape[1], &expected[first, 0])
        return result

    cdef int add_expected(self, const double* shares, Py_ssize_t columns, double* expected) except -1 nogil:
        """Runs the metric's own kernel with each candidate in turn as the reference."""
        cdef Py_ssize_t rival, i, column, width = self.metric.width
        cdef Sentence sentence = Sentence(NULL, 1, self.candidates, self.count, self.largest_word)
        cdef double value
        cdef double* row
        cdef float* rows
        for rival in range(self.count):
            row = <double*>self.row_memory.zeroed(width * (sizeof(double) + self.count * sizeof(float)))
            sentence.references = self.candidates + rival
            rows = <float*>(row + width)
            self.kernel.count(&sentence, rows)
            for i in range(self.count):
                for column in range(width):
                    row[column] = rows[i * width + column]
                value = self.metric.sentence_value(row, False)
                for column in range(columns):
                    expected[i * columns + column] += shares[rival * columns + column] * value
        return 0


cdef int number_words(RivalKernel kernel, const byte* text, const int64_t* offsets, Py_ssize_t count) except -1 nogil:
    """Sets the kernel's candidates to these lines."""
    cdef Segment* segments = <Segment*>kernel.segments.reserve(count * sizeof(Segment))
    cdef Span line = Span(text + offsets[0], text + offsets[count])
    cdef word_t* words = <word_t*>kernel.words.reserve((most_units(line) + count) * sizeof(word_t))
    cdef Py_ssize_t i, at
    cdef Span* spans
    kernel.vocabulary.clear(64)
    for i in range(count):
        line = Span(text + offsets[i], text + offsets[i + 1])
        spans = <Span*>kernel.spans.reserve(most_units(line) * sizeof(Span))
        segments[i] = Segment(words, split_units(line, <Unit>kernel.metric.unit, spans))
        for at in range(segments[i].length):
            words[at] = kernel.vocabulary.add(spans[at]) if length(spans[at]) else BREAK
        words += segments[i].length
    kernel.candidates = segments
    kernel.count = count
    kernel.largest_word = kernel.vocabulary.count
    return 0

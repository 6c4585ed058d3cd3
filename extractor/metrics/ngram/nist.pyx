"""NIST (Doddington 2002), as mteval-v13a computes it: n-grams up to 5, weighed by their rarity in the references."""

from libc.math cimport exp, log
from libc.stdint cimport int32_t, int64_t, uint64_t

from extractor.native.hashing cimport mixed
from extractor.native.key_table cimport KeyTable
from extractor.metrics.meteor.lexicon.phrases cimport extended_key
from extractor.metrics.base cimport Metric

import numpy as np

from extractor.metrics.meteor.lexicon.phrases import keyed_lines
from extractor.text.lines import number_words
from extractor.text.style import TextStyle

cdef enum:
    ORDERS = 5
    REFERENCE_LENGTH = 2 * ORDERS  # the column after each order's matched information and count
    WIDTH = REFERENCE_LENGTH + 1

cdef double STEEPNESS = log(0.5) / log(1.5) ** 2  # two thirds of the length halve the score


cdef class Nist(Metric):
    """Maximises NIST. A row holds each order's matched information and n-grams, and then the reference's length."""
    raw_text_defaults = {"case": "false", "tokenize": "13a"}
    compares_literally = True
    in_percent = False

    def __init__(self, style=TextStyle()):
        self.width = WIDTH
        self.style = style

    cdef double value(self, const double* totals) noexcept nogil:
        cdef double score = 0
        cdef int order
        for order in range(ORDERS):
            score += totals[2 * order] / max(totals[2 * order + 1], 1)
        if 0 < totals[1] < totals[REFERENCE_LENGTH]:
            score *= exp(STEEPNESS * log(totals[1] / totals[REFERENCE_LENGTH]) ** 2)
        return score

    cdef double length(self, const double* totals) noexcept nogil:
        return totals[REFERENCE_LENGTH]

    cdef bint is_possible(self, const float* statistics) noexcept nogil:
        return min(statistics[0], statistics[1], statistics[REFERENCE_LENGTH]) >= 0

    def prepare(self, references):
        styled = references.styled(self.style)
        styled.check_has_words()
        cdef _Information information = _Information([file.styled(styled.reference_style)[0] for file in styled.files])
        return lambda hypotheses: information.rows(hypotheses.styled(self.style)[0], hypotheses.sentence_ids)


def _keyed_words(text):
    """Returns each word's key, and where each line's words start."""
    numbers, offsets, spellings = number_words(text)
    return keyed_lines(b"".join([spelling + b"\n" for spelling in spellings]))["key"][numbers], offsets


cdef class _Information:
    """Counts the references' n-grams: in the whole corpus, and the most in one reference of each sentence.

    The second clips a hypothesis' matches. The first gives a match's information, which is log2(count of the n-gram
    without its last word / count of the n-gram).
    """

    cdef KeyTable in_corpus, max_counts
    cdef double[::1] lengths  # each sentence's mean reference length
    cdef Py_ssize_t words

    def __init__(self, texts):
        cdef const uint64_t[::1] keys
        cdef const int64_t[::1] offsets
        cdef KeyTable seen = KeyTable()
        cdef Py_ssize_t sentence, start, end
        cdef uint64_t key
        self.in_corpus = KeyTable()
        self.max_counts = KeyTable()
        lengths = []
        for text in texts:
            keys, offsets = _keyed_words(text)
            self.words += keys.shape[0]
            lengths.append(np.diff(offsets))
            for sentence in range(offsets.shape[0] - 1):
                seen.clear()
                for start in range(offsets[sentence], offsets[sentence + 1]):
                    key = 0
                    for end in range(start, min(start + ORDERS, offsets[sentence + 1])):
                        key = extended_key(key, keys[end])
                        count_once_more(self.in_corpus, key)
                        if count_once_more(seen, key) > self.max_counts.slot_of(mixed(key, sentence)).number:
                            count_once_more(self.max_counts, mixed(key, sentence))
        self.lengths = np.sum(lengths, axis=0) / np.maximum(np.count_nonzero(lengths, axis=0), 1)

    def rows(self, bytes text, const int32_t[::1] sentence_ids):
        cdef const uint64_t[::1] keys
        cdef const int64_t[::1] offsets
        keys, offsets = _keyed_words(text)
        cdef double[:, ::1] rows = np.zeros((len(sentence_ids), WIDTH))
        cdef KeyTable seen = KeyTable()
        cdef Py_ssize_t row, start, order, max_count, prefix_count, count
        cdef uint64_t key
        with nogil:
            for row in range(rows.shape[0]):
                seen.clear()
                rows[row, REFERENCE_LENGTH] = self.lengths[sentence_ids[row]]
                for order in range(ORDERS):
                    rows[row, 2 * order + 1] = max(offsets[row + 1] - offsets[row] - order, 0)
                for start in range(offsets[row], offsets[row + 1]):
                    key = 0
                    prefix_count = self.words
                    for order in range(min(ORDERS, offsets[row + 1] - start)):
                        key = extended_key(key, keys[start + order])
                        max_count = self.max_counts.slot_of(mixed(key, sentence_ids[row])).number
                        if not max_count:
                            break
                        count = self.in_corpus.slot_of(key).number
                        if count_once_more(seen, key) <= max_count:
                            rows[row, 2 * order] += log(prefix_count / <double>count) / log(2)
                        prefix_count = count
        return np.asarray(rows).astype(np.float32)


cdef inline int32_t count_once_more(KeyTable counts, uint64_t key) except -1 nogil:
    cdef int32_t count = counts.slot_of(key).number + 1
    counts.put(key, count)
    return count

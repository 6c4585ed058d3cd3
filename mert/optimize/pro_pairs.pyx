"""PRO's training examples (Hopkins and May 2011): pairs of one sentence's hypotheses, of which one is clearly better.

For each sentence it draws DRAWS random pairs. Of those whose metric values differ by at least MIN_DIFFERENCE, it keeps
the KEPT that differ most.
"""

from libc.math cimport exp, fabs, log1p, nextafter
from libc.stdint cimport int32_t, int64_t, uint64_t

from extractor.native.buffer cimport Buffer
from extractor.metrics.base cimport Metric
from mert.optimize.ranking cimport FeatureMatrix, FeatureDelta

import numpy as np

cdef enum:  # Hopkins and May's settings
    DRAWS = 5000
    KEPT = 50
cdef double MIN_DIFFERENCE = 0.05

_FEATURE_DELTA = np.dtype([("column", np.intp), ("value", np.float64)])


cdef struct Pair:
    double difference
    int64_t better, worse


def sample_pairs(pool, sentences, Metric metric not None, uint64_t seed, bint smooth_length):
    """Returns the better and the worse row of each pair, (pairs, 2), for a range of sentences.

    A sentence's draws follow from the seed and its id alone.
    """
    cdef const float[:, ::1] statistics = pool.statistics
    cdef const int64_t[::1] offsets = pool.offsets[sentences.start:sentences.stop + 1]
    cdef const int32_t[::1] ids = pool.sentence_ids[sentences.start:sentences.stop]
    if statistics.shape[1] != metric.width:
        raise ValueError(f"expected {metric.width} statistics")
    cdef double[::1] values = np.empty(np.diff(offsets).max()), row_statistics = np.empty(metric.width)
    cdef Buffer chosen = Buffer()
    cdef Pair[KEPT] kept
    cdef uint64_t state
    cdef Py_ssize_t sentence, row, i, first, rows
    with nogil:
        for sentence in range(ids.shape[0]):
            first = offsets[sentence]
            rows = offsets[sentence + 1] - offsets[sentence]
            for row in range(rows):
                for i in range(metric.width):
                    row_statistics[i] = statistics[first + row, i]
                values[row] = metric.sentence_value(&row_statistics[0], smooth_length)
            state = scrambled(scrambled(seed) + ids[sentence])
            for i in range(draw_pairs(&values[0], rows, state, kept)):
                kept[i].better += first
                kept[i].worse += first
                chosen.append(&kept[i].better, 2 * sizeof(int64_t))
    return chosen.take_array(np.int64).reshape(-1, 2)


cdef Py_ssize_t draw_pairs(const double* values, uint64_t rows, uint64_t state, Pair* kept) noexcept nogil:
    """Fills `kept` with the drawn pairs that differ most, in falling order, and returns their number.

    `state` seeds a SplitMix64 generator. The two halves of each random number pick the two rows.
    """
    cdef Py_ssize_t at, count = 0
    cdef uint64_t bits
    cdef int64_t a, b
    cdef double difference
    cdef double to_beat = nextafter(MIN_DIFFERENCE, 0)  # one threshold, as a second test would be mispredicted
    cdef int _
    if rows < 2:
        return 0
    for _ in range(DRAWS):
        state += 0x9E3779B97F4A7C15ULL
        bits = scrambled(state)
        a, b = (bits >> 32) * rows >> 32, (bits & 0xFFFFFFFFULL) * rows >> 32
        difference = fabs(values[a] - values[b])
        if difference <= to_beat:
            continue
        at = min(count, KEPT - 1)
        count = min(count + 1, KEPT)
        while at and kept[at - 1].difference < difference:
            kept[at] = kept[at - 1]
            at -= 1
        kept[at] = Pair(difference, a, b) if values[a] > values[b] else Pair(difference, b, a)
        if count == KEPT:
            to_beat = kept[KEPT - 1].difference
    return count


cdef inline uint64_t scrambled(uint64_t bits) noexcept nogil:
    """Returns the bits mixed by SplitMix64's output function (Steele, Lea and Flood 2014)."""
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9ULL
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBULL
    return bits ^ (bits >> 31)


cdef class Differences:
    """Holds each pair's features, better minus worse: pair p has `terms[offsets[p]:offsets[p + 1]]`."""

    cdef readonly object offsets, terms
    cdef readonly Py_ssize_t column_count

    def __init__(self, FeatureMatrix features not None, const int64_t[:, ::1] pairs):
        self.offsets = np.zeros(pairs.shape[0] + 1, np.int64)
        self.column_count = features.column_count
        cdef int64_t[::1] offsets = self.offsets
        cdef Buffer terms = Buffer()
        cdef FeatureDelta* room
        cdef Py_ssize_t pair
        with nogil:
            for pair in range(pairs.shape[0]):
                room = <FeatureDelta*>terms.room_for(features.max_deltas * sizeof(FeatureDelta))
                offsets[pair + 1] = offsets[pair] + features.subtract(pairs[pair, 0], pairs[pair, 1], room)
                terms.size = offsets[pair + 1] * sizeof(FeatureDelta)
        self.terms = terms.take_array(_FEATURE_DELTA)

    def logistic_loss(self, const double[::1] weights):
        """Returns the sum over pairs of log(1 + exp(-margin)), and its gradient."""
        if weights.shape[0] != self.column_count:
            raise ValueError(f"expected {self.column_count} weights")
        gradient = np.zeros(self.column_count)
        cdef double[::1] slopes = gradient
        cdef const int64_t[::1] offsets = self.offsets
        cdef const FeatureDelta[::1] terms = self.terms
        cdef Py_ssize_t pair, i
        cdef double margin, odds, chance_of_wrong, loss = 0
        with nogil:
            for pair in range(offsets.shape[0] - 1):
                margin = 0
                for i in range(offsets[pair], offsets[pair + 1]):
                    margin += weights[terms[i].column] * terms[i].value
                odds = exp(-fabs(margin))
                loss += log1p(odds) + max(-margin, 0)
                chance_of_wrong = (odds if margin > 0 else 1) / (1 + odds)
                for i in range(offsets[pair], offsets[pair + 1]):
                    slopes[terms[i].column] -= chance_of_wrong * terms[i].value
        return loss, gradient

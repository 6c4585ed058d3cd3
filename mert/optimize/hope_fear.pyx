"""MIRA's step: towards a good hypothesis that the model likes, and away from a bad one that it likes."""

cimport cython
from libc.math cimport fabs
from libc.stdint cimport int64_t

from extractor.native.buffer cimport Buffer
from extractor.metrics.base cimport Metric
from mert.optimize.ranking cimport FeatureMatrix, Term

import numpy as np

cdef double SAFE_HOPE_RATIO = 5  # with `safe_hope`, the model score counts at most this many times the gain


@cython.final
cdef class MiraLearner:
    """The weights, their running mean and the background corpus. `free` is 1 for a weight that may move, else 0."""

    cdef FeatureMatrix features
    cdef Metric metric
    cdef const int64_t[::1] offsets
    cdef const float[:, ::1] statistics
    cdef const double[::1] free
    cdef double[::1] weights, late_changes, background, in_background, scores, gains
    cdef double step_cap, decay, steps
    cdef bint model_background, safe_hope
    cdef Buffer terms

    def __init__(self, pool, Metric metric not None, start, free, step_cap, decay, model_background, safe_hope):
        if pool.statistics.shape[1] != metric.width:
            raise ValueError(f"expected {metric.width} statistics")
        self.features, self.metric = FeatureMatrix(pool.features, pool.sparse), metric
        self.offsets, self.statistics = pool.offsets, pool.statistics
        self.weights, self.late_changes = self.features.padded(start), np.zeros(self.features.column_count)
        self.free = 1 - self.features.padded(~free)
        self.background, self.in_background = np.ones(metric.width), np.empty(metric.width)
        self.scores, self.gains = np.empty((2, np.diff(pool.offsets).max()))
        self.step_cap, self.decay, self.model_background, self.safe_hope = step_cap, decay, model_background, safe_hope
        self.terms = Buffer()
        self.terms.reserve(self.features.widest_difference * sizeof(Term))

    def learn(self, const int64_t[::1] sentences):
        """Takes a step on each sentence. Returns how many of the steps moved the weights."""
        cdef Py_ssize_t i, updates = 0
        with nogil:
            for i in range(sentences.shape[0]):
                updates += self.step(self.offsets[sentences[i]], self.offsets[sentences[i] + 1])
        return updates

    def current(self):
        return np.array(self.weights)

    def averaged(self):
        """The mean of the weights after each step. `late_changes` has each change times the steps made without it."""
        return self.current() - np.array(self.late_changes) / max(self.steps, 1)

    cdef bint step(self, Py_ssize_t first, Py_ssize_t end) noexcept nogil:
        cdef Py_ssize_t row, i, rows = end - first
        cdef double length = 0
        self.features.score(first, rows, &self.weights[0], &self.scores[0])
        for row in range(rows):
            for i in range(self.metric.width):
                self.in_background[i] = self.background[i] + self.statistics[first + row, i]
            if row == 0:  # one length for all rows, or a row would gain by matching a longer reference
                length = self.metric.length(&self.in_background[0])
            self.gains[row] = length * self.metric.value(&self.in_background[0])

        cdef Py_ssize_t hope = self.best(rows, 1, 1), fear = self.best(rows, 1, -1)
        if self.safe_hope and SAFE_HOPE_RATIO * fabs(self.gains[hope]) < fabs(self.scores[hope]):
            hope = self.best(rows, SAFE_HOPE_RATIO * fabs(self.gains[hope] / self.scores[hope]), 1)
        cdef double advantage = self.gains[hope] - self.gains[fear]
        cdef double loss = advantage - (self.scores[hope] - self.scores[fear])
        cdef bint moves = advantage > 0 and loss > 0 and self.update(first + hope, first + fear, loss)

        row = first + (self.best(rows, 1, 0) if self.model_background else hope)
        for i in range(self.metric.width):
            self.background[i] = self.decay * self.background[i] + self.statistics[row, i]
        self.steps += 1
        return moves

    cdef Py_ssize_t best(self, Py_ssize_t rows, double score_share, double gain_share) noexcept nogil:
        cdef Py_ssize_t row, best = 0
        cdef double value, top = 0
        for row in range(rows):
            value = score_share * self.scores[row] + gain_share * self.gains[row]
            if row == 0 or value > top:
                best, top = row, value
        return best

    cdef bint update(self, Py_ssize_t hope, Py_ssize_t fear, double loss) noexcept nogil:
        cdef Term* terms = <Term*>self.terms.data
        cdef Py_ssize_t i, count = self.features.subtract(hope, fear, terms)
        cdef double squares = 0
        for i in range(count):
            terms[i].value *= self.free[terms[i].column]
            squares += terms[i].value * terms[i].value
        if squares == 0:
            return False
        cdef double size = min(self.step_cap, loss / squares)
        for i in range(count):
            self.weights[terms[i].column] += size * terms[i].value
            self.late_changes[terms[i].column] += self.steps * size * terms[i].value
        return True

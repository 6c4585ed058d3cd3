"""The update of k-best batch MIRA (Cherry and Foster 2012).

For each sentence, the *hope* is the row with the highest model score plus gain, and the *fear* the one with the highest
model score minus gain. The weights move towards the hope and away from the fear. A row's gain is the metric's value for
the row added to a background corpus, times that corpus' length. The background is a decaying sum of the statistics of
earlier sentences' hopes, or of their model-best rows with `model_background`.
"""

cimport cython
from libc.math cimport fabs
from libc.stdint cimport int64_t

from extractor.native.buffer cimport Buffer
from extractor.metrics.base cimport Metric
from mert.optimize.ranking cimport FeatureMatrix, FeatureDelta

import numpy as np

cdef double SAFE_HOPE_RATIO = 5  # with `safe_hope`, the model score counts at most this many times the gain


@cython.final
cdef class MiraLearner:
    """Holds the weights, their running mean and the background corpus. `free` marks the weights that may move."""

    cdef FeatureMatrix features
    cdef Metric metric
    cdef const int64_t[::1] offsets
    cdef const float[:, ::1] statistics
    cdef const double[::1] free
    cdef double[::1] weights, weighted_changes, background, totals, scores, gains
    cdef double step_cap, decay, steps
    cdef bint model_background, safe_hope
    cdef Buffer deltas

    def __init__(self, pool, Metric metric not None, start, free, step_cap, decay, model_background, safe_hope):
        if pool.statistics.shape[1] != metric.width:
            raise ValueError(f"expected {metric.width} statistics")
        self.features = FeatureMatrix(pool.features, pool.sparse)
        self.metric = metric
        self.offsets = pool.offsets
        self.statistics = pool.statistics
        self.weights = self.features.padded(start)
        self.weighted_changes = np.zeros(self.features.column_count)
        self.free = 1 - self.features.padded(~free)  # every sparse weight is free
        self.background = np.ones(metric.width)
        self.totals = np.empty(metric.width)
        self.scores, self.gains = np.empty((2, np.diff(pool.offsets).max()))
        self.step_cap = step_cap
        self.decay = decay
        self.model_background = model_background
        self.safe_hope = safe_hope
        self.deltas = Buffer()
        self.deltas.reserve(self.features.max_deltas * sizeof(FeatureDelta))

    def learn(self, const int64_t[::1] sentences):
        """Takes a step on each sentence. Returns how many of the steps moved the weights."""
        cdef Py_ssize_t i, updates = 0
        with nogil:
            for i in range(sentences.shape[0]):
                updates += self.step(self.offsets[sentences[i]], self.offsets[sentences[i] + 1])
        return updates

    def current(self):
        """Returns the weights after the last step."""
        return np.array(self.weights)

    def averaged(self):
        """Returns the mean of the weights after each step.

        Summing all weights at each step would be slow with sparse features. Instead `weighted_changes` sums each change
        times the number of steps before it, which is what the mean lacks of the current weights.
        """
        return self.current() - np.array(self.weighted_changes) / max(self.steps, 1)

    cdef bint step(self, Py_ssize_t first, Py_ssize_t end) noexcept nogil:
        """Learns from the sentence with the rows first:end. Returns whether the weights moved."""
        cdef Py_ssize_t row, i, rows = end - first
        cdef double length = 0
        self.features.score(first, rows, &self.weights[0], &self.scores[0])
        for row in range(rows):
            for i in range(self.metric.width):
                self.totals[i] = self.background[i] + self.statistics[first + row, i]
            if row == 0:  # one length for all rows, or a row would gain by matching a longer reference
                length = self.metric.length(&self.totals[0])
            self.gains[row] = length * self.metric.value(&self.totals[0])

        cdef Py_ssize_t hope = self.best(rows, score_weight=1, gain_weight=1)
        cdef Py_ssize_t fear = self.best(rows, score_weight=1, gain_weight=-1)
        if self.safe_hope and SAFE_HOPE_RATIO * fabs(self.gains[hope]) < fabs(self.scores[hope]):
            hope = self.best(rows, SAFE_HOPE_RATIO * fabs(self.gains[hope] / self.scores[hope]), 1)
        cdef double advantage = self.gains[hope] - self.gains[fear]
        cdef double loss = advantage - (self.scores[hope] - self.scores[fear])
        cdef bint moves = False
        if advantage > 0 and loss > 0:
            moves = self.update(first + hope, first + fear, loss)

        row = first + (self.best(rows, score_weight=1, gain_weight=0) if self.model_background else hope)
        for i in range(self.metric.width):
            self.background[i] = self.decay * self.background[i] + self.statistics[row, i]
        self.steps += 1
        return moves

    cdef Py_ssize_t best(self, Py_ssize_t rows, double score_weight, double gain_weight) noexcept nogil:
        """Returns the first row with the highest weighted sum of model score and gain."""
        cdef Py_ssize_t row, best = 0
        cdef double value, top = 0
        for row in range(rows):
            value = score_weight * self.scores[row] + gain_weight * self.gains[row]
            if row == 0 or value > top:
                best = row
                top = value
        return best

    cdef bint update(self, Py_ssize_t hope, Py_ssize_t fear, double loss) noexcept nogil:
        """Adds the smallest multiple of `hope - fear` that removes the loss, but at most `step_cap` times it."""
        cdef FeatureDelta* deltas = <FeatureDelta*>self.deltas.data
        cdef Py_ssize_t i, count = self.features.subtract(hope, fear, deltas)
        cdef double squares = 0
        for i in range(count):
            deltas[i].value *= self.free[deltas[i].column]
            squares += deltas[i].value * deltas[i].value
        if squares == 0:
            return False
        cdef double size = min(self.step_cap, loss / squares)
        for i in range(count):
            self.weights[deltas[i].column] += size * deltas[i].value
            self.weighted_changes[deltas[i].column] += self.steps * size * deltas[i].value
        return True

"""The best score that a pool's hypotheses allow, whatever the weights."""

from libc.stdint cimport int64_t

from extractor.metrics.base cimport Metric

import numpy as np


def oracle_totals(pool, Metric metric not None):
    """Returns the summed statistics of the best choice of one hypothesis for each sentence, found by hill climbing.

    It starts from each sentence's best hypothesis by sentence-level score, and swaps one at a time while the corpus'
    value rises. That is exact for a mean and for a rate over fixed lengths, and a local optimum otherwise.
    """
    row_scores = metric.scores(pool.statistics, True)
    best_scores = np.maximum.reduceat(row_scores, pool.offsets[:pool.sentence_count])
    best_rows = np.flatnonzero(row_scores == np.repeat(best_scores, np.diff(pool.offsets)))
    choices = best_rows[np.searchsorted(best_rows, pool.offsets[:pool.sentence_count])]
    sums = pool.statistics[choices].sum(axis=0, dtype=np.float64)

    cdef const float[:, ::1] statistics = pool.statistics
    cdef const int64_t[::1] offsets = pool.offsets
    cdef int64_t[::1] chosen = choices
    cdef double[::1] totals = sums, trial = np.empty(metric.width)
    cdef double value, best = metric.value(&totals[0])
    cdef Py_ssize_t sentence, row, i
    cdef bint has_risen = True
    while has_risen:
        has_risen = False
        with nogil:
            for sentence in range(chosen.shape[0]):
                for row in range(offsets[sentence], offsets[sentence + 1]):
                    for i in range(metric.width):
                        trial[i] = totals[i] + (<double>statistics[row, i] - statistics[chosen[sentence], i])
                    value = metric.value(&trial[0])
                    if value > best + 1e-12:
                        best = value
                        chosen[sentence] = row
                        has_risen = True
                        totals[:] = trial
    return sums

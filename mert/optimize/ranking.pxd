"""Weighted sums of features, and the choice of a winner. They are inline, so that the line search shares them."""

from libc.float cimport DBL_EPSILON
from libc.math cimport fabs
from libc.stdint cimport int64_t

from extractor.native.sparse_entry cimport SparseEntry
from extractor.native.vectors cimport LANES, doubles_t, no_doubles
from extractor.native.vectors cimport doubles_from, larger_doubles, smaller_doubles, sums_of


cdef struct Winner:
    Py_ssize_t row
    double lowest  # of all rows' scores
    double magnitude  # the top row's sum of |weight * feature|; rounding errors are in proportion to it
    double tie_margin  # scores this close are equal but for the order of summation


cdef struct FeatureDelta:
    Py_ssize_t column
    double value


cdef class FeatureMatrix:
    cdef const float[:, ::1] dense
    cdef const int64_t[::1] sparse_offsets
    cdef const SparseEntry[::1] sparse_entries  # in order of column within each row
    cdef readonly Py_ssize_t dense_count, column_count, max_deltas

    cdef const float* row(self, Py_ssize_t number) noexcept nogil
    cdef void score(self, Py_ssize_t first, Py_ssize_t rows, const double* weights, double* scores) noexcept nogil
    cdef Py_ssize_t subtract(self, Py_ssize_t left, Py_ssize_t right, FeatureDelta* deltas) noexcept nogil


cdef inline void score_rows(const float* features, Py_ssize_t rows, Py_ssize_t columns, const double* weights,
                            double* scores) noexcept nogil:
    """Sets each row's weighted sum, in blocks of four rows by four columns.

    Where a count is no multiple of four, the last block overlaps the one before. Overlapping rows are just scored
    twice, and overlapping columns have a weight of 0 in the last block.
    """
    cdef Py_ssize_t block, row, column, i, whole = (columns - 1) // LANES
    if rows < 4 or columns < LANES:
        for row in range(rows):
            scores[row] = 0
            for column in range(columns):
                scores[row] += weights[column] * features[row * columns + column]
        return
    cdef doubles_t[4] sums
    cdef doubles_t last_weights = no_doubles
    cdef const float* start
    for column in range(whole * LANES, columns):
        (<double*>&last_weights)[column - columns + LANES] = weights[column]
    for block in range((rows + 3) // 4):
        row = min(4 * block, rows - 4)
        start = features + row * columns
        for i in range(4):
            sums[i] = last_weights * doubles_from(start + (i + 1) * columns - LANES)
        for column in range(whole):
            for i in range(4):
                sums[i] += (<const doubles_t*>weights)[column] * doubles_from(start + i * columns + LANES * column)
        (<doubles_t*>(scores + row))[0] = sums_of(sums)


cdef inline Winner find_winner(const double* scores, Py_ssize_t rows, const float* features, Py_ssize_t columns,
                               const double* weights) noexcept nogil:
    """Returns the earliest row whose score equals the highest, up to the rounding error of the sum."""
    cdef Py_ssize_t column
    cdef double top, lowest, magnitude = 0
    find_extremes(scores, rows, &lowest, &top)
    cdef Py_ssize_t highest = first_reaching(scores, top)
    for column in range(columns):
        magnitude += fabs(weights[column] * features[highest * columns + column])
    cdef double tie_margin = magnitude * columns * DBL_EPSILON
    return Winner(first_reaching(scores, top - tie_margin), lowest, magnitude, tie_margin)


cdef inline void find_extremes(const double* scores, Py_ssize_t rows, double* lowest, double* top) noexcept nogil:
    """Finds the lowest and the highest score, four at a time from both ends. Fewer than four are read one by one."""
    cdef doubles_t least = no_doubles + scores[0]
    cdef doubles_t most = least
    cdef doubles_t front, back
    cdef Py_ssize_t i
    cdef Py_ssize_t steps = (rows + 2 * LANES - 1) // (2 * LANES) if rows >= LANES else 0
    for i in range(steps):
        front = (<const doubles_t*>scores)[i]
        back = (<const doubles_t*>(scores + rows))[-1 - i]
        least = smaller_doubles(least, smaller_doubles(front, back))
        most = larger_doubles(most, larger_doubles(front, back))
    lowest[0] = top[0] = scores[0]
    for i in range(min(rows, LANES)):
        lowest[0] = min(lowest[0], scores[i], (<double*>&least)[i])
        top[0] = max(top[0], scores[i], (<double*>&most)[i])


cdef inline Py_ssize_t first_reaching(const double* scores, double score) noexcept nogil:
    cdef Py_ssize_t row = 0
    while scores[row] < score:
        row += 1
    return row

from libc.float cimport DBL_EPSILON
from libc.math cimport fabs
from libc.stdint cimport int64_t

from extractor.sparse_entry cimport SparseEntry
from extractor.vectors cimport LANES, doubles_from, doubles_t, no_doubles, sums_of


cdef struct Winner:
    Py_ssize_t row
    double lowest  # of all rows' scores
    double magnitude  # the sum of its terms' sizes, which rounding errors are in proportion to
    double tie_margin  # scores this close are equal but for the order of summation


cdef struct Term:
    Py_ssize_t column
    double value


cdef class Features:
    cdef const float[:, ::1] dense
    cdef const int64_t[::1] sparse_offsets
    cdef const SparseEntry[::1] sparse_entries  # in order of column within each row
    cdef readonly Py_ssize_t dense_count, column_count, widest_difference

    cdef const float* row(self, Py_ssize_t number) noexcept nogil
    cdef void score(self, Py_ssize_t first, Py_ssize_t rows, const double* weights, double* scores) noexcept nogil
    cdef Py_ssize_t subtract(self, Py_ssize_t left, Py_ssize_t right, Term* terms) noexcept nogil


cdef inline void score_rows(const float* features, Py_ssize_t rows, Py_ssize_t columns, const double* weights,
                            double* scores) noexcept nogil:
    """Four rows by four columns at a time. The last block of either kind overlaps the one before."""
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
    cdef Py_ssize_t row, column, highest = 0
    cdef double top = scores[0], lowest = top, magnitude = 0
    for row in range(rows // 2 + 1):  # from both ends, which halves the chain of dependent steps
        top = max(top, max(scores[row], scores[rows - 1 - row]))
        lowest = min(lowest, min(scores[row], scores[rows - 1 - row]))
    while scores[highest] < top:
        highest += 1
    for column in range(columns):
        magnitude += fabs(weights[column] * features[highest * columns + column])
    cdef double tie_margin = magnitude * columns * DBL_EPSILON
    row = 0
    while scores[row] < top - tie_margin:
        row += 1
    return Winner(row, lowest, magnitude, tie_margin)

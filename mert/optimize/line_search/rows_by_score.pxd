# A sentence's rows in order of score, the best first, and of equals the earliest.
#
# Mispredicted branches are what makes sorting slow. So a sort by rounded scores, which has none, leaves little to the
# exact one.

from libc.math cimport INFINITY
from libc.stdint cimport INT32_MAX, int32_t, uint64_t

from mert.optimize.line_search.bitonic cimport sort_keys
from mert.optimize.line_search.radix cimport item_of, payload_of, sort_items
from mert.optimize.ranking cimport Winner

cdef enum:
    ROW_BITS = 12  # of a 31-bit key; the rest hold the score
    MOVES_PER_ROW = 16  # what insertion may spend before the rough order counts as useless


cdef inline void rank_rows(const double* scores, Py_ssize_t rows, Winner winner, int32_t* order,
                           void* spare) noexcept nogil:
    """`spare` has 32 bytes for each row, and 32 more."""
    cdef Py_ssize_t gap = rows
    if rows <= 1 << ROW_BITS:
        rank_few(scores, rows, winner, order, <int32_t*>spare)
    else:
        rank_many(scores, rows, winner, order, <uint64_t*>spare)
    if not insert_in_order(scores, order + 1, rows - 1, 1, winner.tie_margin, MOVES_PER_ROW * rows):
        while gap > 1:  # an outlier has bunched the others up, so Shell's wider passes go first
            gap = max(gap * 4 // 9, 1)
            insert_in_order(scores, order + 1, rows - 1, gap, winner.tie_margin, rows * rows)


cdef inline void rank_few(const double* scores, Py_ssize_t rows, Winner winner, int32_t* order,
                          int32_t* keys) noexcept nogil:
    cdef double top = scores[winner.row], span = top - winner.lowest
    cdef double scale = ((INT32_MAX >> ROW_BITS) - 2) / span if span > 1e-290 else 0
    cdef int32_t row
    for row in range(<int32_t>rows):
        keys[row] = (1 + <int32_t>max((top - scores[row]) * scale, 0)) << ROW_BITS | row
    keys[winner.row] = winner.row
    sort_keys(keys, rows)
    for row in range(<int32_t>rows):
        order[row] = keys[row] & ((1 << ROW_BITS) - 1)


cdef inline void rank_many(const double* scores, Py_ssize_t rows, Winner winner, int32_t* order,
                           uint64_t* items) noexcept nogil:
    cdef Py_ssize_t row
    for row in range(rows):
        items[row] = item_of(<float>(scores[winner.row] - scores[row]), row)
    items[winner.row] = item_of(-INFINITY, winner.row)
    items = sort_items(items, items + rows, rows)
    for row in range(rows):
        order[row] = payload_of(items[row])


cdef inline bint goes_before(const double* scores, int32_t row, int32_t other, double tie_margin) noexcept nogil:
    return scores[row] >= scores[other] - tie_margin and (row < other or scores[row] > scores[other] + tie_margin)


cdef inline bint insert_in_order(const double* scores, int32_t* order, Py_ssize_t count, Py_ssize_t gap,
                                 double tie_margin, Py_ssize_t moves_left) noexcept nogil:
    """Orders the rows that are `gap` apart. Returns False if it gave up."""
    cdef Py_ssize_t i, place
    cdef int32_t moving
    for i in range(gap, count):
        if goes_before(scores, order[i], order[i - gap], tie_margin):
            moving, place = order[i], i
            while place >= gap and goes_before(scores, moving, order[place - gap], tie_margin):
                order[place] = order[place - gap]
                place -= gap
                moves_left -= 1
            order[place] = moving
            if moves_left < 0:
                return False
    return True

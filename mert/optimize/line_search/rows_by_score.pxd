"""Sorts a sentence's rows by score: the best first, and tied rows in their original order.

A comparison sort spends most of its time on mispredicted branches. So the rows are first sorted by rounded scores, with
a sort that does not branch on them. An insertion sort by the exact scores then has little to move.
"""

from libc.math cimport INFINITY
from libc.stdint cimport INT32_MAX, int32_t, uint64_t

from mert.optimize.line_search.bitonic cimport sort_keys
from mert.optimize.line_search.radix cimport item_of, payload_of, sort_items
from mert.optimize.ranking cimport Winner

cdef enum:
    ROW_BITS = 12  # of a 31-bit key; the rest hold the score
    MOVES_PER_ROW = 16  # the insertion sort gives up after this many


cdef inline void rank_rows(const double* scores, Py_ssize_t rows, Winner winner, int32_t* order,
                           void* spare) noexcept nogil:
    """Fills `order` with the rows' numbers, the winner first. `spare` needs 32 bytes for each row, and 32 more.

    One outlier can make all other scores round to the same key. The insertion sort then gives up, rather than take
    quadratic time, and Shell sort finishes the job.
    """
    cdef Py_ssize_t stride = rows
    if rows <= 1 << ROW_BITS:
        rank_few(scores, rows, winner, order, <int32_t*>spare)
    else:
        rank_many(scores, rows, winner, order, <uint64_t*>spare)
    if not insert_in_order(scores, order + 1, rows - 1, 1, winner.tie_margin, MOVES_PER_ROW * rows):
        while stride > 1:
            stride = max(stride * 4 // 9, 1)
            insert_in_order(scores, order + 1, rows - 1, stride, winner.tie_margin, rows * rows)


cdef inline void rank_few(const double* scores, Py_ssize_t rows, Winner winner, int32_t* order,
                          int32_t* keys) noexcept nogil:
    """Sorts roughly, by a network. A key is the distance from the top score in 19 bits, and then the row."""
    cdef double top = scores[winner.row]
    cdef double span = top - winner.lowest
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
    """Sorts roughly, by the float32 distances from the top score. It takes rows that are too many for ROW_BITS."""
    cdef Py_ssize_t row
    for row in range(rows):
        items[row] = item_of(<float>(scores[winner.row] - scores[row]), row)
    items[winner.row] = item_of(-INFINITY, winner.row)
    items = sort_items(items, items + rows, rows)
    for row in range(rows):
        order[row] = payload_of(items[row])


cdef inline bint goes_before(const double* scores, int32_t row, int32_t other, double tie_margin) noexcept nogil:
    return scores[row] >= scores[other] - tie_margin and (row < other or scores[row] > scores[other] + tie_margin)


cdef inline bint insert_in_order(const double* scores, int32_t* order, Py_ssize_t count, Py_ssize_t stride,
                                 double tie_margin, Py_ssize_t moves_left) noexcept nogil:
    """Sorts the rows that are `stride` apart by insertion. Returns False if it ran out of moves."""
    cdef Py_ssize_t i, at
    cdef int32_t moving
    for i in range(stride, count):
        if goes_before(scores, order[i], order[i - stride], tie_margin):
            moving = order[i]
            at = i
            while at >= stride and goes_before(scores, moving, order[at - stride], tie_margin):
                order[at] = order[at - stride]
                at -= stride
                moves_left -= 1
            order[at] = moving
            if moves_left < 0:
                return False
    return True

# A sentence's rows in order of score, the best first, and of equals the earliest.
#
# Mispredicted branches are what makes sorting slow. So two rough steps without any leave little to the exact one.

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, uint32_t, uint64_t
from libc.string cimport memset

from mert.optimize.ranking cimport Winner

cdef enum:
    FEW_ROWS = 24  # under this many, insertion alone is faster
    BUCKETS_A_ROW = 2
    MOST_BUCKETS = 1 << 18
    FINE_BITS = 12  # of a row's place within its bucket
    BUBBLES = 5
    MOVES_A_ROW = 16  # what insertion may spend before the rough order counts as useless


cdef struct Standing:
    double score
    int32_t row


cdef union Key:
    uint64_t bits  # the place above the row
    double value  # which orders them alike, and has a minimum and a maximum in one instruction


cdef inline void rank_rows(const double* scores, Py_ssize_t rows, Winner winner, Standing* standings,
                           void* spare) noexcept nogil:
    """`spare` has 32 bytes for each row."""
    cdef Py_ssize_t row, gap = rows
    if rows < FEW_ROWS:
        for row in range(rows):
            standings[row] = Standing(scores[row], row)
        standings[0], standings[winner.row] = standings[winner.row], standings[0]
    else:
        fill_buckets(scores, rows, winner, <Key*>spare)
        bubble(<Key*>spare, scores, rows, standings)
    if not insert_in_order(standings + 1, rows - 1, 1, winner.tie_margin, MOVES_A_ROW * rows):
        while gap > 1:  # an outlier has bunched the others up, so Shell's wider passes go first
            gap = max(gap * 4 // 9, 1)
            insert_in_order(standings + 1, rows - 1, gap, winner.tie_margin, rows * rows)


cdef inline void fill_buckets(const double* scores, Py_ssize_t rows, Winner winner, Key* keys) noexcept nogil:
    """A counting sort into buckets of equal width. The winner has the first to itself."""
    cdef uint32_t* places = <uint32_t*>(keys + rows + BUBBLES)
    cdef uint32_t* slots = places + rows  # within the bucket
    cdef uint32_t* starts = slots + rows
    cdef Py_ssize_t row, bucket, buckets = min(BUCKETS_A_ROW * rows, MOST_BUCKETS)
    cdef double top = scores[winner.row], span = top - winner.lowest
    cdef double scale = ((buckets - 2) << FINE_BITS) / span if span > 1e-290 else 0
    cdef uint32_t total = 0
    for row in range(rows):
        places[row] = (1 << FINE_BITS) + <int32_t>max((top - scores[row]) * scale, 0)
    places[winner.row] = 0
    memset(starts, 0, buckets * sizeof(uint32_t))
    for row in range(rows):
        slots[row] = starts[places[row] >> FINE_BITS]
        starts[places[row] >> FINE_BITS] += 1
    for bucket in range(buckets):
        starts[bucket], total = total, total + starts[bucket]
    for row in range(rows):  # 2 ** 20 is the least exponent of a normal double
        keys[starts[places[row] >> FINE_BITS] + slots[row]].bits = <uint64_t>(places[row] + (1 << 20)) << 32 | row


cdef inline void bubble(Key* keys, const double* scores, Py_ssize_t rows, Standing* standings) noexcept nogil:
    """Several passes of bubble sort in one, which orders each bucket that is not crowded."""
    cdef double[BUBBLES] carried
    cdef Key key
    cdef Py_ssize_t i, place
    for i in range(BUBBLES):
        carried[i], keys[rows + i].value = 0, INFINITY
    for place in range(-BUBBLES, rows):
        key = keys[place + BUBBLES]
        for i in range(BUBBLES):
            key.value, carried[i] = min(key.value, carried[i]), max(key.value, carried[i])
        if place >= 0:
            standings[place] = Standing(scores[<uint32_t>key.bits], <uint32_t>key.bits)


cdef inline bint goes_before(Standing this, Standing other, double tie_margin) noexcept nogil:
    return this.score >= other.score - tie_margin and (this.row < other.row or this.score > other.score + tie_margin)


cdef inline bint insert_in_order(Standing* standings, Py_ssize_t count, Py_ssize_t gap, double tie_margin,
                                 Py_ssize_t moves_left) noexcept nogil:
    """Orders the items that are `gap` apart. Returns False if it gave up."""
    cdef Py_ssize_t i, place
    cdef Standing moving
    for i in range(gap, count):
        if goes_before(standings[i], standings[i - gap], tie_margin):
            moving, place = standings[i], i
            while place >= gap and goes_before(moving, standings[place - gap], tie_margin):
                standings[place] = standings[place - gap]
                place -= gap
                moves_left -= 1
            standings[place] = moving
            if moves_left < 0:
                return False
    return True

# The upper envelopes of runs of lines, each in order of slope.
#
# A run has a handful of lines, and the end of a loop over one is a mispredicted branch. So all runs lie end to end,
# each after a gap: a line of NaNs, which keeps itself and its neighbours.

from libc.math cimport NAN
from libc.stdint cimport int32_t

cdef enum:
    THINNINGS = 3


cdef struct Line:
    double intercept
    float slope
    int32_t row


cdef inline Line gap(int32_t row) noexcept nogil:
    return Line(NAN, NAN, row)


cdef inline bint is_gap(Line line) noexcept nogil:
    return line.slope != line.slope


cdef inline Py_ssize_t keep_winners(Line* lines, Py_ssize_t count) noexcept nogil:
    """Keeps the lines that win somewhere, and returns their number. Thinning needs no branch, and drops most."""
    cdef Py_ssize_t _, i, kept = 2
    for _ in range(THINNINGS):
        count = thin(lines, count)
    for i in range(2, count):
        while not wins_between(lines[kept - 2], lines[kept - 1], lines[i]):
            kept -= 1
        lines[kept] = lines[i]
        kept += 1
    return kept


cdef inline Py_ssize_t thin(Line* lines, Py_ssize_t count) noexcept nogil:
    """Drops each line that never beats both of its neighbours."""
    cdef Line before = lines[0], line = lines[1], after
    cdef Py_ssize_t i, kept = 1
    for i in range(2, count):
        after = lines[i]
        lines[kept] = line
        kept += wins_between(before, line, after)
        before, line = line, after
    lines[kept] = line
    return kept + 1


cdef inline bint wins_between(Line flatter, Line line, Line steeper) noexcept nogil:
    return not (line.intercept - flatter.intercept) * (<double>steeper.slope - line.slope) <= (
        (steeper.intercept - line.intercept) * (<double>line.slope - flatter.slope)
    )

"""The upper envelope of lines that are sorted by slope, for many runs of lines in one loop.

A run, which is one sentence in one direction, has only a handful of lines, so a loop for each would spend its time on
the mispredicted branch at its end. Instead all runs lie end to end, each after a separator: a line of NaNs. Any
comparison with NaN is false, so `wins_between` keeps a separator and the lines next to it, and runs never mix.
"""

from libc.math cimport NAN
from libc.stdint cimport int32_t

cdef enum:
    THINNING_PASSES = 3


cdef struct Line:
    double intercept
    float slope
    int32_t row


cdef inline Line separator(int32_t row) noexcept nogil:
    return Line(NAN, NAN, row)


cdef inline bint is_separator(Line line) noexcept nogil:
    return line.slope != line.slope


cdef inline Py_ssize_t keep_winners(Line* lines, Py_ssize_t count) noexcept nogil:
    """Keeps, in place, the lines that are highest somewhere, and returns their number.

    A few passes of `thin`, which has no branch, drop most of the others. The usual stack algorithm does the rest.
    """
    cdef Py_ssize_t _, i, kept = 2
    for _ in range(THINNING_PASSES):
        count = thin(lines, count)
    for i in range(2, count):
        while not wins_between(lines[kept - 2], lines[kept - 1], lines[i]):
            kept -= 1
        lines[kept] = lines[i]
        kept += 1
    return kept


cdef inline Py_ssize_t thin(Line* lines, Py_ssize_t count) noexcept nogil:
    """Drops each line that is never above both of its neighbours, and returns how many are left."""
    cdef Line before = lines[0]
    cdef Line line = lines[1]
    cdef Line after
    cdef Py_ssize_t i, kept = 1
    for i in range(2, count):
        after = lines[i]
        lines[kept] = line
        kept += wins_between(before, line, after)
        before = line
        line = after
    lines[kept] = line
    return kept + 1


cdef inline bint wins_between(Line flatter, Line line, Line steeper) noexcept nogil:
    """Returns whether `line` is above both others somewhere. That is also true if any of the three is a separator."""
    cdef double rise_before = (line.intercept - flatter.intercept) * (<double>steeper.slope - line.slope)
    cdef double rise_after = (steeper.intercept - line.intercept) * (<double>line.slope - flatter.slope)
    return not rise_before <= rise_after  # `>` would be false for NaN

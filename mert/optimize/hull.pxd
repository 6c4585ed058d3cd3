# The upper envelope of lines that come in order of slope.

cdef enum:
    THINNINGS = 2


cdef struct Line:
    double intercept
    double slope
    Py_ssize_t row


cdef inline Py_ssize_t keep_winners(Line* lines, Py_ssize_t count) noexcept nogil:
    """Keeps the lines that win somewhere, and returns their number. Thinning needs no branch, and often suffices."""
    cdef Py_ssize_t _, i, kept
    for _ in range(THINNINGS):
        kept = thin(lines, count) if count > 2 else count
        if kept == count:
            return count
        count = kept
    kept = 1
    for i in range(1, count):
        while kept > 1 and not wins_between(lines[kept - 2], lines[kept - 1], lines[i]):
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
    return (line.intercept - flatter.intercept) * (steeper.slope - line.slope) > (
        (steeper.intercept - line.intercept) * (line.slope - flatter.slope)
    )

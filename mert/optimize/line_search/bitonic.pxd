# Batcher's bitonic sorting network, eight keys at a time. No branch depends on a key.
#
# Every comparator puts the smaller key first, so those that reach past the end are simply left out.

from libc.stdint cimport INT32_MAX, int32_t

from extractor.native.vectors cimport (
    FLOAT_LANES,
    in_all_ints,
    ints_t,
    is_above,
    lane_numbers,
    larger_ints,
    partners_of,
    pick,
    smaller_ints,
)


cdef inline void sort_keys(int32_t* keys, Py_ssize_t count) noexcept nogil:
    """It needs room for eight more."""
    (<ints_t*>(keys + count))[0] = in_all_ints(INT32_MAX)
    sort_vectors(<ints_t*>keys, (count + FLOAT_LANES - 1) // FLOAT_LANES)


cdef inline void sort_vectors(ints_t* keys, Py_ssize_t count) noexcept nogil:
    """Merges runs of 1, 2, 4... keys: each run is compared with the next one mirrored, and then ever nearer keys."""
    cdef Py_ssize_t i, stride, run = 1
    for i in range(count):
        compare_lanes(&keys[i], 1, 1)
        compare_lanes(&keys[i], 3, 2)
        compare_lanes(&keys[i], 1, 1)
    merge_lanes(keys, count, FLOAT_LANES - 1)
    while run < count:
        compare_vectors(keys, count, 2 * run - 1, run, FLOAT_LANES - 1)
        stride = run // 2
        while stride:
            compare_vectors(keys, count, stride, stride, 0)
            stride //= 2
        merge_lanes(keys, count, FLOAT_LANES // 2)
        run *= 2


cdef inline void merge_lanes(ints_t* keys, Py_ssize_t count, int first_flip) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        compare_lanes(&keys[i], first_flip, 4)
        compare_lanes(&keys[i], 2, 2)
        compare_lanes(&keys[i], 1, 1)


cdef inline void compare_lanes(ints_t* keys, int flip, int later) noexcept nogil:
    """Orders lane i with lane `i ^ flip`. The bit `later` is set in the later of the two."""
    cdef ints_t partners = partners_of(keys[0], flip), is_later = is_above(lane_numbers & later, in_all_ints(0))
    keys[0] = pick(is_later, larger_ints(keys[0], partners), smaller_ints(keys[0], partners))


cdef inline void compare_vectors(ints_t* keys, Py_ssize_t count, Py_ssize_t flip, Py_ssize_t later,
                                 int lane_flip) noexcept nogil:
    """The same between vectors."""
    cdef Py_ssize_t i = later
    cdef ints_t first, second
    while i < count:
        first, second = keys[i ^ flip], partners_of(keys[i], lane_flip)
        keys[i ^ flip], second = smaller_ints(first, second), larger_ints(first, second)
        keys[i] = partners_of(second, lane_flip)
        i = (i + 1) | later

"""Batcher's bitonic sorting network, on vectors of eight keys. No branch depends on a key, so none is mispredicted.

In this form of the network every comparator puts the smaller key first. So the length need not be a power of two:
comparators that reach past the end are left out.
"""

from libc.stdint cimport INT32_MAX, int32_t

from extractor.native.vectors cimport FLOAT_LANES, ints_t, lane_numbers
from extractor.native.vectors cimport in_all_ints, is_above, larger_ints, partners_of, pick, smaller_ints


cdef inline void sort_keys(int32_t* keys, Py_ssize_t count) noexcept nogil:
    """Sorts in rising order. `keys` needs room for eight more, which pad the last vector."""
    (<ints_t*>(keys + count))[0] = in_all_ints(INT32_MAX)
    sort_vectors(<ints_t*>keys, (count + FLOAT_LANES - 1) // FLOAT_LANES)


cdef inline void sort_vectors(ints_t* keys, Py_ssize_t count) noexcept nogil:
    """Merges sorted runs of 1, 2, 4... keys, first within each vector and then across vectors.

    A merge compares one run with the next one reversed, and then keys at half the distance, a quarter, and so on.
    """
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
    """Makes the three steps of a merge that stay within a vector."""
    cdef Py_ssize_t i
    for i in range(count):
        compare_lanes(&keys[i], first_flip, 4)
        compare_lanes(&keys[i], 2, 2)
        compare_lanes(&keys[i], 1, 1)


cdef inline void compare_lanes(ints_t* keys, int flip, int later) noexcept nogil:
    """Puts each lane i and lane `i ^ flip` in order. `later` is the index bit that only the later of the two has."""
    cdef ints_t partners = partners_of(keys[0], flip)
    cdef ints_t is_later = is_above(lane_numbers & later, in_all_ints(0))
    keys[0] = pick(is_later, larger_ints(keys[0], partners), smaller_ints(keys[0], partners))


cdef inline void compare_vectors(ints_t* keys, Py_ssize_t count, Py_ssize_t flip, Py_ssize_t later,
                                 int lane_flip) noexcept nogil:
    """Puts each vector i and vector `i ^ flip` in order. Lane k of one meets lane `k ^ lane_flip` of the other."""
    cdef Py_ssize_t i = later
    cdef ints_t first, second
    while i < count:
        first, second = keys[i ^ flip], partners_of(keys[i], lane_flip)
        keys[i ^ flip] = smaller_ints(first, second)
        second = larger_ints(first, second)
        keys[i] = partners_of(second, lane_flip)
        i = (i + 1) | later

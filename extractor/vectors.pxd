# Values side by side. Operators work lane by lane, in whatever vectors the processor has.

from libc.stdint cimport int32_t, int64_t, uint64_t

cdef extern from * nogil:
    """
    typedef unsigned long long lanes_t __attribute__((vector_size(32), aligned(8), may_alias));
    typedef float floats_t __attribute__((vector_size(32), aligned(4), may_alias));
    typedef int ints_t __attribute__((vector_size(32), aligned(4), may_alias));
    typedef double doubles_t __attribute__((vector_size(32), aligned(8), may_alias));
    #define LANES 4
    #define FLOAT_LANES 8
    #define lane_of(lanes, index) ((lanes)[index])
    #define in_all_lanes(value) ((lanes_t){0, 0, 0, 0} + (value))
    #define in_all_ints(value) ((ints_t){0, 0, 0, 0, 0, 0, 0, 0} + (value))
    #define pick_if_above(a, b, then, otherwise) ((((a) > (b)) & (then)) | (~((a) > (b)) & (otherwise)))
    #define larger_of(a, b) ((floats_t)pick_if_above(b, a, (ints_t)(b), (ints_t)(a)))
    #define smaller_of(a, b) ((floats_t)pick_if_above(a, b, (ints_t)(b), (ints_t)(a)))
    #define doubles_from(floats) ((doubles_t){(floats)[0], (floats)[1], (floats)[2], (floats)[3]})
    #define positive_part(doubles) ((doubles_t)((lanes_t)(doubles) & (lanes_t)((doubles) > 0)))
    #define no_doubles ((doubles_t){0, 0, 0, 0})
    #define sum_of(doubles) (((doubles)[0] + (doubles)[2]) + ((doubles)[1] + (doubles)[3]))
    """
    ctypedef int64_t lanes_t  # four uint64_t; Cython must take it for another type than that
    ctypedef float floats_t  # eight, at any address
    ctypedef int32_t ints_t  # eight, at any address
    ctypedef double doubles_t  # four, at any address
    enum: LANES, FLOAT_LANES
    uint64_t lane_of(lanes_t lanes, int index)
    lanes_t in_all_lanes(uint64_t value)
    ints_t in_all_ints(int32_t value)
    ints_t pick_if_above(floats_t a, floats_t b, ints_t then, ints_t otherwise)
    floats_t larger_of(floats_t a, floats_t b)
    floats_t smaller_of(floats_t a, floats_t b)
    const doubles_t no_doubles
    doubles_t doubles_from(const float* floats)
    doubles_t positive_part(doubles_t doubles)
    double sum_of(doubles_t doubles)

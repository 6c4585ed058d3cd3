"""SIMD vectors of 32 bytes, by the vector extensions of GCC and Clang.

Operators work lane by lane, and compile to whatever instructions the processor has. Cython knows no such types, so each
is declared to it as a scalar type.
"""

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
    #define lane_numbers ((ints_t){0, 1, 2, 3, 4, 5, 6, 7})
    #define in_all_lanes(value) ((lanes_t){0, 0, 0, 0} + (value))
    #define in_all_ints(value) ((ints_t){0, 0, 0, 0, 0, 0, 0, 0} + (value))
    #define lanes_from(v, a, b, c, d, e, f, g, h) \\
        ({ ints_t v_ = (v); (ints_t){v_[a], v_[b], v_[c], v_[d], v_[e], v_[f], v_[g], v_[h]}; })
    #define partners_of(v, f) lanes_from(v, 0 ^ f, 1 ^ f, 2 ^ f, 3 ^ f, 4 ^ f, 5 ^ f, 6 ^ f, 7 ^ f)
    #define is_above(a, b) ((a) > (b))
    #define pick(mask, then, otherwise) (((mask) & (then)) | (~(mask) & (otherwise)))
    /* C has no minimum of vectors. Clang sees that instruction in a choice by mask, and GCC in a loop. */
    #ifdef __clang__
    #define first_by(a, ORDER, b) ({ \\
        __typeof__((a) + (b)) a_ = (a), b_ = (b); \\
        __typeof__(a_ ORDER b_) mask_ = a_ ORDER b_; \\
        (__typeof__(a_))pick(mask_, (__typeof__(mask_))a_, (__typeof__(mask_))b_); })
    #else
    #define first_by(a, ORDER, b) ({ \\
        __typeof__((a) + (b)) a_ = (a), b_ = (b), first_; \\
        _Pragma("GCC unroll 1") \\
        for (size_t i_ = 0; i_ < sizeof a_ / sizeof a_[0]; i_++) first_[i_] = a_[i_] ORDER b_[i_] ? a_[i_] : b_[i_]; \\
        first_; })
    #endif
    #define larger_of(a, b) first_by(a, >, b)
    #define smaller_of(a, b) first_by(a, <, b)
    #define doubles_from(floats) ((doubles_t){(floats)[0], (floats)[1], (floats)[2], (floats)[3]})
    #define positive_part(doubles) ((doubles_t)((lanes_t)(doubles) & (lanes_t)((doubles) > 0)))
    #define no_doubles ((doubles_t){0, 0, 0, 0})
    #define halves_added(a, b) ((doubles_t){a[0], a[1], b[0], b[1]} + (doubles_t){a[2], a[3], b[2], b[3]})
    #define sums_of(v) ({ \\
        doubles_t a_ = halves_added((v)[0], (v)[2]), b_ = halves_added((v)[1], (v)[3]); \\
        (doubles_t){a_[0], b_[0], a_[2], b_[2]} + (doubles_t){a_[1], b_[1], a_[3], b_[3]}; })
    """
    ctypedef int64_t lanes_t  # four uint64_t; Cython must take it for another type than that
    ctypedef float floats_t  # eight, at any address
    ctypedef int32_t ints_t  # eight, at any address
    ctypedef double doubles_t  # four, at any address
    enum: LANES, FLOAT_LANES
    uint64_t lane_of(lanes_t lanes, int index)
    int32_t int_of "lane_of"(ints_t ints, int index)
    ints_t lanes_from(ints_t ints, int a, int b, int c, int d, int e, int f, int g, int h)
    const ints_t lane_numbers
    lanes_t in_all_lanes(uint64_t value)
    ints_t in_all_ints(int32_t value)
    ints_t partners_of(ints_t ints, int flip)  # lane i gets lane i ^ flip
    ints_t is_above(floats_t a, floats_t b)  # a mask: -1 or 0
    ints_t pick(ints_t mask, ints_t then, ints_t otherwise)
    floats_t larger_of(floats_t a, floats_t b)
    floats_t smaller_of(floats_t a, floats_t b)
    ints_t larger_ints "larger_of"(ints_t a, ints_t b)
    ints_t smaller_ints "smaller_of"(ints_t a, ints_t b)
    doubles_t larger_doubles "larger_of"(doubles_t a, doubles_t b)
    doubles_t smaller_doubles "smaller_of"(doubles_t a, doubles_t b)
    const doubles_t no_doubles
    doubles_t doubles_from(const float* floats)
    doubles_t positive_part(doubles_t doubles)
    doubles_t sums_of(const doubles_t* four)  # each one's lanes, as (0 + 2) + (1 + 3)

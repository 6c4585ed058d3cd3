"""What we ask of GCC and Clang beyond standard C: bit counts, prefetching, and a choice of instructions at run time."""

from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

cdef extern from * nogil:
    """
    #if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
    #error "multimert needs a little-endian processor"
    #endif

    /* Clang's `flatten` inlines only direct calls, so the rest of a kernel would stay without AVX2. */
    #ifdef __clang__
    #undef CYTHON_INLINE
    #define CYTHON_INLINE inline __attribute__((always_inline, unused))
    #endif

    /* CPU_DISPATCH(f) compiles the kernel `int f(void*)` and all that it calls a second time, for AVX2, and defines
       run_f, which picks one. Both do the same arithmetic. MULTIMERT_PLAIN in the environment forces the first. */
    #ifdef __x86_64__
    static inline int uses_avx2(void) {
        static int answer = -1;
        if (answer < 0)
            answer = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") && !getenv("MULTIMERT_PLAIN");
        return answer;
    }
    #define CPU_DISPATCH(f) \\
        static int f(void*); \\
        __attribute__((target("avx2,bmi,bmi2,popcnt"), flatten)) static int f##_avx2(void* x) { return f(x); } \\
        static int run_##f(void* x) { return uses_avx2() ? f##_avx2(x) : f(x); }
    #else
    #define uses_avx2() 0
    #define CPU_DISPATCH(f) static int f(void*); static int run_##f(void* x) { return f(x); }
    #endif
    """
    bint uses_avx2()
    int count_bits "__builtin_popcountll"(uint64_t bits)
    int lowest_bit "__builtin_ctzll"(uint64_t bits)
    int bits_above "__builtin_clzll"(uint64_t bits)  # the zeros above the highest set bit
    void prefetch "__builtin_prefetch"(const void* address)


cdef inline uint64_t eight_bytes(const uint8_t* address) noexcept nogil:
    cdef uint64_t bits
    memcpy(&bits, address, 8)
    return bits


cdef inline uint64_t four_bytes(const uint8_t* address) noexcept nogil:
    cdef uint32_t bits
    memcpy(&bits, address, 4)
    return bits

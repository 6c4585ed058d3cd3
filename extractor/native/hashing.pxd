"""Hash functions for the kernels' tables, which all probe linearly in an array whose size is a power of two."""

from libc.stdint cimport uint32_t, uint64_t


cdef inline uint64_t mixed(uint64_t state, uint64_t value) noexcept nogil:
    """Folds one more value into a running hash."""
    state = (state ^ value) * 0x9E3779B97F4A7C15ULL
    return state ^ (state >> 32)


cdef inline uint32_t hashed(uint64_t key) noexcept nogil:
    """Returns 32 well-mixed bits of a key, to be masked to a table's size."""
    return (key * 0x9E3779B97F4A7C15ULL) >> 32


cdef inline Py_ssize_t slots_for(Py_ssize_t entries) noexcept nogil:
    """Returns a table size that keeps `entries` at most a quarter full, so that most lookups take one probe."""
    cdef Py_ssize_t slots = 16
    while slots < 4 * entries:
        slots *= 2
    return slots

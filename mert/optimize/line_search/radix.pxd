# Sorts by a float32 key in linear time. An item is the key's bits above 32 bits of payload.

from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memcpy, memset

cdef enum:
    FEW_ITEMS = 48  # under this many, insertion beats clearing the counts


cdef inline uint64_t item_of(float key, uint32_t payload) noexcept nogil:
    cdef uint32_t bits
    key += <float>0  # -0 must sort as 0
    memcpy(&bits, &key, 4)
    bits ^= (0U - (bits >> 31)) | 0x80000000U  # now in the same order as unsigned integers
    return <uint64_t>bits << 32 | payload


cdef inline float key_of(uint64_t item) noexcept nogil:
    cdef uint32_t bits = item >> 32
    cdef float key
    bits ^= ((bits >> 31) - 1U) | 0x80000000U
    memcpy(&key, &bits, 4)
    return key


cdef inline uint32_t payload_of(uint64_t item) noexcept nogil:
    return <uint32_t>item


cdef inline uint64_t* sort_items(uint64_t* items, uint64_t* spare, Py_ssize_t count) noexcept nogil:
    """A stable sort. Returns whichever of the two arrays holds the result."""
    cdef Py_ssize_t i, j
    cdef uint64_t item
    if count < FEW_ITEMS:
        for i in range(1, count):
            item, j = items[i], i
            while j and items[j - 1] >> 32 > item >> 32:
                items[j] = items[j - 1]
                j -= 1
            items[j] = item
        return items

    cdef uint32_t[4][256] places
    cdef uint32_t total
    cdef int digit, shift
    memset(places, 0, sizeof(places))
    for i in range(count):
        for digit in range(4):
            places[digit][items[i] >> (32 + 8 * digit) & 255] += 1
    for digit in range(4):
        shift = 32 + 8 * digit
        if places[digit][items[0] >> shift & 255] == count:
            continue
        total = 0
        for j in range(256):
            places[digit][j], total = total, total + places[digit][j]
        for i in range(count):
            j = items[i] >> shift & 255
            spare[places[digit][j]] = items[i]
            places[digit][j] += 1
        items, spare = spare, items
    return items

"""A radix sort by float32 keys. An item is 64 bits: the key in the upper half, and a payload in the lower."""

from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memcpy, memset

cdef enum:
    FEW_ITEMS = 48  # under this many, insertion beats clearing the counts


cdef inline uint64_t item_of(float key, uint32_t payload) noexcept nogil:
    """Packs an item, with the key's bits changed so that they compare as unsigned integers as the floats would."""
    cdef uint32_t bits
    key += <float>0  # -0 must sort as 0
    memcpy(&bits, &key, 4)
    bits ^= (0U - (bits >> 31)) | 0x80000000U
    return <uint64_t>bits << 32 | payload


cdef inline uint32_t payload_of(uint64_t item) noexcept nogil:
    return <uint32_t>item


cdef inline uint64_t* sort_items(uint64_t* items, uint64_t* spare, Py_ssize_t count) noexcept nogil:
    """Sorts stably, one byte of the key at a time. Returns whichever of the two arrays holds the result.

    A byte in which all keys agree is skipped.
    """
    cdef Py_ssize_t i, j
    cdef uint64_t item
    if count < FEW_ITEMS:
        for i in range(1, count):
            item = items[i]
            j = i
            while j and items[j - 1] >> 32 > item >> 32:
                items[j] = items[j - 1]
                j -= 1
            items[j] = item
        return items

    cdef uint32_t[4][256] offsets
    cdef uint32_t total
    cdef int digit, shift
    memset(offsets, 0, sizeof(offsets))
    for i in range(count):
        for digit in range(4):
            offsets[digit][items[i] >> (32 + 8 * digit) & 255] += 1
    for digit in range(4):
        shift = 32 + 8 * digit
        if offsets[digit][items[0] >> shift & 255] == count:
            continue
        total = 0
        for j in range(256):
            offsets[digit][j], total = total, total + offsets[digit][j]
        for i in range(count):
            j = items[i] >> shift & 255
            spare[offsets[digit][j]] = items[i]
            offsets[digit][j] += 1
        items, spare = spare, items
    return items

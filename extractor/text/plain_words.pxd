"""Splits a line at its spaces, 64 bytes at a time. A loop over each word's bytes would be mispredicted at each end."""

from libc.stdint cimport uint64_t
from libc.string cimport memcpy, memset

from extractor.native.compiler cimport lowest_bit
from extractor.native.spans cimport Span, byte, length

cdef extern from * nogil:
    """
    typedef unsigned char bytes_t __attribute__((vector_size(16), aligned(1), may_alias));
    typedef unsigned long long halves_t __attribute__((vector_size(16)));
    /* The product gathers eight bytes' top bits in its top byte. */
    #define top_bits(half) (((half) & 0x8080808080808080ULL) * 0x0002040810204081ULL >> 56)

    static inline int find_spaces(const unsigned char* block, uint64_t* spaces) {
        halves_t rare = {0, 0};
        *spaces = 0;
        for (int i = 0; i < 4; i++) {
            bytes_t part = ((const bytes_t*)block)[i];
            halves_t plain = (halves_t)((part == ' ') | (part == '\\n'));
            *spaces |= (top_bits(plain[0]) | top_bits(plain[1]) << 8) << 16 * i;
            rare |= (halves_t)((part < 32) | (part == 0xC2) | (part - 0xE1 < 3)) & ~plain;
        }
        return !(rare[0] | rare[1]);
    }
    """
    # Sets a bit for each space or line feed. False if another kind of space may start there; see `space_width`.
    bint find_spaces(const byte* block, uint64_t* spaces)

cdef enum:
    BLOCK = 64


cdef inline Py_ssize_t split_plain(Span line, Span* out) noexcept nogil:
    """Writes the words to `out`, and returns their number; or -1 for a line that may have rare spaces."""
    cdef const byte** edges = <const byte**>out  # each word's start, and then its end
    cdef const byte* text
    cdef byte[BLOCK] padded
    cdef Py_ssize_t _, count = 0
    cdef uint64_t spaces, changes, was_space = 1
    for _ in range(length(line) // BLOCK + 1):
        text = line.start
        if length(line) < BLOCK:
            text = <byte*>memcpy(memset(padded, c" ", BLOCK), line.start, length(line))
        if not find_spaces(text, &spaces):
            return -1
        changes = spaces ^ (spaces << 1 | was_space)
        was_space = spaces >> 63
        while changes:
            edges[count] = line.start + lowest_bit(changes)
            changes = changes & (changes - 1)
            count += 1
        line.start += BLOCK
    return count // 2

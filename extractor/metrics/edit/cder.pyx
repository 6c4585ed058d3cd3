"""CDER (Leusch, Ueffing and Ney 2006): WER with a jump to any hypothesis position at cost 1."""

from libc.stdint cimport uint64_t
from libc.string cimport memset

from extractor.metrics.base cimport WordKernel
from extractor.metrics.edit.edit_rate cimport BitVectorKernel, EditRate
from extractor.text.words cimport Segment


cdef class Cder(EditRate):
    """Maximises 1 - CDER."""
    cdef WordKernel kernel(self):
        return _CderKernel()


cdef class _CderKernel(BitVectorKernel):
    """Fills the table one reference word at a time, with a row as a single bit vector.

    A jump reaches any cell of a row from its cheapest cell at cost 1. So every cell costs the row's minimum or one
    more, and a row is just that minimum and the set of cells that have it. If one of those cells is followed by a
    match, the minimum stays. Otherwise it rises by one edit: an insertion, a substitution, or a jump to any match.
    """

    cdef Py_ssize_t edits(self, Py_ssize_t hypothesis_length, Segment reference) noexcept nogil:
        cdef uint64_t* cheapest = self.state
        cdef const uint64_t* equal
        cdef uint64_t has_match, advancing, carry
        cdef Py_ssize_t j, block, cost = 0
        memset(cheapest, 0, self.blocks * 8)
        cheapest[0] = 1
        for j in range(reference.length):
            equal = self.positions + reference.words[j] * self.blocks
            has_match = 0
            carry = 0
            for block in range(self.blocks):
                has_match |= cheapest[block] & equal[block]
            cost += not has_match
            for block in range(self.blocks):
                advancing = cheapest[block] & equal[block] if has_match else cheapest[block] | equal[block]
                cheapest[block] = advancing << 1 | carry | (0 if has_match else cheapest[block])
                carry = advancing >> 63
        cdef bint ends_cheapest = (cheapest[hypothesis_length >> 6] >> (hypothesis_length & 63)) & 1
        return cost if ends_cheapest else cost + 1

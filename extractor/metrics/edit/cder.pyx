"""CDER (Leusch, Ueffing and Ney 2006): WER with a jump to any hypothesis position at cost 1."""

from libc.stdint cimport uint64_t
from libc.string cimport memset

from extractor.metrics.base cimport WordKernel
from extractor.metrics.edit.edit_rate cimport BitVectorKernel, EditRate
from extractor.text.words cimport Segment


cdef class Cder(EditRate):
    cdef WordKernel kernel(self):
        return CderKernel()


cdef class CderKernel(BitVectorKernel):
    """A jump makes every cell cost its row's least or one more, so a row is that cost and the set of cheapest cells."""

    cdef Py_ssize_t edits(self, Py_ssize_t hypothesis_length, Segment reference) noexcept nogil:
        cdef uint64_t* cheapest = self.state
        cdef const uint64_t* equal
        cdef uint64_t goes_on, advancing, carry
        cdef Py_ssize_t j, block, cost = 0
        memset(cheapest, 0, self.blocks * 8)
        cheapest[0] = 1
        for j in range(reference.length):
            equal, goes_on, carry = self.positions + reference.words[j] * self.blocks, 0, 0
            for block in range(self.blocks):
                goes_on |= cheapest[block] & equal[block]
            # Either a cheapest cell matches; or one edit buys an insertion, a substitution, or a jump to any match.
            cost += not goes_on
            for block in range(self.blocks):
                advancing = cheapest[block] & equal[block] if goes_on else cheapest[block] | equal[block]
                cheapest[block] = advancing << 1 | carry | (0 if goes_on else cheapest[block])
                carry = advancing >> 63
        return cost + 1 - (cheapest[hypothesis_length >> 6] >> (hypothesis_length & 63) & 1)

"""BEER's features of word order, from the permutation that Meteor's matches make between the two sides.

A permutation tree splits a permutation recursively into blocks of consecutive values. A node with two children is
monotone or inverted; wider nodes stand for reorderings that no binary split gives. The features are the share of pairs
in rising order, the log of the number of such trees against that of a monotone order, and the count of each kind of
node against the most nodes possible.
"""

cimport cython
from libc.math cimport log
from libc.stdint cimport int32_t

from extractor.metrics.meteor.alignment.beam cimport Aligner
from extractor.metrics.meteor.alignment.matcher cimport MatchKernel
from extractor.native.buffer cimport Buffer
from extractor.metrics.meteor.meteor_formula cimport WIDTH, count_matches
from extractor.text.words cimport Segment

ORDER_PARTS = ("rising pairs", "trees", "monotone nodes", "inverted nodes", "4-ary nodes", "wider nodes")

cdef enum:
    RISING_PAIRS, TREES, MONOTONE, INVERTED, FOUR, WIDER, LEAF


cdef struct PermutationNode:
    int32_t low, high  # it covers the ranks low..high
    int32_t kind
    int32_t chain  # how many binary nodes of its kind are nested here; any bracketing of them is a valid tree


@cython.final
cdef class BeerKernel(MatchKernel):
    """Fills each row with Meteor's statistics, and then ORDER_PARTS."""

    cdef Aligner aligner
    cdef Buffer memory

    def __init__(self, stages):
        self.aligner = Aligner(stages)
        self.memory = Buffer()

    cdef int count(self, Segment hypothesis, float* row) except -1 nogil:
        self.aligner.align(self.matcher, hypothesis)
        count_matches(self.matcher, self.aligner, hypothesis, row)
        cdef Py_ssize_t i, j, count = self.aligner.match_count
        if count < 2:
            return 0
        cdef PermutationNode* leaves = <PermutationNode*>self.memory.zeroed(count * sizeof(PermutationNode))
        cdef double[LEAF] sums = [0, 0, 0, 0, 0, 0]
        cdef bint is_lower
        for i in range(count):
            for j in range(count):
                is_lower = self.aligner.matches[j].hypothesis_start < self.aligner.matches[i].hypothesis_start
                leaves[i].low += is_lower
                sums[<int>RISING_PAIRS] += is_lower and j < i
            leaves[i].high = leaves[i].low
            leaves[i].kind = LEAF
        factorise(leaves, count, sums)

        cdef double most_trees = 0
        for i in range(1, count):
            most_trees += log_growth(i)
        row += WIDTH
        row[RISING_PAIRS] = sums[<int>RISING_PAIRS] / (count * (count - 1) / 2.0)
        row[TREES] = sums[<int>TREES] / most_trees if count > 2 else 1
        for i in range(<int>MONOTONE, <int>LEAF):
            row[i] = sums[i] / (count - 1)
        return 0


cdef void factorise(PermutationNode* nodes, Py_ssize_t count, double* sums) noexcept nogil:
    """Builds the permutation tree by shift-reduce, adding its kinds of node and its log count of trees to `sums`.

    Each leaf goes onto a stack. Then, as often as possible, the fewest nodes at the top whose ranks are consecutive
    become one node.
    """
    cdef Py_ssize_t leaf, first, covered, top = -1
    cdef PermutationNode joined
    for leaf in range(count):
        top += 1
        nodes[top] = joined = nodes[leaf]
        first = top
        covered = 1
        while first:
            first -= 1
            joined.low = min(joined.low, nodes[first].low)
            joined.high = max(joined.high, nodes[first].high)
            covered += nodes[first].high - nodes[first].low + 1
            if covered <= joined.high - joined.low:
                continue
            if top - first == 1:
                joined.kind = MONOTONE if nodes[first].low < nodes[top].low else INVERTED
                joined.chain = 1 + nodes[first].chain if nodes[first].kind == joined.kind else 1
                sums[<int>TREES] += log_growth(joined.chain)
            else:
                joined.kind = FOUR if top - first == 3 else WIDER
            sums[joined.kind] += 1
            nodes[first] = joined
            top = first


cdef inline double log_growth(Py_ssize_t chain) noexcept nogil:
    """Returns log(C(chain) / C(chain - 1)). The Catalan number C(n) counts the bracketings of n binary nodes."""
    return log(2 * (2 * chain - 1) / (chain + 1.0))

"""Collins and Duffy's (2001) all-subtree kernel: how many fragments two trees share, each weighed by decay ** size.

Only nodes with the same production (a label and its children's labels) can be the roots of a shared fragment, so each
tree indexes its nodes by production. A discourse unit of n words has 2 ** n fragments, which would overflow, so all
sums are kept as logarithms.
"""

cimport cython
from libc.math cimport INFINITY, exp, fabs, log, log1p
from libc.stdint cimport int32_t, uint64_t

from extractor.native.buffer cimport Buffer
from extractor.native.key_table cimport KeyTable


cdef struct TreeNode:
    uint64_t production  # a hash of its label and its children's; 0 for a leaf
    int32_t first_child, child_count
    int32_t next_same  # the next node with its production, or 0


@cython.final
cdef class Fragments:
    """Indexes a tree, given as nested tuples of a label and then the children. Threads may share it."""

    cdef Buffer memory
    cdef TreeNode* nodes  # from 1, breadth first, so that siblings are neighbours
    cdef Py_ssize_t end
    cdef KeyTable first_with
    cdef double log_decay, log_self

    def __init__(self, tuple tree, double decay):
        cdef list queue = [None, tree]
        cdef tuple node, children
        cdef Py_ssize_t number = 1
        self.memory = Buffer()
        self.first_with = KeyTable()
        self.log_decay = log(decay)
        while number < len(queue):
            node = queue[number]
            children = node[1:]
            self.nodes = <TreeNode*>self.memory.reserve((number + 1) * sizeof(TreeNode))
            self.nodes[number] = TreeNode(0, len(queue), len(children), 0)
            if children:
                self.nodes[number].production = <Py_ssize_t>hash((node[0], *[child[0] for child in children])) | 1
                self.nodes[number].next_same = self.first_with.slot_of(self.nodes[number].production).number
                self.first_with.put(self.nodes[number].production, number)
                queue += children
            number += 1
        self.end = number
        self.log_self = self.log_kernel(self)

    def log_shared(self, Fragments other not None):
        """Returns the logarithm of the kernel."""
        return self.log_kernel(other)

    def similarity(self, Fragments other not None):
        """Returns the kernel, normalised to 0..1."""
        return min(exp(self.log_kernel(other) - (self.log_self + other.log_self) / 2), 1.0)

    cdef double log_kernel(self, Fragments other) noexcept nogil:
        cdef Py_ssize_t mine, theirs
        cdef double total = -INFINITY
        for mine in range(1, self.end):
            theirs = other.first_with.slot_of(self.nodes[mine].production).number
            while theirs:
                total = log_sum(total, self.log_rooted(self.nodes[mine], other, other.nodes[theirs]))
                theirs = other.nodes[theirs].next_same
        return total

    cdef double log_rooted(self, TreeNode mine, Fragments other, TreeNode theirs) noexcept nogil:
        """Returns the log of the weighted count of shared fragments with these roots, which have one production.

        A fragment either stops at a child or goes on into it, so the count is decay * product(1 + the child's count).
        """
        cdef double total = self.log_decay
        cdef TreeNode child, other_child
        cdef Py_ssize_t i
        for i in range(min(mine.child_count, theirs.child_count)):
            child = self.nodes[mine.first_child + i]
            other_child = other.nodes[theirs.first_child + i]
            if child.production and child.production == other_child.production:
                total += log_sum(0, self.log_rooted(child, other, other_child))
        return total


cdef inline double log_sum(double first, double second) noexcept nogil:
    return max(first, second) + log1p(exp(-fabs(first - second)))

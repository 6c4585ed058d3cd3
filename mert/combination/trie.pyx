"""The n-grams of some lines, as an automaton that knows the longest one that ends at each word of a path."""

cimport cython

import numpy as np

from mert.combination.networks import END, START

cdef enum:
    MAX_ORDERS = 8


@cython.final
cdef class Trie:
    """Numbers the n-grams of the lines, each of which is put between START and END. N-gram 0 is the empty one.

    For each n-gram, `parents` has it without its last word, `suffixes` without its first, and `orders` its length.
    `counts` is an array (n-grams, lines). `context_of` has the state after an n-gram: itself, or its suffix if it is of
    the highest order. `start` is the state after START.
    """

    def __init__(self, lines, int orders):
        if not 1 < orders < MAX_ORDERS:
            raise ValueError(f"expected 2 to {MAX_ORDERS - 1} orders")
        most = 1 + orders * sum([len(line) + 2 for line in lines])
        cdef int32_t[::1] parents = np.zeros(most, np.int32), suffixes = np.zeros(most, np.int32)
        cdef int32_t[::1] order_of = np.zeros(most, np.int32)
        cdef int32_t[:, ::1] counts = np.zeros((most, len(lines)), np.int32)
        cdef int32_t[MAX_ORDERS] ending, before  # the n-grams of each order that end here, and at the word before
        cdef int32_t word, last = 0
        cdef Py_ssize_t number, position, order
        self.children = KeyTable()
        ending[0] = 0
        before[0] = 0
        for number, line in enumerate(lines):
            for position, word in enumerate([START, *line.tolist(), END]):
                counts[0, number] += 1
                for order in range(1, min(position + 1, orders) + 1):
                    ending[order] = self.children.slot_of(pair_key(before[order - 1], word)).number
                    if not ending[order]:
                        last += 1
                        ending[order] = last
                        self.children.put(pair_key(before[order - 1], word), last)
                        parents[last] = before[order - 1]
                        suffixes[last] = ending[order - 1]
                        order_of[last] = order
                    counts[ending[order], number] += 1
                before = ending
        self.parents = np.asarray(parents[:last + 1])
        self.suffixes = np.asarray(suffixes[:last + 1])
        self.orders = np.asarray(order_of[:last + 1])
        self.counts = np.asarray(counts[:last + 1])
        self.suffix_of = self.suffixes
        self.start = 1
        self.context_of = np.where(self.orders == orders, self.suffixes, np.arange(last + 1, dtype=np.int32))

    def summed_over_suffixes(self, values):
        """Returns, for each n-gram, the sum of its value and those of its non-empty suffixes."""
        sums = values.copy()
        for order in range(2, self.orders.max() + 1):
            ngrams = np.flatnonzero(self.orders == order)
            sums[ngrams] += sums[self.suffixes[ngrams]]
        return sums

"""Finds the n best distinct word sequences in a lattice.

A backward pass gives each node the score of its best completion. The search is then A* with an exact heuristic (Soong
and Huang 1991). A queue holds partial paths, each ranked by the score of the best whole path that starts with it. The
top one is completed along the best edges, and every edge not taken on the way joins the queue. Whole paths therefore
come out best first.

Many paths spell the same words. A partial path that reaches a state with the same words as an earlier one has the same
completions and no better score, so it is dropped there.
"""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport uint64_t

from extractor.native.key_table cimport pair_key

import numpy as np

cdef enum:
    NONE = -1


@cython.final
cdef class PathSearch:
    """Searches one lattice after another. A partial path is its last Move, which links back to those before."""

    def __init__(self):
        self.prefix_ids = KeyTable()
        self.visited = KeyTable()
        self.moves = Buffer()
        self.heap = Buffer()
        self.path_edges = Buffer()
        self.path_ends = Buffer()

    cdef int find(self, Node* nodes, Py_ssize_t node_count, const Edge* edges, const int32_t* words,
                  const int32_t* starts, Py_ssize_t start_count, Py_ssize_t count) except -1 nogil:
        """Outputs up to `count` paths from any of the starts, and returns how many."""
        self.nodes = nodes
        self.edges = edges
        self.words = words
        self.prefix_ids.clear()
        self.visited.clear()
        self.moves.size = 0
        self.heap.size = 0
        self.score_completions(node_count)
        cdef Py_ssize_t at, found = 0
        for at in range(start_count):
            if nodes[starts[at]].value > -INFINITY:
                self.push(-nodes[starts[at]].value, Move(NONE, NONE, starts[at], 0))
        while self.heap.size and found < count:
            found += self.complete(self.pop())
        return found

    cdef tuple take_paths(self):
        """Returns the edges of all paths that were found, end to end, and where each path starts."""
        return self.path_edges.take_array(np.int32), np.append(0, self.path_ends.take_array(np.int64))

    cdef void score_completions(self, Py_ssize_t node_count) noexcept nogil:
        cdef Py_ssize_t number, edge
        cdef Node* node
        for number in range(node_count - 1, -1, -1):
            node = &self.nodes[number]
            node.value = 0 if node.state == END else -INFINITY
            for edge in range(node.first_edge, node.first_edge + node.edge_count):
                node.value = max(node.value, self.edges[edge].score + self.nodes[self.edges[edge].node].value)

    cdef int complete(self, QueueEntry entry) except -1 nogil:
        """Completes a partial path along the best edges. Outputs it and returns 1, unless it repeats an earlier one.

        Each other edge on the way is queued, at this path's cost plus what that edge loses against the best one.
        """
        cdef Py_ssize_t edge, best, number = entry.move
        cdef Move move
        cdef Node node
        cdef int32_t prefix
        cdef double value
        while True:
            move = (<Move*>self.moves.data)[number]
            node = self.nodes[move.node]
            prefix = self.prefix_after(move)
            if self.visited.slot_of(pair_key(prefix, node.state)).number:
                return 0
            self.visited.put(pair_key(prefix, node.state), 1)
            if node.state == END:
                self.output_path(number)
                return 1
            best = NONE
            for edge in range(node.first_edge, node.first_edge + node.edge_count):
                value = self.edges[edge].score + self.nodes[self.edges[edge].node].value
                if best == NONE and not value < node.value:
                    best = edge
                elif value > -INFINITY:
                    self.push(entry.cost + (node.value - value), Move(number, edge, self.edges[edge].node, prefix))
            number = self.store(Move(number, best, self.edges[best].node, prefix))

    cdef inline int32_t prefix_after(self, Move move) except -1 nogil:
        """Returns the id of the path's words, this move's included. Equal sequences get equal ids."""
        cdef int32_t prefix = move.prefix
        if move.edge == NONE:
            return prefix
        cdef Edge edge = self.edges[move.edge]
        cdef Py_ssize_t at
        cdef uint64_t key
        for at in range(edge.first_word, edge.first_word + edge.word_count):
            key = pair_key(prefix, self.words[at])
            prefix = self.prefix_ids.slot_of(key).number
            if not prefix:
                prefix = self.prefix_ids.count + 1
                self.prefix_ids.put(key, prefix)
        return prefix

    cdef int output_path(self, Py_ssize_t last) except -1 nogil:
        """Outputs the edges of the path that ends with the move `last`."""
        cdef const Move* moves = <Move*>self.moves.data
        cdef Py_ssize_t number = last
        cdef Py_ssize_t length = 0
        while moves[number].edge != NONE:
            number = moves[number].previous
            length = length + 1
        cdef int32_t* out = <int32_t*>self.path_edges.room_for(length * sizeof(int32_t))
        self.path_edges.size += length * sizeof(int32_t)
        while length:
            length -= 1
            out[length] = moves[last].edge
            last = moves[last].previous
        cdef int64_t end = self.path_edges.size // sizeof(int32_t)
        return self.path_ends.append(&end, sizeof(end))

    cdef inline Py_ssize_t store(self, Move move) except -1 nogil:
        self.moves.append(&move, sizeof(Move))
        return self.moves.size // sizeof(Move) - 1

    cdef inline int push(self, double cost, Move move) except -1 nogil:
        cdef QueueEntry added = QueueEntry(cost, self.store(move))
        cdef Py_ssize_t at = self.heap.size // sizeof(QueueEntry)
        self.heap.append(&added, sizeof(QueueEntry))
        cdef QueueEntry* heap = <QueueEntry*>self.heap.data
        while at and goes_before(added, heap[(at - 1) // 2]):
            heap[at] = heap[(at - 1) // 2]
            at = (at - 1) // 2
        heap[at] = added
        return 0

    cdef QueueEntry pop(self) noexcept nogil:
        cdef QueueEntry* heap = <QueueEntry*>self.heap.data
        self.heap.size -= sizeof(QueueEntry)
        cdef Py_ssize_t at = 0
        cdef Py_ssize_t child = 1
        cdef Py_ssize_t count = self.heap.size // sizeof(QueueEntry)
        cdef QueueEntry first = heap[0]
        cdef QueueEntry last = heap[count]
        while child < count:
            if child + 1 < count and goes_before(heap[child + 1], heap[child]):
                child += 1
            if not goes_before(heap[child], last):
                break
            heap[at] = heap[child]
            at = child
            child = 2 * child + 1
        heap[at] = last
        return first


cdef inline bint goes_before(QueueEntry this, QueueEntry other) noexcept nogil:
    return this.cost < other.cost or (this.cost == other.cost and this.move < other.move)

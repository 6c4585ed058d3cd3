"""Finds the n best distinct word sequences in a union of confusion networks.

A path's score is the sum of its arcs' scores and, at each word, the score of the longest known n-gram that ends there.
So the networks are first unfolded into a lattice whose nodes are (slot, n-gram context), and a backward pass gives each
node the score of its best completion.

The search is then A* with an exact heuristic (Soong and Huang 1991). A queue holds partial paths, each ranked by the
score of the best whole path that starts with it. The top one is completed along the best arcs, and every arc not taken
on the way joins the queue. Whole paths therefore come out best first.

Many paths spell the same words, since an arc may have none. A partial path that reaches a slot with the same words as
an earlier one has the same completions and no better score, so it is dropped there.

The lattice grows with the square of the slots. So that it stays bounded, each slot keeps only the `beam` contexts that
are reached with the best scores. The search is exact wherever no slot has more.
"""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.stdlib cimport qsort

from extractor.native.buffer cimport Buffer
from extractor.native.key_table cimport KeyTable
from mert.combination.trie cimport Trie, pair_key

import numpy as np

from mert.combination.networks import NO_WORD

cdef enum:
    NONE = -1

cdef int32_t SKIP = NO_WORD


cdef struct LatticeNode:
    double value  # the score of the best completion from here
    double reached  # the score of the best way here
    int64_t first_edge  # it has one for each arc of its slot; NONE if it fell out of the beam
    int32_t slot  # NONE at the end
    int32_t context


cdef struct Edge:
    int32_t node, ngram  # where an arc leads, and the n-gram that it completes: 0 if it has no word


cdef struct Move:
    int32_t previous  # the path's move before this one
    int32_t arc, node, ngram  # the arc that it takes, and that arc's Edge
    int32_t prefix  # the id of the sequence of words before the arc


cdef struct RankedNode:
    double reached
    int64_t node


cdef struct QueueEntry:
    double cost  # minus the score of the best whole path with this move
    int64_t move


def best_paths(networks, const int64_t[::1] slot_offsets, const double[::1] arc_scores, Trie trie not None,
               const double[::1] ngram_scores, Py_ssize_t count, Py_ssize_t beam):
    """Returns the paths' arcs and n-grams end to end, the best path first, and where each starts.

    `slot_offsets` are those of the networks to search. The empty n-gram's score must be 0.
    """
    if len(arc_scores) != len(networks.arc_words) or len(ngram_scores) != len(trie.orders):
        raise ValueError("expected a score for each arc and each n-gram")
    cdef _PathSearch search = _PathSearch(networks, arc_scores, trie, ngram_scores, beam)
    cdef Py_ssize_t network
    with nogil:
        for network in range(slot_offsets.shape[0] - 1):
            search.add_network(slot_offsets[network], slot_offsets[network + 1])
        while search.heap.size and search.ends.size < count * <Py_ssize_t>sizeof(int64_t):
            search.complete(search.pop())
    path_steps = search.path_steps.take_array(np.int32).reshape(-1, 2)
    return path_steps[:, 0], path_steps[:, 1], np.append(0, search.ends.take_array(np.int64))


@cython.final
cdef class _PathSearch:
    """Holds the lattice and the queue. A partial path is its last Move, which links back to those before."""

    cdef const int64_t[::1] arc_offsets
    cdef const int32_t[::1] arc_words
    cdef const double[::1] arc_scores, ngram_scores
    cdef int32_t[::1] latest_node  # of each context
    cdef Trie trie
    cdef KeyTable prefix_ids, visited
    cdef Buffer node_memory, edge_memory, move_memory, ranking, heap, path_steps, ends
    cdef LatticeNode* nodes
    cdef Edge* edges
    cdef Py_ssize_t node_count, beam

    def __init__(self, networks, arc_scores, Trie trie, ngram_scores, beam):
        self.arc_offsets = networks.arc_offsets
        self.arc_words = networks.arc_words
        self.arc_scores = arc_scores
        self.trie = trie
        self.ngram_scores = ngram_scores
        self.latest_node = np.full(len(ngram_scores), NONE, np.int32)
        self.prefix_ids = KeyTable()
        self.visited = KeyTable()
        self.node_memory = Buffer()
        self.edge_memory = Buffer()
        self.move_memory = Buffer()
        self.ranking = Buffer()
        self.heap = Buffer()
        self.path_steps = Buffer()
        self.ends = Buffer()
        self.beam = max(beam, 1)

    cdef int add_network(self, Py_ssize_t first_slot, Py_ssize_t end_slot) except -1 nogil:
        """Unfolds a network into the lattice, scores its nodes' best completions, and queues its start."""
        cdef Py_ssize_t start = self.node_count
        cdef Py_ssize_t layer = start
        cdef Py_ssize_t slot, node, arc, layer_end
        self.node_at(first_slot, self.trie.start, layer)
        self.nodes[start].reached = 0
        for slot in range(first_slot, end_slot):
            layer_end = self.node_count
            self.prune(layer, layer_end)
            for node in range(layer, layer_end):
                if self.nodes[node].first_edge != NONE:
                    self.expand(node, slot + 1 if slot + 1 < end_slot else NONE, layer_end)
            layer = layer_end
        self.edges = <Edge*>self.edge_memory.data
        for node in range(layer - 1, start - 1, -1):
            slot = self.nodes[node].slot
            self.nodes[node].value = -INFINITY
            if self.nodes[node].first_edge != NONE:
                for arc in range(self.arc_offsets[slot], self.arc_offsets[slot + 1]):
                    self.nodes[node].value = max(self.nodes[node].value, self.value_via(self.nodes[node], arc))
        return self.push(-self.nodes[start].value, Move(NONE, NONE, start, 0, 0))

    cdef int prune(self, Py_ssize_t first, Py_ssize_t end) except -1 nogil:
        """Marks those of a slot's nodes that fall out of the beam."""
        if end - first <= self.beam:
            return 0
        cdef RankedNode* ranked = <RankedNode*>self.ranking.room_for((end - first) * sizeof(RankedNode))
        cdef Py_ssize_t at
        for at in range(end - first):
            ranked[at] = RankedNode(self.nodes[first + at].reached, first + at)
        qsort(ranked, end - first, sizeof(RankedNode), best_first)
        for at in range(self.beam, end - first):
            self.nodes[ranked[at].node].first_edge = NONE
        return 0

    cdef inline int expand(self, Py_ssize_t node, int32_t next_slot, Py_ssize_t next_layer) except -1 nogil:
        """Gives the node an edge for each arc of its slot."""
        cdef Py_ssize_t arc, slot = self.nodes[node].slot
        cdef int32_t context
        cdef double reached
        cdef Edge edge
        self.nodes[node].first_edge = self.edge_memory.size // sizeof(Edge)
        for arc in range(self.arc_offsets[slot], self.arc_offsets[slot + 1]):
            edge.ngram = 0
            context = self.nodes[node].context
            if self.arc_words[arc] != SKIP:
                edge.ngram = self.trie.after(context, self.arc_words[arc])
                context = self.trie.context_of[edge.ngram]
            edge.node = self.node_at(next_slot, context, next_layer)
            self.edge_memory.append(&edge, sizeof(Edge))
            reached = self.nodes[node].reached + self.arc_scores[arc] + self.ngram_scores[edge.ngram]
            self.nodes[edge.node].reached = max(self.nodes[edge.node].reached, reached)
        return 0

    cdef inline int32_t node_at(self, int32_t slot, int32_t context, Py_ssize_t layer) except -1 nogil:
        """Finds or makes the slot's node for this context. The slot's nodes are those numbered from `layer` on."""
        if self.latest_node[context] < layer:
            self.nodes = <LatticeNode*>self.node_memory.room_for((self.node_count + 1) * sizeof(LatticeNode))
            self.nodes[self.node_count] = LatticeNode(0, -INFINITY, 0, slot, context)
            self.latest_node[context] = self.node_count
            self.node_count += 1
        return self.latest_node[context]

    cdef inline Edge edge_of(self, LatticeNode node, Py_ssize_t arc) noexcept nogil:
        return self.edges[node.first_edge + arc - self.arc_offsets[node.slot]]

    cdef inline double value_via(self, LatticeNode node, Py_ssize_t arc) noexcept nogil:
        """Returns the score of the node's best completion that starts with this arc."""
        cdef Edge edge = self.edge_of(node, arc)
        return self.arc_scores[arc] + self.ngram_scores[edge.ngram] + self.nodes[edge.node].value

    cdef int complete(self, QueueEntry entry) except -1 nogil:
        """Completes a partial path along the best arcs and outputs it, unless it turns out to repeat an earlier one.

        Each other arc on the way is queued, at this path's cost plus what that arc loses against the best one.
        """
        cdef Py_ssize_t arc, best, number = entry.move
        cdef Move move
        cdef LatticeNode node
        cdef int32_t prefix
        while True:
            move = (<Move*>self.move_memory.data)[number]
            node = self.nodes[move.node]
            prefix = self.prefix_after(move)
            if self.visited.slot_of(pair_key(prefix, node.slot)).number:
                return 0
            self.visited.put(pair_key(prefix, node.slot), 1)
            if node.slot == NONE:
                return self.output_path(number)
            best = NONE
            for arc in range(self.arc_offsets[node.slot], self.arc_offsets[node.slot + 1]):
                if best == NONE and not self.value_via(node, arc) < node.value:
                    best = arc
                elif self.value_via(node, arc) > -INFINITY:
                    self.push(entry.cost + (node.value - self.value_via(node, arc)),
                              move_along(number, arc, self.edge_of(node, arc), prefix))
            number = self.store(move_along(number, best, self.edge_of(node, best), prefix))

    cdef inline int32_t prefix_after(self, Move move) except -1 nogil:
        """Returns the id of the path's words, this move's included. Equal sequences get equal ids."""
        if move.arc == NONE or self.arc_words[move.arc] == SKIP:
            return move.prefix
        cdef uint64_t key = pair_key(move.prefix, self.arc_words[move.arc])
        if not self.prefix_ids.slot_of(key).number:
            self.prefix_ids.put(key, self.prefix_ids.count + 1)
        return self.prefix_ids.slot_of(key).number

    cdef int output_path(self, Py_ssize_t last) except -1 nogil:
        """Outputs the arcs and n-grams of the path that ends with the move `last`."""
        cdef const Move* moves = <Move*>self.move_memory.data
        cdef Py_ssize_t number = last
        cdef Py_ssize_t length = 0
        while moves[number].arc != NONE:
            number = moves[number].previous
            length = length + 1
        cdef int32_t* out = <int32_t*>self.path_steps.room_for(2 * length * sizeof(int32_t))
        self.path_steps.size += 2 * length * sizeof(int32_t)
        while length:
            length -= 1
            out[2 * length] = moves[last].arc
            out[2 * length + 1] = moves[last].ngram
            last = moves[last].previous
        cdef int64_t end = self.path_steps.size // (2 * sizeof(int32_t))
        return self.ends.append(&end, sizeof(end))

    cdef inline Py_ssize_t store(self, Move move) except -1 nogil:
        self.move_memory.append(&move, sizeof(Move))
        return self.move_memory.size // sizeof(Move) - 1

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


cdef inline Move move_along(int32_t previous, int32_t arc, Edge edge, int32_t prefix) noexcept nogil:
    return Move(previous, arc, edge.node, edge.ngram, prefix)


cdef inline bint goes_before(QueueEntry this, QueueEntry other) noexcept nogil:
    return this.cost < other.cost or (this.cost == other.cost and this.move < other.move)


cdef int best_first(const void* first, const void* second) noexcept nogil:
    """Compares two RankedNodes for `qsort`. Ties go by number, so that every C library sorts alike."""
    cdef RankedNode this = (<const RankedNode*>first)[0]
    cdef RankedNode other = (<const RankedNode*>second)[0]
    if this.reached != other.reached:
        return -1 if this.reached > other.reached else 1
    return -1 if this.node < other.node else 1

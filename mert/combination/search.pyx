"""Finds the n best distinct word sequences in a union of confusion networks.

A path's score is the sum of its arcs' scores and, at each word, the score of the longest known n-gram that ends there.
So the networks are unfolded into a lattice whose nodes are (slot, n-gram context), for mert/lattice/paths.pyx.

The lattice grows with the square of the slots. So that it stays bounded, each slot keeps only the `beam` contexts that
are reached with the best scores. The search is exact wherever no slot has more.
"""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t
from libc.stdlib cimport qsort

from extractor.native.buffer cimport Buffer
from mert.combination.trie cimport Trie
from mert.lattice.paths cimport END, Edge, Node, PathSearch

import numpy as np

from mert.combination.networks import NO_WORD

cdef enum:
    NONE = -1

cdef int32_t SKIP = NO_WORD


cdef struct Arrival:
    double reached  # the score of the best way to a node
    int32_t context
    bint is_in_beam


cdef struct RankedNode:
    double reached
    int64_t node


def best_paths(networks, const int64_t[::1] slot_offsets, const double[::1] arc_scores, Trie trie not None,
               const double[::1] ngram_scores, Py_ssize_t count, Py_ssize_t beam):
    """Returns the paths' arcs and n-grams end to end, the best path first, and where each starts.

    `slot_offsets` are those of the networks to search. The empty n-gram's score must be 0.
    """
    if len(arc_scores) != len(networks.arc_words) or len(ngram_scores) != len(trie.orders):
        raise ValueError("expected a score for each arc and each n-gram")
    cdef _Lattice lattice = _Lattice(networks, arc_scores, trie, ngram_scores, beam)
    cdef PathSearch search = PathSearch()
    cdef Py_ssize_t network, network_count = slot_offsets.shape[0] - 1
    with nogil:
        for network in range(network_count):
            lattice.add_network(slot_offsets[network], slot_offsets[network + 1])
        search.find(lattice.nodes, lattice.node_count, <Edge*>lattice.edges.data, &lattice.arc_words[0],
                    <int32_t*>lattice.starts.data, network_count, count)
    edges, offsets = search.take_paths()
    return *lattice.arcs_and_ngrams(edges), offsets


@cython.final
cdef class _Lattice:
    """Holds the unfolded networks. A node's state is its slot, an edge's word its arc, and its label the n-gram."""

    cdef const int64_t[::1] arc_offsets
    cdef const int32_t[::1] arc_words
    cdef const double[::1] arc_scores, ngram_scores
    cdef int32_t[::1] latest_node  # of each context
    cdef Trie trie
    cdef Buffer node_memory, arrival_memory, edges, starts, ranking
    cdef Node* nodes
    cdef Arrival* arrivals
    cdef Py_ssize_t node_count, beam

    def __init__(self, networks, arc_scores, Trie trie, ngram_scores, beam):
        self.arc_offsets = networks.arc_offsets
        self.arc_words = networks.arc_words
        self.arc_scores = arc_scores
        self.trie = trie
        self.ngram_scores = ngram_scores
        self.latest_node = np.full(len(ngram_scores), NONE, np.int32)
        self.node_memory = Buffer()
        self.arrival_memory = Buffer()
        self.edges = Buffer()
        self.starts = Buffer()
        self.ranking = Buffer()
        self.beam = max(beam, 1)

    cdef int add_network(self, Py_ssize_t first_slot, Py_ssize_t end_slot) except -1 nogil:
        """Unfolds a network into the lattice."""
        cdef Py_ssize_t layer = self.node_count
        cdef Py_ssize_t slot, node, layer_end
        cdef int32_t start = self.node_at(first_slot, self.trie.start, layer)
        self.starts.append(&start, sizeof(start))
        self.arrivals[start].reached = 0
        for slot in range(first_slot, end_slot):
            layer_end = self.node_count
            self.prune(layer, layer_end)
            for node in range(layer, layer_end):
                if self.arrivals[node].is_in_beam:
                    self.expand(node, slot + 1, layer_end)
            layer = layer_end
        for node in range(layer, self.node_count):
            self.nodes[node].state = END
        return 0

    cdef int prune(self, Py_ssize_t first, Py_ssize_t end) except -1 nogil:
        """Marks those of a slot's nodes that fall out of the beam."""
        if end - first <= self.beam:
            return 0
        cdef RankedNode* ranked = <RankedNode*>self.ranking.room_for((end - first) * sizeof(RankedNode))
        cdef Py_ssize_t at
        for at in range(end - first):
            ranked[at] = RankedNode(self.arrivals[first + at].reached, first + at)
        qsort(ranked, end - first, sizeof(RankedNode), best_first)
        for at in range(self.beam, end - first):
            self.arrivals[ranked[at].node].is_in_beam = False
        return 0

    cdef inline int expand(self, Py_ssize_t node, int32_t next_slot, Py_ssize_t next_layer) except -1 nogil:
        """Gives the node an edge for each arc of its slot."""
        cdef Py_ssize_t arc, slot = self.nodes[node].state
        cdef int32_t context, ngram, target
        cdef bint has_word
        cdef double reached
        cdef Edge edge
        self.nodes[node].first_edge = self.edges.size // sizeof(Edge)
        self.nodes[node].edge_count = self.arc_offsets[slot + 1] - self.arc_offsets[slot]
        for arc in range(self.arc_offsets[slot], self.arc_offsets[slot + 1]):
            ngram = 0
            context = self.arrivals[node].context
            has_word = self.arc_words[arc] != SKIP
            if has_word:
                ngram = self.trie.after(context, self.arc_words[arc])
                context = self.trie.context_of[ngram]
            target = self.node_at(next_slot, context, next_layer)
            edge = Edge(self.arc_scores[arc] + self.ngram_scores[ngram], target, arc, has_word, ngram)
            self.edges.append(&edge, sizeof(Edge))
            reached = self.arrivals[node].reached + self.arc_scores[arc] + self.ngram_scores[ngram]
            self.arrivals[target].reached = max(self.arrivals[target].reached, reached)
        return 0

    cdef inline int32_t node_at(self, int32_t slot, int32_t context, Py_ssize_t layer) except -1 nogil:
        """Finds or makes the slot's node for this context. The slot's nodes are those numbered from `layer` on."""
        if self.latest_node[context] < layer:
            self.nodes = <Node*>self.node_memory.reserve((self.node_count + 1) * sizeof(Node))
            self.arrivals = <Arrival*>self.arrival_memory.reserve((self.node_count + 1) * sizeof(Arrival))
            self.nodes[self.node_count] = Node(0, 0, 0, slot)
            self.arrivals[self.node_count] = Arrival(-INFINITY, context, True)
            self.latest_node[context] = self.node_count
            self.node_count += 1
        return self.latest_node[context]

    cdef tuple arcs_and_ngrams(self, const int32_t[::1] path_edges):
        cdef const Edge* edges = <Edge*>self.edges.data
        cdef int32_t[::1] arcs = np.empty(path_edges.shape[0], np.int32)
        cdef int32_t[::1] ngrams = np.empty(path_edges.shape[0], np.int32)
        cdef Py_ssize_t at
        for at in range(path_edges.shape[0]):
            arcs[at] = edges[path_edges[at]].first_word
            ngrams[at] = edges[path_edges[at]].label
        return np.asarray(arcs), np.asarray(ngrams)


cdef int best_first(const void* first, const void* second) noexcept nogil:
    """Compares two RankedNodes for `qsort`. Ties go by number, so that every C library sorts alike."""
    cdef RankedNode this = (<const RankedNode*>first)[0]
    cdef RankedNode other = (<const RankedNode*>second)[0]
    if this.reached != other.reached:
        return -1 if this.reached > other.reached else 1
    return -1 if this.node < other.node else 1

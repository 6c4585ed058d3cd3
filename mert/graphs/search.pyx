"""Hands each sentence's graph to the search for its best distinct paths."""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t

from extractor.native.buffer cimport Buffer
from extractor.native.hashing cimport mixed
from mert.lattice.paths cimport END, Edge, Node, PathSearch

import numpy as np


def best_paths(graphs, const double[::1] scores, Py_ssize_t count):
    """Returns the paths' arcs end to end, where each path starts, and how many paths each sentence has."""
    cdef const int64_t[::1] node_offsets = graphs.node_offsets
    cdef const int64_t[::1] arc_offsets = graphs.arc_offsets
    cdef const int64_t[::1] word_offsets = graphs.word_offsets
    cdef const uint8_t[::1] is_end = graphs.is_end.view(np.uint8)
    cdef const int32_t[::1] targets = graphs.targets
    cdef const int32_t[::1] words = np.append(graphs.words, np.int32(0))  # so that there is a first one
    if scores.shape[0] != targets.shape[0]:
        raise ValueError("expected a score for each arc")
    cdef int64_t[::1] counts = np.zeros(node_offsets.shape[0] - 1, np.int64)
    cdef PathSearch search = PathSearch()
    cdef Buffer node_memory = Buffer()
    cdef Buffer edge_memory = Buffer()
    cdef Edge* edges = <Edge*>edge_memory.reserve(targets.shape[0] * sizeof(Edge))
    cdef Node* nodes
    cdef Py_ssize_t sentence, first, node_count, node, arc
    cdef int32_t start = 0
    with nogil:
        for sentence in range(counts.shape[0]):
            first = node_offsets[sentence]
            node_count = node_offsets[sentence + 1] - first
            nodes = <Node*>node_memory.reserve(node_count * sizeof(Node))
            for node in range(first, first + node_count):
                nodes[node - first] = Node(0, arc_offsets[node], arc_offsets[node + 1] - arc_offsets[node],
                                           END if is_end[node] else node)
            for arc in range(arc_offsets[first], arc_offsets[first + node_count]):
                edges[arc] = Edge(scores[arc], targets[arc] - first, word_offsets[arc],
                                  word_offsets[arc + 1] - word_offsets[arc], 0)
            counts[sentence] = search.find(nodes, node_count, edges, &words[0], &start, 1, count)
    return *search.take_paths(), np.asarray(counts)


def path_keys(const int32_t[::1] arcs, const int64_t[::1] offsets):
    """Returns a 64-bit hash of each path's arcs."""
    cdef uint64_t[::1] keys = np.ones(offsets.shape[0] - 1, np.uint64)
    cdef Py_ssize_t path, at
    with nogil:
        for path in range(keys.shape[0]):
            for at in range(offsets[path], offsets[path + 1]):
                keys[path] = mixed(keys[path], arcs[at] + 1)
    return np.asarray(keys)


def path_sums(const float[:, ::1] values, const int32_t[::1] arcs, const int64_t[::1] offsets):
    """Returns the sum of the rows of each path's arcs."""
    result = np.zeros((offsets.shape[0] - 1, values.shape[1]))
    cdef double[:, ::1] sums = result
    cdef Py_ssize_t path, at, column
    with nogil:
        for path in range(sums.shape[0]):
            for at in range(offsets[path], offsets[path + 1]):
                for column in range(values.shape[1]):
                    sums[path, column] += values[arcs[at], column]
    return result

cimport cython
from libc.stdint cimport int32_t, int64_t

from extractor.native.buffer cimport Buffer
from extractor.native.key_table cimport KeyTable

cdef enum:
    END = -1


cdef struct Node:
    double value  # the score of the best completion from here, which the search fills in
    int64_t first_edge
    int32_t edge_count
    int32_t state  # END at an end. Nodes of one state have the same completions after the same words.


cdef struct Edge:
    double score
    int32_t node  # where it leads, which is a later node
    int32_t first_word, word_count
    int32_t label  # for the caller


cdef struct Move:
    int32_t previous  # the path's move before this one
    int32_t edge, node  # the edge that it takes, and where that leads
    int32_t prefix  # the id of the sequence of words before the edge


cdef struct QueueEntry:
    double cost  # minus the score of the best whole path with this move
    int64_t move


@cython.final
cdef class PathSearch:
    cdef Node* nodes
    cdef const Edge* edges
    cdef const int32_t* words
    cdef KeyTable prefix_ids, visited
    cdef Buffer moves, heap, path_edges, path_ends

    cdef int find(self, Node* nodes, Py_ssize_t node_count, const Edge* edges, const int32_t* words,
                  const int32_t* starts, Py_ssize_t start_count, Py_ssize_t count) except -1 nogil
    cdef tuple take_paths(self)
    cdef void score_completions(self, Py_ssize_t node_count) noexcept nogil
    cdef int complete(self, QueueEntry entry) except -1 nogil
    cdef int32_t prefix_after(self, Move move) except -1 nogil
    cdef int output_path(self, Py_ssize_t last) except -1 nogil
    cdef Py_ssize_t store(self, Move move) except -1 nogil
    cdef int push(self, double cost, Move move) except -1 nogil
    cdef QueueEntry pop(self) noexcept nogil

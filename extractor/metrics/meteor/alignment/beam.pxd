cimport cython
from libc.stdint cimport int32_t, int64_t, uint64_t

from extractor.metrics.meteor.alignment.matcher cimport MODULE_COUNT, Matcher
from extractor.native.buffer cimport Buffer
from extractor.native.key_table cimport KeyTable
from extractor.text.words cimport Segment

cdef enum:
    BEAM_SIZE = 40


cdef struct Match:
    int32_t start, length  # in the reference
    int32_t hypothesis_start, hypothesis_length
    int32_t stage  # its module's index in the user's list
    int32_t gain  # what its words count for in the search
    int64_t try_order  # candidates with one start are tried in this order


cdef struct Path:
    uint64_t cost
    int32_t previous  # the index, in the previous beam, of the path that it extends
    int32_t candidate  # that covers the last reference word


cdef struct Beam:
    Path[BEAM_SIZE + 1] paths
    Py_ssize_t count


cdef struct Solution:
    # A cached alignment. Its candidates follow it in memory, and then an area of that size that ends in its matches.
    int64_t reference_length
    int64_t size  # of the candidates, in bytes
    int64_t match_count, chunks


@cython.final
cdef class Aligner:
    cdef Match* matches  # the result, in the order of the reference
    cdef Py_ssize_t match_count, chunks

    cdef int32_t[MODULE_COUNT] stage_of
    cdef Match* candidates
    cdef int32_t* first_candidate  # for each reference position
    cdef int32_t* reference_covers  # how many candidates cover each word
    cdef int32_t* hypothesis_covers
    cdef Buffer unsorted, candidate_memory, count_memory, mask_memory, beams, solutions
    cdef KeyTable solution_of

    cdef int align(self, Matcher matcher, Segment hypothesis) except -1 nogil
    cdef Solution* solve(self, Py_ssize_t reference_length, Py_ssize_t hypothesis_length) except NULL nogil
    cdef int find_candidates(self, Matcher matcher, Segment hypothesis) except -1 nogil
    cdef int order_candidates(self, Py_ssize_t reference_length, Py_ssize_t hypothesis_length) except -1 nogil
    cdef int32_t forced_at(self, Py_ssize_t position) noexcept nogil
    cdef void extend(self, Beam* beam, Py_ssize_t position, int32_t forced, const uint64_t* used,
                     Py_ssize_t mask_words) noexcept nogil
    cdef Solution* keep_best(self, Beam* beams, Py_ssize_t reference_length) except NULL nogil

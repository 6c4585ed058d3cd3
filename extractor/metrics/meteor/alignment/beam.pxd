cimport cython
from libc.stdint cimport int32_t, int64_t, uint64_t

from extractor.metrics.meteor.alignment.matcher cimport MODULE_COUNT, Matcher
from extractor.native.buffer cimport Buffer
from extractor.native.key_table cimport KeyTable
from extractor.text.words cimport Segment

cdef enum:
    BEAM = 40


cdef struct Match:
    int32_t start  # in the reference
    int32_t length
    int32_t hypothesis_start
    int32_t hypothesis_length
    int32_t stage  # its module's place in the user's list
    int32_t gain
    int64_t turn  # among the candidates with one start


cdef struct Path:
    uint64_t cost
    int32_t before  # its place in the beam before
    int32_t candidate  # that covers the last reference word


cdef struct Beam:
    Path[BEAM + 1] paths
    Py_ssize_t count


cdef struct Solution:
    # In memory, its candidates follow, and then room for as many, at whose end are its matches.
    int64_t reference_length
    int64_t size  # of the candidates, in bytes
    int64_t match_count
    int64_t chunks


@cython.final
cdef class Aligner:
    # The result: in the order of the reference.
    cdef Match* matches
    cdef Py_ssize_t match_count, chunks

    cdef int32_t[MODULE_COUNT] stage_of
    cdef Match* candidates
    cdef int32_t* first_candidate  # for each reference position
    cdef int32_t* reference_claims  # how many candidates want each word
    cdef int32_t* hypothesis_claims
    cdef Buffer found, candidate_memory, count_memory, mask_memory, beams, solutions
    cdef KeyTable solution_of

    cdef int align(self, Matcher matcher, Segment hypothesis) except -1 nogil
    cdef Solution* solve(self, Py_ssize_t reference_length, Py_ssize_t hypothesis_length) except NULL nogil
    cdef int find_candidates(self, Matcher matcher, Segment hypothesis) except -1 nogil
    cdef int order_candidates(self, Py_ssize_t reference_length, Py_ssize_t hypothesis_length) except -1 nogil
    cdef int32_t forced_at(self, Py_ssize_t position) noexcept nogil
    cdef void extend(self, Beam* beam, Py_ssize_t position, int32_t forced, const uint64_t* used,
                     Py_ssize_t mask_words) noexcept nogil
    cdef Solution* keep_best(self, Beam* beams, Py_ssize_t reference_length) except NULL nogil

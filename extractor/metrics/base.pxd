from extractor.text.words cimport Sentence


cdef class Metric:
    cdef readonly Py_ssize_t width
    cdef readonly object style

    cdef double value(self, const double* totals) noexcept nogil
    cdef double sentence_value(self, const double* statistics, bint smooth_length) noexcept nogil
    cdef double upper_bound(self, const double* low, const double* high) noexcept nogil
    cdef double length(self, const double* totals) noexcept nogil
    cdef bint is_possible(self, const float* statistics) noexcept nogil


cdef class WordKernel:
    cdef int count(self, const Sentence* sentence, float* statistics) except -1 nogil


cdef class WordMetric(Metric):
    cdef readonly int unit

    cdef WordKernel kernel(self)


cdef inline double edit_rate(double edits, double reference_length) noexcept nogil:
    """Returns the edits for each reference word. Against an empty reference, it is 1 if there is any edit."""
    return edits / reference_length if reference_length > 0 else <double>(edits > 0)

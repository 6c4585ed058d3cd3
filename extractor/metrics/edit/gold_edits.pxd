from extractor.native.buffer cimport Buffer
from extractor.native.spans cimport Span


cdef struct GoldEdit:
    Py_ssize_t start, end  # in the source's words
    Span corrections  # each ends in a line feed; in them, each word ends in a space if spaces count


cdef struct Annotation:
    const GoldEdit* edits  # by their ends, and an insertion after the other edits that end there
    Py_ssize_t gold_count
    Py_ssize_t longest  # the most source words in one edit


cdef struct GoldSentence:
    Span source
    const Annotation* annotations
    Py_ssize_t annotation_count


cdef class GoldEdits:
    cdef GoldSentence* sentences
    cdef bint keeps_spaces
    cdef Buffer sentence_memory, annotation_memory, edit_memory
    cdef list texts

    cdef Span kept(self, str text, bint lowercase) except *

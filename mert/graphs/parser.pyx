"""Parses the lines that Moses writes for `-output-search-graph-extended`, one for each hypothesis of its search:

    0 hyp=9 stack=2 back=4 score=-3.1 transition=-1.2 recombined=7 forward=20 fscore=-6.5 covered=1-1
        scores="core=(0.000,-1.000) WT_chat~cat=1.000" out="chat|cat"

Most lines are pruned, so `scan` reads only what pruning needs, and `read_arcs` the features and words of the rest.
"""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcmp, strlen

from extractor.native.buffer cimport Buffer
from extractor.native.decimal cimport take_double
from extractor.native.sparse_collector cimport SparseCollector
from extractor.native.spans cimport Span, byte, length, next_line, quoted, span_of, take_until
from extractor.native.vocabulary cimport Vocabulary, spelling

import numpy as np

from extractor.errors import InputError

ORIGIN = "the search graph"


cdef struct Line:
    double outlook  # the score of the best translation with this arc
    double transition  # the arc's own score
    int64_t rest  # where its features start in the text
    int32_t sentence
    int32_t source, target  # the ids of hypotheses. A sentence's first line is its start, whose source is -1.
    int32_t covered  # the number of source words that are translated after it
    bint is_node  # whether it is the best arc to its target, which the others were recombined into
    bint is_end


LINE = np.dtype(
    [("outlook", "f8"), ("transition", "f8"), ("rest", "i8")]
    + [(name, "i4") for name in ("sentence", "source", "target", "covered", "is_node", "is_end")]
)


def scan(bytes text):
    """Returns a LINE for each line."""
    cdef Buffer lines = Buffer()
    cdef Span whole = span_of(text), rest = whole, line
    cdef Line parsed
    with nogil:
        while next_line(&rest, &line):
            parsed = Line(0, 0, 0, 0, -1, 0, 0, True, False)
            parsed.sentence = <int32_t>take_value(&line, b"")
            parsed.target = <int32_t>take_value(&line, b"hyp=")
            parsed.covered = <int32_t>take_value(&line, b"stack=")
            if parsed.target:
                parsed.source = <int32_t>take_value(&line, b"back=")
                parsed.outlook = take_value(&line, b"score=")
                parsed.transition = take_value(&line, b"transition=")
                if starts_with(line, b"recombined="):
                    parsed.target = <int32_t>take_value(&line, b"recombined=")
                    parsed.is_node = False
            else:
                parsed.outlook = INFINITY
            parsed.is_end = take_value(&line, b"forward=") == -1
            parsed.outlook += take_value(&line, b"fscore=")
            parsed.rest = line.start - whole.start
            lines.append(&parsed, sizeof(parsed))
    return lines.take_array(LINE)


def read_arcs(bytes text, const int64_t[::1] rests, Py_ssize_t width, Py_ssize_t bars_in_word):
    """Returns these arcs' dense and sparse features, their words' numbers, where each arc's start, and the words.

    The source phrase ends at the first bar after the `bars_in_word` that join a source word's factors.
    """
    dense_array = np.empty((rests.shape[0], width), np.float32)
    cdef float[:, ::1] dense = dense_array
    cdef int64_t[::1] word_offsets = np.zeros(rests.shape[0] + 1, np.int64)
    cdef SparseCollector sparse = SparseCollector(ORIGIN)
    cdef Vocabulary vocabulary = Vocabulary()
    cdef Buffer numbers = Buffer()
    cdef Span whole = span_of(text), rest, line, piece
    cdef Py_ssize_t arc, column
    cdef int32_t number
    with nogil:
        for arc in range(rests.shape[0]):
            rest = Span(whole.start + rests[arc], whole.end)
            take_until(&rest, c"\n", &line)
            take_until(&line, c" ", &piece)  # covered=
            expect(&line, b'scores="core=(')
            for column in range(width):
                take_until(&line, c"," if column < width - 1 else c")", &piece)
                dense[arc, column] = number_in(piece)
            expect(&line, b" ")
            take_sparse(&line, sparse, arc)
            take_source(&line, bars_in_word)
            while length(line) > 0:
                take_until(&line, c" ", &piece)
                number = vocabulary.add(piece) - 1
                numbers.append(&number, sizeof(number))
            word_offsets[arc + 1] = numbers.size // sizeof(number)
    words = []
    for number in range(1, vocabulary.count + 1):
        piece = spelling(vocabulary, number)
        words.append(piece.start[:length(piece)])
    return dense_array, sparse.finish(rests.shape[0]), numbers.take_array(np.int32), np.asarray(word_offsets), words


cdef int take_sparse(Span* line, SparseCollector sparse, Py_ssize_t arc) except -1 nogil:
    """Takes the pairs of `name=value`, and the quote after them. A name may hold both `=` and quotes."""
    cdef Span pair
    cdef const byte* equals
    if starts_with(line[0], b'" out="'):
        return expect(line, b'" ')
    while not starts_with(line[0], b'out="'):
        if not take_until(line, c" ", &pair) or not length(pair):
            refuse(pair)
        pair.end -= (pair.end - 1)[0] == c'"'
        equals = pair.end - 1
        while equals > pair.start and equals[0] != c"=":
            equals -= 1
        sparse.add(Span(pair.start, equals), number_in(Span(equals + 1, pair.end)), arc, 0)
    return 0


cdef int take_source(Span* line, Py_ssize_t bars_in_word) except -1 nogil:
    """Leaves the target phrase of `out="source|target"`."""
    expect(line, b'out="')
    line.end -= 1
    cdef Py_ssize_t bars = 0
    while bars <= bars_in_word:
        if length(line[0]) <= 0:
            refuse(Span(line.start, line.start))
        bars = 0 if line.start[0] == c" " else bars + (line.start[0] == c"|")
        line.start += 1
    return 0


cdef inline double take_value(Span* line, const char* name) except? -1 nogil:
    cdef Span value
    expect(line, name)
    take_until(line, c" ", &value)
    return number_in(value)


cdef inline double number_in(Span text) except? -1 nogil:
    cdef Span rest = text
    cdef double number = 0
    if not (length(rest) > 0 and take_double(&rest, &number)) or length(rest):
        refuse(text)
    return number


cdef inline bint starts_with(Span text, const char* start) noexcept nogil:
    return length(text) >= <Py_ssize_t>strlen(start) and memcmp(text.start, start, strlen(start)) == 0


cdef inline int expect(Span* text, const char* start) except -1 nogil:
    if not starts_with(text[0], start):
        refuse(text[0])
    text.start += strlen(start)
    return 0


cdef int refuse(Span text) except -1 with gil:
    raise InputError(f"{ORIGIN} has an unknown form at {quoted(text)}")

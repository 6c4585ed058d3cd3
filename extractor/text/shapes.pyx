"""Applies a tokeniser that is written in Python, and asks it only once for each shape of word.

A *shape* has `A` for each run of letters and `0` for each run of digits. So `house,` and `дом,` are both `A,`, and the
answer `A ,` tells how to split them. A corpus has few shapes, and no rule of the tokeniser is repeated here.
"""

cimport cython

from extractor.native.buffer cimport Buffer
from extractor.native.spans cimport Span, byte, length, next_line, span_of, stripped
from extractor.native.vocabulary cimport UNKNOWN, Vocabulary, key_of, slot_of

import sys

import numpy as np

cdef enum Kind:
    UNASKED
    LETTER
    DIGIT
    LITERAL  # its neighbours decide, as for the point in `3.5`, so it stays in the shape
    MARKUP  # a literal that may be part of `&quot;` or `<skipped>`, whose small letters must then stay too
    ALONE  # always a token of its own, as `?` or a Chinese character
    SPACE

cdef enum:
    IS_FIRST = 1
    IS_LAST = 2
    STRAY_BYTES = 0xDC00  # where Python's `surrogateescape` puts the bytes that are not UTF-8

# What the tokeniser makes of a character in this text shows the character's kind.
PROBE = "1{0}1 x{0}{0}.{0}"
KIND_OF_ANSWER = {"1{0}1 x{0}{0} . {0}": LETTER, "1{0}1 x{0}{0}.{0}": DIGIT, "1 {0} 1 x {0} {0} . {0}": ALONE}


@cython.final
cdef class ShapeTokeniser:
    """Tokenises UTF-8 text, and remembers the kind of each character that it has met. Threads may share it.

    `split(text, is first in its line, is last)` returns the tokens of a string, with a space between them.
    """

    cdef object split
    cdef byte[::1] kinds

    def __init__(self, split):
        self.split = split
        self.kinds = np.zeros(sys.maxunicode + 1, np.uint8)

    def __call__(self, bytes text):
        """Returns the lines with a space after each token."""
        cdef _Writer writer = _Writer(self)
        cdef Span rest = span_of(text), line
        with nogil:
            while next_line(&rest, &line):
                writer.add_line(stripped(line))
        return writer.output.to_bytes()

    cdef inline int take_character(self, Span* text) except -1 nogil:
        """Takes a character from the front of the text, and returns its kind."""
        cdef int code = take_code_point(text)
        if self.kinds[code] == UNASKED:
            with gil:
                self.kinds[code] = self.kind_of(chr(code))
        return self.kinds[code]

    cdef int kind_of(self, str character) except -1:
        if character.isspace():
            return SPACE
        if character in "&;<>":
            return MARKUP
        answer = self.split(PROBE.format(character), True, True)
        for form, kind in KIND_OF_ANSWER.items():
            if answer == form.format(character):
                return kind
        return LITERAL


@cython.final
cdef class _Writer:
    """Writes one text's tokens. It holds the current word as its shape, and the runs that `A` and `0` stand for."""

    cdef ShapeTokeniser tokeniser
    cdef Buffer output, shape, runs
    cdef Vocabulary known_shapes
    cdef Buffer answers  # a Span for each known shape
    cdef list kept_alive

    def __init__(self, ShapeTokeniser tokeniser):
        self.tokeniser = tokeniser
        self.output = Buffer()
        self.shape = Buffer()
        self.runs = Buffer()
        self.known_shapes = Vocabulary()
        self.answers = Buffer()
        self.kept_alive = []

    cdef int add_line(self, Span line) except -1 nogil:
        cdef Span rest = line, piece
        cdef int kind
        cdef byte place = IS_FIRST
        cdef bint has_markup = False
        while length(rest):
            piece.start = rest.start
            kind = self.tokeniser.take_character(&rest)
            piece.end = rest.start
            if kind == SPACE or kind == ALONE:
                self.end_word(place)
                place = 0
                has_markup = False
                if kind == ALONE:
                    self.add_token(piece)
            elif kind == LITERAL or kind == MARKUP or (has_markup and c"a" <= piece.start[0] <= c"z"):
                self.shape.append(piece.start, length(piece))
                has_markup |= kind == MARKUP
            else:
                piece.end = rest.start = self.end_of_run(rest, kind)
                self.runs.append(&piece, sizeof(Span))
                self.shape.append(<char*>b"A" if kind == LETTER else <char*>b"0", 1)
        self.end_word(place | IS_LAST)
        return self.output.append(<char*>b"\n", 1)

    cdef inline const byte* end_of_run(self, Span text, int kind) except NULL nogil:
        cdef const byte* end = text.start
        while length(text) and self.tokeniser.take_character(&text) == kind:
            end = text.start
        return end

    cdef inline int add_token(self, Span token) except -1 nogil:
        self.output.append(token.start, length(token))
        return self.output.append(<char*>b" ", 1)

    cdef inline int end_word(self, byte place) except -1 nogil:
        cdef const Span* runs = <Span*>self.runs.data
        if self.shape.size == 1 and self.runs.size:  # most words are a single run
            self.add_token(runs[0])
        elif self.shape.size:
            self.fill_in(self.answer(place), runs)
        self.shape.size = self.runs.size = 0
        return 0

    cdef int fill_in(self, const Span* answer, const Span* runs) except -1 nogil:
        """Writes the answer, with the next run for each `A` and `0`."""
        cdef Py_ssize_t at
        for at in range(length(answer[0])):
            if answer.start[at] == c"A" or answer.start[at] == c"0":
                self.output.append(runs.start, length(runs[0]))
                runs += 1
            else:
                self.output.append(answer.start + at, 1)
        return self.output.append(<char*>b" ", 1)

    cdef const Span* answer(self, byte place) except NULL nogil:
        """Returns the tokens of the current shape, at this place in a line."""
        self.shape.append(&place, 1)
        cdef Span key = Span(<byte*>self.shape.data, <byte*>self.shape.data + self.shape.size)
        cdef int number = slot_of(self.known_shapes, key, key_of(key)).id
        if number == UNKNOWN:
            with gil:
                number = self.ask(key.start[:length(key)], place)
        return <Span*>self.answers.data + number - 1

    cdef int ask(self, bytes key, byte place) except -1:
        """Learns a shape's tokens, and returns its number."""
        tokens = self.tokeniser.split(key[:len(key) - 1].decode(), place & IS_FIRST > 0, place & IS_LAST > 0).encode()
        self.kept_alive += [key, tokens]
        cdef Span answer = span_of(tokens)
        self.answers.append(&answer, sizeof(Span))
        return self.known_shapes.add(span_of(key))


cdef inline int take_code_point(Span* text) noexcept nogil:
    """Takes a character from the front of the text, as Python's decoder would."""
    cdef const byte* first = text.start
    text.start += 1
    if first[0] < 0x80:
        return first[0]
    cdef int at, width = 2 if first[0] < 0xE0 else 3 if first[0] < 0xF0 else 4
    if not 0xC2 <= first[0] <= 0xF4 or text.end - first < width:
        return STRAY_BYTES + first[0]
    cdef int code = first[0] & (0x7F >> width)
    for at in range(1, width):
        if first[at] >> 6 != 2:
            return STRAY_BYTES + first[0]
        code = code << 6 | first[at] & 0x3F
    cdef bint is_overlong = code < (0x80 if width == 2 else 0x800 if width == 3 else 0x10000)
    if is_overlong or 0xD800 <= code <= 0xDFFF or code > 0x10FFFF:
        return STRAY_BYTES + first[0]
    text.start = first + width
    return code

"""Splits a line into the units that a metric counts: words or characters."""

from extractor.native.spans cimport Span, byte, length, skip_spaces, take_word
from extractor.text.plain_words cimport split_plain

cdef enum Unit:  # UNITS in style.py
    WORDS
    CHARACTERS  # without spaces
    CHARACTERS_AND_SPACES  # one space between words
    CHARACTERS_THEN_WORDS  # for chrF++: the characters, an empty span, and the words without punctuation at an edge


cdef inline Py_ssize_t most_units(Span line) noexcept nogil:
    return 2 * length(line) + 1


cdef inline Py_ssize_t split_units(Span line, Unit unit, Span* out) noexcept nogil:
    """Writes the line's units to `out`, which needs room for `most_units(line)`, and returns their number."""
    cdef Py_ssize_t count = split_plain(line, out) if unit == WORDS else -1
    if count >= 0:
        return count
    cdef Span* at = out
    cdef Span rest = line, word
    cdef const byte* space = <const byte*>b" "
    while skip_spaces(&rest):
        word = take_word(&rest)
        if unit == WORDS:
            at[0] = word
            at += 1
            continue
        if unit == CHARACTERS_AND_SPACES and at > out:
            at[0] = Span(space, space + 1)
            at += 1
        at = put_characters(word, at)
    if unit == CHARACTERS_THEN_WORDS:
        at[0] = Span(space, space)
        at += 1
        while skip_spaces(&line):
            at = put_without_punctuation(take_word(&line), at)
    return at - out


cdef inline Span* put_characters(Span word, Span* out) noexcept nogil:
    """Writes a span for each UTF-8 character, and returns the new end of `out`."""
    while word.start < word.end:
        out[0] = Span(word.start, word.start + 1)
        while word.start[0] >= 0xC0 and out.end < word.end and out.end[0] >> 6 == 2:
            out.end += 1
        word.start = out.end
        out += 1
    return out


cdef inline Span* put_without_punctuation(Span word, Span* out) noexcept nogil:
    """Splits off a last character that is punctuation, or else such a first one."""
    cdef const byte* cut = word.end
    if length(word) > 1 and is_punctuation((word.end - 1)[0]):
        cut = word.end - 1
    elif is_punctuation(word.start[0]):
        cut = word.start + 1
    out[0] = Span(word.start, cut)
    if cut == word.end:
        return out + 1
    out[1] = Span(cut, word.end)
    return out + 2


cdef inline bint is_punctuation(byte character) noexcept nogil:
    return 32 < character < 127 and not (c"0" <= character <= c"9" or c"a" <= character | 32 <= c"z")

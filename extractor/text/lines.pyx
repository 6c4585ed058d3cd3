"""Whole-batch operations on text that holds one segment a line."""

from cpython.unicode cimport PyUnicode_AsUTF8String
from libc.stdint cimport int32_t, int64_t

from extractor.native.buffer cimport Buffer
from extractor.native.spans cimport Span, contains, decoded, length, next_line, skip_spaces, span_of, stripped
from extractor.native.spans cimport take_until, take_word
from extractor.native.vocabulary cimport Vocabulary, spelling

import numpy as np

from extractor.errors import InputError


class MissingFactorError(LookupError):
    """A word lacks a factor. The error's arguments are the line's index, the word and the factor."""


def decoded_lines(bytes text):
    """Returns the lines of UTF-8 text in which each line has an end. A byte that is not UTF-8 becomes U+FFFD."""
    lines = text.decode("utf-8", "replace").split("\n")
    lines.pop()  # what follows the last line's end
    return lines


def joined_lines(texts):
    """Returns the strings as UTF-8, one on each line: stripped, and with a space for each line break."""
    cdef Buffer joined = Buffer()
    cdef Span line
    cdef bytes encoded
    for text in texts:
        if not isinstance(text, str):
            raise TypeError(f"expected a string, not {type(text).__name__}")
        try:
            encoded = PyUnicode_AsUTF8String(text)
        except UnicodeEncodeError as error:
            raise InputError(f"the text holds {error.object[error.start]!a}, which is half a character") from None
        if contains(span_of(encoded), c"\n"):
            encoded = encoded.replace(b"\r\n", b" ").replace(b"\n", b" ")
        line = stripped(span_of(encoded))
        joined.append(line.start, length(line))
        joined.append(<char*>b"\n", 1)
    return joined.to_bytes()


def line_offsets(bytes text):
    """Returns where each line starts, and then the text's length."""
    cdef Buffer offsets = Buffer()
    cdef Span whole = span_of(text)
    cdef Span rest = whole
    cdef Span line
    cdef int64_t offset = 0
    with nogil:
        offsets.append(&offset, sizeof(offset))
        while next_line(&rest, &line):
            offset = rest.start - whole.start
            offsets.append(&offset, sizeof(offset))
    return offsets.take_array(np.int64)


def count_words(bytes text):
    """Returns the number of words in each line."""
    cdef Buffer counts = Buffer()
    cdef Span rest = span_of(text), line
    cdef int64_t count
    with nogil:
        while next_line(&rest, &line):
            count = 0
            while skip_spaces(&line):
                take_word(&line)
                count += 1
            counts.append(&count, sizeof(count))
    return counts.take_array(np.int64)


def count_cases(str text):
    """Returns the numbers of upper-case and of lower-case characters."""
    cdef Py_ssize_t upper = 0, lower = 0
    cdef Py_UCS4 character
    for character in text:
        if character < 128:  # which needs no look-up
            upper += u"A" <= character <= u"Z"
            lower += u"a" <= character <= u"z"
        else:
            upper += character.isupper()
            lower += character.islower()
    return upper, lower


def number_words(bytes text):
    """Numbers the distinct words from 0. Returns the text's words as numbers, the lines' offsets, and the words.

    Line i has `numbers[offsets[i]:offsets[i + 1]]`, and number n is spelt `words[n]`.
    """
    cdef Vocabulary vocabulary = Vocabulary()
    cdef Buffer numbers = Buffer()
    cdef Buffer offsets = Buffer()
    cdef Span rest = span_of(text), line, word
    cdef int32_t number
    cdef int64_t count = 0
    with nogil:
        offsets.append(&count, sizeof(count))
        while next_line(&rest, &line):
            while skip_spaces(&line):
                number = vocabulary.add(take_word(&line)) - 1
                count = count + 1
                numbers.append(&number, sizeof(number))
            offsets.append(&count, sizeof(count))
    words = []
    for number in range(vocabulary.count):
        word = spelling(vocabulary, number + 1)
        words.append(word.start[:length(word)])
    return numbers.take_array(np.int32), offsets.take_array(np.int64), words


def rewrite_words(bytes text, rewrite):
    """Replaces each word by `rewrite(word, is first in its line, is last)`.

    `rewrite` is Python and slow, so it is called once for each distinct set of arguments. The passes before and after
    that, which encode the text and paste the answers together, need no GIL.
    """
    cdef Vocabulary vocabulary = Vocabulary()
    cdef Buffer code_memory = Buffer()
    cdef Buffer output = Buffer()
    cdef Buffer answer_memory = Buffer()
    cdef Span rest = span_of(text), line, word
    cdef int32_t code  # four times a word's id, plus 1 if it is first and 2 if it is last; 0 ends a line
    cdef bint is_first
    with nogil:
        while next_line(&rest, &line):
            is_first = True
            while skip_spaces(&line):
                code = 4 * vocabulary.add(take_word(&line))
                if is_first:
                    code += 1
                if not skip_spaces(&line):
                    code += 2
                code_memory.append(&code, sizeof(code))
                is_first = False
            code = 0
            code_memory.append(&code, sizeof(code))

    cdef const int32_t[::1] codes = code_memory.take_array(np.int32)
    cdef Span* answers = <Span*>answer_memory.reserve(4 * (vocabulary.count + 1) * sizeof(Span))
    kept_alive = []
    for code in np.bincount(codes.base).nonzero()[0].tolist():
        answer = b"\n"
        if code:
            word = spelling(vocabulary, code // 4)
            answer = rewrite(word.start[:length(word)], code & 1 > 0, code & 2 > 0) + b" "
        kept_alive.append(answer)
        answers[code] = span_of(answer)
    cdef Py_ssize_t i
    with nogil:
        for i in range(codes.shape[0]):
            output.append(answers[codes[i]].start, length(answers[codes[i]]))
    return output.to_bytes()


def select_factors(bytes text, factors):
    """Keeps, of each word such as `cats|cat|NNS`, the factors with these numbers."""
    cdef const int64_t[::1] wanted = np.array(factors, np.int64)
    cdef Buffer selected = Buffer()
    cdef Span rest = span_of(text), line, word, factor
    cdef Py_ssize_t i, row = 0
    with nogil:
        while next_line(&rest, &line):
            while skip_spaces(&line):
                word = take_word(&line)
                for i in range(wanted.shape[0]):
                    if not find_factor(word, wanted[i], &factor):
                        with gil:
                            raise MissingFactorError(row, decoded(word), wanted[i])
                    selected.append(factor.start, length(factor))
                    selected.append(<char*>b"|" if i + 1 < wanted.shape[0] else <char*>b" ", 1)
            selected.append(<char*>b"\n", 1)
            row += 1
    return selected.to_bytes()


cdef bint find_factor(Span word, int64_t number, Span* factor) noexcept nogil:
    while take_until(&word, c"|", factor) and number:
        number -= 1
    return number == 0

"""Lines and words of UTF-8 text, as views into it. A function that takes a `Span*` consumes text from its front."""

from libc.stdint cimport uint64_t
from libc.string cimport memchr, memcmp

from extractor.native.compiler cimport eight_bytes, lowest_bit

ctypedef unsigned char byte


cdef struct Span:
    const byte* start
    const byte* end


cdef inline Span span_of(bytes text) noexcept:
    cdef const byte* start = text
    return Span(start, start + len(text))


cdef inline Py_ssize_t length(Span text) noexcept nogil:
    return text.end - text.start


cdef inline bint same_text(Span first, Span second) noexcept nogil:
    return length(first) == length(second) and memcmp(first.start, second.start, length(first)) == 0


cdef inline bint contains(Span text, byte wanted) noexcept nogil:
    return memchr(text.start, wanted, length(text)) != NULL


cdef inline str decoded(Span text):
    return text.start[:length(text)].decode("utf-8", "surrogateescape")


cdef inline str quoted(Span text):
    """Returns the text for a message: in quotes, and cut short."""
    return repr(decoded(text)) if length(text) <= 60 else repr(decoded(Span(text.start, text.start + 60)) + "...")


cdef inline int space_width(const byte* at, const byte* end) noexcept nogil:
    """Returns the size in bytes of the character at `at` if Python's `str.split` splits there, and otherwise 0."""
    if 32 < at[0] < 0xC2:
        return 0
    if at[0] <= 32:
        return at[0] >= 28 or 9 <= at[0] <= 13
    if at[0] == 0xC2:
        return 2 if end - at >= 2 and (at[1] == 0x85 or at[1] == 0xA0) else 0
    if end - at < 3 or not 0xE1 <= at[0] <= 0xE3:
        return 0
    cdef unsigned int code = at[0] << 16 | at[1] << 8 | at[2]
    return 3 if 0xE28080 <= code <= 0xE2808A or code in (
        0xE19A80, 0xE280A8, 0xE280A9, 0xE280AF, 0xE2819F, 0xE38080
    ) else 0


cdef inline bint skip_spaces(Span* text) noexcept nogil:
    """Returns whether any text is left."""
    cdef int width
    while text.start < text.end:
        width = space_width(text.start, text.end)
        if not width:
            return True
        text.start += width
    return False


cdef inline Span take_word(Span* text) noexcept nogil:
    """Takes the word that the text starts with, as after `skip_spaces`.

    It passes over eight bytes at a time while none is under 33 or over 127, since only those can start a space.
    """
    cdef Span word = Span(text.start, text.start + 1)
    cdef uint64_t bits
    while word.end + 8 <= text.end:
        bits = eight_bytes(word.end)
        bits = (bits - 0x2121212121212121ULL | bits) & 0x8080808080808080ULL
        if bits:
            word.end += lowest_bit(bits) >> 3
            break
        word.end += 8
    while word.end < text.end and not space_width(word.end, text.end):
        word.end += 1
    text.start = word.end
    return word


cdef inline Span take_feature_name(Span* text) noexcept nogil:
    """Takes the next feature name from the text.

    Only an ASCII space ends it, as a sparse name may hold a word such as the French `10 000`.
    """
    cdef Span word = take_word(text)
    if word.end < text.end and word.end[0] > 32 and (word.end - 1)[0] != c"=" and contains(word, c"_"):
        while word.end < text.end and word.end[0] > 32:
            word.end += 1
        text.start = word.end
    return word


cdef inline bint take_until(Span* text, byte mark, Span* taken) noexcept nogil:
    """Takes the text before the mark and skips the mark; or takes it all, and returns False."""
    cdef const byte* place = <const byte*>memchr(text.start, mark, length(text[0]))
    if place == NULL:
        taken[0] = text[0]
        text.start = text.end
        return False
    taken[0] = Span(text.start, place)
    text.start = place + 1
    return True


cdef inline bint next_line(Span* text, Span* line) noexcept nogil:
    """Takes a line, without its line feed, from the front of `text`."""
    if text.start == text.end:
        return False
    take_until(text, c"\n", line)
    return True


cdef inline Span stripped(Span text) noexcept nogil:
    """Returns the text without spaces at either end.

    A space is one to three bytes long, so each width is tried at the end.
    """
    skip_spaces(&text)
    cdef Py_ssize_t width = 1
    while width <= min(3, length(text)):
        if space_width(text.end - width, text.end) == width:
            text.end -= width
            width = 0
        width += 1
    return text

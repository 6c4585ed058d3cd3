"""Parses and prints decimal numbers. The C library's versions would take longer than BLEU does.

Parsing gathers up to 19 digits in an integer, and divides once by a power of ten. Printing finds the fewest digits,
from six on, that read back as the same float32, and copies them three at a time from a table.
"""

from libc.math cimport fabs, isinf, pow, signbit
from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.stdio cimport snprintf
from libc.string cimport memcpy

from extractor.native.compiler cimport bits_above, eight_bytes, four_bytes, lowest_bit
from extractor.native.spans cimport Span, byte, space_width

cdef extern from * nogil:
    """
    static const double POWERS_OF_TEN[] = {
        1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11,
        1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    #define ONE_MORE(s) s "0" s "1" s "2" s "3" s "4" s "5" s "6" s "7" s "8" s "9"
    #define TWO_MORE(s) ONE_MORE(s "0") ONE_MORE(s "1") ONE_MORE(s "2") ONE_MORE(s "3") ONE_MORE(s "4") \\
        ONE_MORE(s "5") ONE_MORE(s "6") ONE_MORE(s "7") ONE_MORE(s "8") ONE_MORE(s "9")
    static const unsigned char TRIPLES[3003] = TWO_MORE("0") TWO_MORE("1") TWO_MORE("2") TWO_MORE("3") TWO_MORE("4")
        TWO_MORE("5") TWO_MORE("6") TWO_MORE("7") TWO_MORE("8") TWO_MORE("9");
    """
    const double* POWERS_OF_TEN  # all that a double holds exactly
    const byte* TRIPLES  # 000001002...999

cdef enum:
    LONGEST_NUMBER = 24  # bytes that `put_number` may touch


cdef inline bint is_digit(byte character) noexcept nogil:
    return <byte>(character - c"0") < 10


cdef inline bint take_number(Span* text, float* number) noexcept nogil:
    """Reads a number as `take_double` does, and rounds it to float32."""
    cdef double exact = 0
    cdef bint is_number = take_double(text, &exact)
    number[0] = <float>exact
    return is_number


cdef inline bint take_short_number(const byte** text, const byte* readable_end, double* number) noexcept nogil:
    """Reads the usual number, and returns whether it is one: up to eight digits or a point, and then a space.

    It takes the space too. It has no branch on the number's length, which nothing predicts: all its digits are
    converted in one machine word.
    """
    if readable_end - text[0] < 10:
        return False
    # The next number waits only for `end`, so that is found first and by itself.
    cdef uint64_t spaces = eight_bytes(text[0] + 1) ^ 0x2020202020202020ULL
    cdef uint64_t zero_bytes = (spaces - 0x0101010101010101ULL) & ~spaces & 0x8080808080808080ULL
    cdef const byte* end = text[0] + 1 + bytes_before(zero_bytes)
    cdef bint negative = text[0][0] == c"-"
    cdef const byte* at = text[0] + negative
    cdef Py_ssize_t size = end - at
    cdef uint64_t digits = eight_bytes(at) ^ 0x3030303030303030ULL
    cdef uint64_t others = (digits + 0x7676767676767676ULL | digits) & 0x8080808080808080ULL  # the bytes over 9
    cdef Py_ssize_t whole = bytes_before(others)
    cdef uint64_t has_point = at[whole] == c"."
    if (end[0] != c" ") | (size != bytes_before(others & (others - has_point))) | (size == <Py_ssize_t>has_point):
        return False
    cdef uint64_t up_to_point = (others ^ (others - 1)) & -has_point
    digits = (digits << 8 & up_to_point | digits & ~up_to_point) << (64 - 8 * size)
    digits = (digits * 10 + (digits >> 8)) & 0x00FF00FF00FF00FFULL
    digits = (digits * 100 + (digits >> 16)) & 0x0000FFFF0000FFFFULL
    digits = (digits * 10000 + (digits >> 32)) & 0xFFFFFFFFULL
    number[0] = <int64_t>digits / POWERS_OF_TEN[size - whole - has_point] * (1 - 2 * <int>negative)
    text[0] = end + 1
    return True


cdef inline Py_ssize_t bytes_before(uint64_t marks) noexcept nogil:
    """Returns the number of bytes before the first whose top bit is set, or 8."""
    return (lowest_bit(marks >> 1 | 1ULL << 63) + 1) >> 3


cdef inline bint take_double(Span* text, double* number) noexcept nogil:
    """Reads a number in float32's range from the start of a text that is not empty, and moves past it if it can."""
    cdef const byte* at = text.start
    cdef const byte* end = text.end
    cdef bint negative = at[0] == c"-"
    at += negative or at[0] == c"+"

    cdef const byte* first = at
    cdef uint64_t digits = 0
    cdef uint64_t full = 1000000000000000000ULL
    cdef Py_ssize_t exponent = 0
    while at < end and is_digit(at[0]):
        if digits < full:
            digits = digits * 10 + (at[0] - c"0")
        else:
            exponent += 1
        at += 1
    if at < end and at[0] == c".":
        at += 1
        first += 1
        while at < end and is_digit(at[0]):
            if digits < full:
                digits = digits * 10 + (at[0] - c"0")
                exponent -= 1
            at += 1
    if at == first:
        return False
    if at < end and at[0] != c" ":
        if (at[0] | 32) == c"e":
            at = add_exponent(at + 1, end, &exponent)
        if at == NULL or (at < end and not space_width(at, end)):
            return False

    cdef double value = digits
    if -22 <= exponent <= 0:
        value /= POWERS_OF_TEN[-exponent]
    elif digits:
        value *= pow(10, exponent)
    number[0] = -value if negative else value
    if isinf(<float>value):
        return False
    text.start = at
    return True


cdef inline const byte* add_exponent(const byte* at, const byte* end, Py_ssize_t* exponent) noexcept nogil:
    cdef bint negative = at < end and at[0] == c"-"
    at += negative or (at < end and at[0] == c"+")
    if at == end or not is_digit(at[0]):
        return NULL
    cdef Py_ssize_t written = 0
    while at < end and is_digit(at[0]):
        written = min(written * 10 + (at[0] - c"0"), 100000000)
        at += 1
    exponent[0] += -written if negative else written
    return at


cdef inline char* put_number(char* out, float number) noexcept nogil:
    """Prints as `%g`, with more digits where six would not read back as the same float32. Returns the end."""
    cdef double size = fabs(number)
    if not (size == 0 or 1e-4 <= size < 1e6):
        return put_rare_number(out, number)
    out[0] = c"-"
    out += signbit(number) != 0
    cdef uint32_t whole = <uint32_t>size
    cdef Py_ssize_t whole_digits = put_whole(out, whole)
    out += whole_digits
    if whole == size:
        return out

    # Six significant digits, then more. A float32 times at most 1e12 is exact in a double.
    cdef Py_ssize_t decimals = 6 - whole_digits
    while size * POWERS_OF_TEN[decimals] < 1e5:
        decimals += 1
    while <float>(rounded(size * POWERS_OF_TEN[decimals]) / POWERS_OF_TEN[decimals]) != size:
        decimals += 1
    out[0] = c"."
    return put_decimals(out + 1, <int64_t>(
        (rounded(size * POWERS_OF_TEN[decimals]) - whole * POWERS_OF_TEN[decimals]) * POWERS_OF_TEN[12 - decimals]
    ))


cdef inline double rounded(double value) noexcept nogil:
    """Rounds half to even, as printf does: a double of 2 ** 52 or more has no bits for a fraction."""
    return (value + 4503599627370496.0) - 4503599627370496.0


cdef inline Py_ssize_t put_whole(char* out, uint32_t whole) noexcept nogil:
    """Returns the number of digits, at most six."""
    cdef uint32_t leading = whole if whole < 1000 else whole // 1000
    cdef Py_ssize_t count = 1 + (leading >= 10) + (leading >= 100)
    memcpy(out, TRIPLES + 3 * leading + 3 - count, 4)
    if whole < 1000:
        return count
    memcpy(out + count, TRIPLES + 3 * (whole % 1000), 4)
    return count + 3


cdef inline char* put_decimals(char* out, uint64_t trillionths) noexcept nogil:
    """Prints the decimals without zeros at their end, and returns the end."""
    cdef uint32_t millionths = trillionths // 1000000
    cdef uint32_t rest = trillionths % 1000000
    cdef uint64_t digits = six_digits(millionths)
    if rest:
        memcpy(out, &digits, 8)
        out = out + 6
        digits = six_digits(rest)
    memcpy(out, &digits, 8)
    return out + 8 - (bits_above(digits & 0x0F0F0F0F0F0FULL) >> 3)


cdef inline uint64_t six_digits(uint32_t number) noexcept nogil:
    return four_bytes(TRIPLES + 3 * (number // 1000)) & 0xFFFFFF | four_bytes(TRIPLES + 3 * (number % 1000)) << 24


cdef inline char* put_rare_number(char* out, float number) noexcept nogil:
    cdef int precision, size = 0
    cdef Span printed
    cdef float read_back = 0
    for precision in range(6, 10):
        size = snprintf(out, LONGEST_NUMBER, "%.*g", precision, <double>number)
        printed = Span(<byte*>out, <byte*>out + size)
        if take_number(&printed, &read_back) and read_back == number:
            break
    return out + size

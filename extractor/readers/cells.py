"""Tells what a table's columns hold, and reads them as numbers, keys or lines of text."""

import re
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any

import numpy as np

from extractor.arrays import Doubles, Ids
from extractor.corpus.keys import key_of
from extractor.corpus.table import Column, Table, is_arrow, values_of
from extractor.errors import InputError
from extractor.io.values import LARGEST_FLOAT32, NUMBER
from extractor.text.lines import joined_lines

NUMBER_TYPES = (float, int, Decimal, np.integer, np.floating, np.bool_)
# A missing value: C's `-nan`, R's `NA`, pandas' `<NA>`, JSON's `null`, Python's `None`, or a spreadsheet's `#DIV/0!`
GAP = re.compile(r"\s*([-+]?nan|n/?a|<na>|null|none|#\S+|)\s*", re.IGNORECASE)
# Lenient, so that a column of `1,234` or `5%` is refused, and not passed over as text.
LIKE_A_NUMBER = re.compile(
    r"""\s* (
        [-+\u2212(]?         # a typographic minus too, or an accountant's (5)
        [\d.,\s]* \d         # 1.5, 1,234 or 1 234
        \S{0,5}              # an exponent or a unit: e-308, %
      | true | false
      | [-+]? inf(inity)?
    ) \s*""",
    re.IGNORECASE | re.VERBOSE,
)
COMMA_DECIMAL = re.compile(r"[-+]?\d*,\d+([eE][-+]?\d+)?")
THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")  # such as 1,234, whose comma may separate thousands
LARGEST_EXACT_INTEGER = 2**53  # of a double


def is_missing(value: object) -> bool:
    """Returns whether a cell is empty: None, NaN, or blank."""
    return value is None or value != value or (isinstance(value, str) and not value.strip())


def is_empty(table: Table, name: str) -> bool:
    """Returns whether a column is empty throughout, and so does not count."""
    if not all(map(is_missing, table.sample(name))):  # the sample settles most columns at once
        return False
    values, _ = table.distinct(name)
    return all(map(is_missing, values))


def holds_numbers(table: Table, name: str) -> bool:
    """Returns whether the column has numbers, and no more words than numbers.

    So a feature with a stray word is refused at that line, and a column of texts with a `1999` is no feature. The first
    rows tell, unless they are gaps.
    """
    values = [value for value in table.sample(name) if not is_gap(value)]
    if not values:
        values = [value for value in table.distinct(name)[0] if not is_gap(value)]
    number_count = sum(map(_is_number, values))
    return number_count > 0 and 2 * number_count >= len(values)


def holds_words(table: Table, name: str) -> bool:
    """Returns whether the column has any cell that is neither empty nor a number."""
    if holds_numbers(table, name) and all(is_gap(value) or _is_number(value) for value in table.sample(name)):
        return False
    return not is_empty(table, name)


def feature_values(table: Table, names: Sequence[str]) -> Doubles:
    """Returns an array (rows, names). True and false are 1 and 0. What is not a finite 32-bit float is refused."""
    columns = [table.columns[name] if name in table.columns else table.values(name) for name in names]
    values = np.empty((len(table), len(names)))
    has_decimal_commas = None
    for position, column in enumerate(columns):
        numbers = _plain_numbers(column)
        if numbers is None:
            if has_decimal_commas is None:
                has_decimal_commas = bool(table.delimiter) and _has_decimal_commas(columns, table.delimiter)
            numbers = _written_numbers(column, has_decimal_commas)
        values[:, position] = numbers
    is_finite = np.abs(values) <= LARGEST_FLOAT32  # NaN fails this too
    if not is_finite.all():
        row, position = np.argwhere(~is_finite)[0]
        (cell,) = values_of(columns[position][row : row + 1])
        fault = f"is {str(cell)[:60]!r}, which is not a finite number"
        raise table.refusal(row, f"the feature {names[position]} {'is missing' if is_missing(cell) else fault}")
    return values


def key_values(table: Table, name: str, shown_name: str) -> tuple[list[str], list[Any], Ids]:
    """Returns a column's distinct keys, each of them as it was given, and each row's place among them."""
    as_given, ids = table.distinct(name)
    for place, value in enumerate(as_given):
        if is_missing(value):
            raise table.refusal(np.argmax(ids == place), f"the key {shown_name} is missing")
        if isinstance(value, float) and abs(value) >= LARGEST_EXACT_INTEGER:
            raise table.refusal(np.argmax(ids == place), f"the key {shown_name} has lost digits; write it as a string")
    return list(map(key_of, as_given)), as_given, ids


def text_lines(table: Table, name: str) -> bytes:
    """Returns a column's texts as metrics see them: UTF-8, with one text a line."""
    texts = table.values(name)
    with suppress(TypeError, InputError):
        return joined_lines(texts)
    # Only now is it worth going row by row, to name the line.
    for row, text in enumerate(texts):
        if not isinstance(text, str):
            raise table.refusal(row, "the text is missing, or is no string")
        try:
            joined_lines([text])
        except InputError as error:
            raise table.refusal(row, error.cause) from None
    raise AssertionError("one of the texts was refused")


def is_gap(value: object) -> bool:
    """Returns whether a cell is empty, or says so as in `NA`."""
    return bool(GAP.fullmatch(value)) if isinstance(value, str) else is_missing(value)


def _is_number(value: object) -> bool:
    return bool(LIKE_A_NUMBER.fullmatch(value)) if isinstance(value, str) else isinstance(value, NUMBER_TYPES)


def _plain_numbers(column: Column) -> Doubles | None:
    """Returns the column as doubles, or None if some cell needs a closer look."""
    if is_arrow(column) and column.null_count:
        return None
    with suppress(ValueError, TypeError, OverflowError, NotImplementedError):  # Arrow's errors derive from these
        numbers = np.from_dlpack(column.cast("float64", safe=False)) if is_arrow(column) else column
        return np.asarray(numbers, float).reshape(len(column))
    return None


def _written_numbers(column: Column, has_decimal_commas: bool) -> Doubles:
    """Reads numbers as people write them. A cell that holds none gives NaN."""
    import pyarrow
    from pyarrow import compute

    if not is_arrow(column) or column.null_count or "string" not in str(column.type):
        column = pyarrow.array(list(map(str, values_of(column))), pyarrow.string())
    cells = compute.utf8_lower(compute.utf8_trim_whitespace(column))
    if has_decimal_commas:
        cells = compute.replace_substring(cells, ",", ".")
    for word, digit in (("true", "1"), ("false", "0")):
        cells = compute.replace_substring_regex(cells, f"^{word}$", digit)
    is_number = compute.match_substring_regex(cells, f"^{NUMBER.pattern}$")
    numbers = np.full(len(cells), np.nan)
    number_rows = np.from_dlpack(is_number.cast("uint8")) == 1
    numbers[number_rows] = np.from_dlpack(cells.filter(is_number).cast("float64"))
    return numbers


def _has_decimal_commas(columns: Sequence[Column], delimiter: str) -> bool:
    """Returns whether the commas in numbers are decimal ones.

    They are if no number has a point, and either the delimiter is `;` or some comma cannot separate thousands.
    """
    from pyarrow import compute

    def matches(cells: Column, pattern: str) -> Any:
        return compute.match_substring_regex(cells, rf"^\s*{pattern}\s*$")

    if any(matches(cells, r"[-+]?\d*\.\d+\S*").true_count for cells in columns):
        return False
    if delimiter == ";":
        return True
    return any(
        matches(cells, COMMA_DECIMAL.pattern).true_count > matches(cells, THOUSANDS.pattern).true_count
        for cells in columns
    )

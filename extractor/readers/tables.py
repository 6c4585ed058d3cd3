"""Tables, .csv and .tsv, as spreadsheets and pandas save them; and lists in such tables."""

import csv
import re
from collections.abc import Collection, Iterator, Sequence

from extractor.errors import InputError, counted
from extractor.readers.entries import Entry

DELIMITERS = "\t,;"
HEADER_WITHIN = 20  # lines; a title may come first
INDEX_COLUMN = re.compile(r"|Unnamed: \d+(\.\d+)?|index")  # what pandas calls its row numbers
COMMA_DECIMAL, POINT_DECIMAL = re.compile(r"[-+]?\d*,\d+([eE][-+]?\d+)?"), re.compile(r"[-+]?\d*\.\d+([eE][-+]?\d+)?")
THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")  # such as 1,234, whose comma may separate thousands


def table_entries(lines: Sequence[str], path: str) -> Iterator[Entry]:
    """An Entry for each row. `lines` keep their line ends. The header row names `id`, `text` and the features."""
    if not (found := find_header(lines, ("id", "text"))):
        cause = "found no header row with `id` and `text`; NeMo's beams, which have none, need --manifest"
        raise InputError(cause, path, 1)
    start, delimiter = found
    (_, header), *rows = table_rows(lines, start, delimiter, path)
    names = [name.strip() for name in header]
    keys = [name.lower() if name.lower() in ("id", "text") else name for name in names]
    used = [(column, key) for column, key in enumerate(keys) if not INDEX_COLUMN.fullmatch(key)]
    if repeated := [key for _, key in used if keys.count(key) > 1]:
        raise InputError(f"two columns are called {repeated[0]}", path, start + 1)
    numeric = [column for column, key in used if key != "text"]
    numbers = [row[at].strip() for _, row in rows for at in numeric if at < len(row)]
    has_decimal_commas = _has_decimal_commas(numbers, delimiter)
    for line, row in rows:
        if row == header:  # repeated where files were concatenated
            continue
        if any(cell.strip() for cell in row[len(header) :]):
            cause = f"the row has {counted(len(row), 'cell')}, but the header has {len(header)}"
            raise InputError(f"{cause}; a text that holds {delimiter!r} needs quotes", path, line)
        cells = {key: row[column].strip() if column < len(row) else "" for column, key in used}
        text = cells.pop("text")
        if has_decimal_commas:
            cells |= {key: cell.replace(",", ".") for key, cell in cells.items() if COMMA_DECIMAL.fullmatch(cell)}
        yield Entry(line, cells.pop("id"), text, cells)


def find_header(lines: Sequence[str], columns: Collection[str]) -> tuple[int, str] | None:
    """The number of the line, from 0, that has these names in any letter case, and its delimiter."""
    for number, line in enumerate(lines[:HEADER_WITHIN]):
        for delimiter in DELIMITERS:
            if set(columns) <= {cell.strip().strip('"').strip().lower() for cell in line.split(delimiter)}:
                return number, delimiter
    return None


def table_rows(lines: Sequence[str], start: int, delimiter: str, path: str) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not blank, each with the number of its first line."""
    is_raw = delimiter == "\t" and not _is_quoted_tsv("".join(lines[start:]))
    quote, has_spaces = None if is_raw else '"', delimiter != "\t"
    reader = csv.reader(lines[start:], delimiter=delimiter, quotechar=quote, skipinitialspace=has_spaces, strict=True)
    line = start + 1
    try:
        for row in reader:
            if any(cell.strip() for cell in row):
                yield line, row
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"the row cannot be read ({error}); check its quotes", path, line) from None


def _is_quoted_tsv(text: str) -> bool:
    """Whether quotes in this TSV are CSV quoting, or just part of the text.

    Scripts write a text's quotes as they are, but pandas and spreadsheets double them and wrap the cell. So it is
    quoting if all quotes belong to wrapped cells, and either the table starts with one or each holds a quote, a
    delimiter or a line break.
    """
    wrapped = re.compile(r'(?<![^\t\n])"((?:[^"]++|"")*+)"(?![^\t\r\n])')
    if '"' in wrapped.sub("", text):
        return False
    return text.startswith('"') or all(re.search('[",;\t\n]', cell) for cell in wrapped.findall(text))


def _has_decimal_commas(cells: Sequence[str], delimiter: str) -> bool:
    """Whether the numbers' commas are decimal marks.

    They are if no number has a point, and either the delimiter is `;` or some comma cannot separate thousands.
    """
    if any(map(POINT_DECIMAL.fullmatch, cells)):
        return False
    return delimiter == ";" or any(COMMA_DECIMAL.fullmatch(cell) and not THOUSANDS.fullmatch(cell) for cell in cells)

"""Tables, .csv and .tsv, as spreadsheets and pandas save them; and lists in such tables."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from extractor.errors import InputError, counted
from extractor.readers.list_options import COLUMNS, ID, TEXT, ListOptions

DELIMITERS = "\t,;"
HEADER_WITHIN = 20  # lines; a title may come first
FEW_CELLS = 5
INDEX_COLUMN = re.compile(r"|Unnamed: \d+(\.\d+)?|index")  # what pandas calls its row numbers
COMMA_DECIMAL, POINT_DECIMAL = re.compile(r"[-+]?\d*,\d+([eE][-+]?\d+)?"), re.compile(r"[-+]?\d*\.\d+([eE][-+]?\d+)?")
THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")  # such as 1,234, whose comma may separate thousands


def table_objects(lines: Sequence[str], path: str, options: ListOptions) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row's line number and cells by name. `lines` keep their line ends."""
    id_column, text_column = options.column(ID), options.column(TEXT)
    if not (found := find_header(lines, (id_column, text_column))):
        cause = f"found no header row with `{id_column}` and `{text_column}`; name other columns with --columns"
        raise InputError(f"{cause} id=NAME,text=NAME. NeMo's beams need --manifest, and plain text --samples", path, 1)
    start, delimiter = found
    is_quoted = {"csv": True, "tsv": delimiter != "\t"}.get(options.format)
    (_, header), *rows = table_rows(lines, start, delimiter, path, is_quoted)
    names, named = [name.strip() for name in header], set(map(options.column, COLUMNS))
    used = {at: name for at, name in enumerate(names) if name.casefold() in named or not INDEX_COLUMN.fullmatch(name)}
    counts = Counter(map(str.casefold, used.values()))
    if repeated := [name for name in used.values() if counts[name.casefold()] > 1]:
        raise InputError(f"two columns are called {repeated[0]}", path, start + 1)
    numeric = [at for at, name in used.items() if name.casefold() not in named - {id_column}]
    numbers = [row[at].strip() for _, row in rows for at in numeric if at < len(row)]
    with_commas = [names[at] for at in numeric] if _has_decimal_commas(numbers, delimiter) else []
    for line, row in rows:
        if row == header:  # repeated where files were concatenated
            continue
        if any(cell.strip() for cell in row[len(header) :]):
            cause = f"the row has {counted(len(row), 'cell')}, but the header has {len(header)}"
            raise InputError(f"{cause}; a text that holds {delimiter!r} needs quotes", path, line)
        cells = {name: row[at].strip() if at < len(row) else "" for at, name in used.items()}
        cells |= {name: cells[name].replace(",", ".") for name in with_commas if COMMA_DECIMAL.fullmatch(cells[name])}
        yield line, cells


def find_header(lines: Sequence[str], columns: Collection[str]) -> tuple[int, str] | None:
    """The number of the line, from 0, that has these names in any letter case, and its delimiter."""
    for number, line in enumerate(lines[:HEADER_WITHIN]):
        for delimiter in DELIMITERS:
            if set(columns) <= {cell.strip().strip('"').strip().casefold() for cell in line.split(delimiter)}:
                return number, delimiter
    return None


def table_rows(
    lines: Sequence[str], start: int, delimiter: str, path: str, is_quoted: bool | None = None
) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not blank, each with the number of its first line."""
    if is_quoted is None:
        is_quoted = delimiter != "\t" or _is_quoted_tsv("".join(lines[start:]), path)
    quote, has_spaces = '"' if is_quoted else None, delimiter != "\t"
    reader = csv.reader(lines[start:], delimiter=delimiter, quotechar=quote, skipinitialspace=has_spaces, strict=True)
    line = start + 1
    try:
        for row in reader:
            if any(cell.strip() for cell in row):
                yield line, row
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"the row cannot be read ({error}); check its quotes", path, line) from None


def _is_quoted_tsv(text: str, path: str) -> bool:
    """Whether quotes in this TSV are CSV quoting, or just part of the text.

    Scripts write a text's quotes as they are. pandas and R wrap a cell that holds a quote, a tab or a line break, or
    else every cell. Excel, whose lines end in CR LF, also wraps each cell with a comma or a semicolon.
    """
    wrapped = re.compile(r'(?<![^\t\r\n])"((?:[^"]++|"")*+)"(?![^\t\r\n])')
    cells, rest = wrapped.findall(text), wrapped.sub("", text)
    if '"' in rest:
        return False
    if text.startswith('"') or any(re.search('["\t\r\n]', cell) for cell in cells):
        return True
    may_be_excels = cells and "\r" in text and all(re.search("[,;]", cell) for cell in cells)
    if not may_be_excels or re.search(r"\D,|,\D", rest):
        return False
    if len(cells) < FEW_CELLS:
        cause = f'the quotes around "{cells[0][:40]}" may be a spreadsheet\'s, or part of the text'
        raise InputError(f"{cause}; say which with --format csv or --format tsv", path)
    return True


def _has_decimal_commas(cells: Sequence[str], delimiter: str) -> bool:
    """Whether the numbers' commas are decimal marks.

    They are if no number has a point, and either the delimiter is `;` or some comma cannot separate thousands.
    """
    if any(map(POINT_DECIMAL.fullmatch, cells)):
        return False
    return delimiter == ";" or any(COMMA_DECIMAL.fullmatch(cell) and not THOUSANDS.fullmatch(cell) for cell in cells)

"""CSV and TSV as spreadsheets, pandas, R and scripts save them. Arrow parses the cells, which all stay strings."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from extractor.corpus.table import INDEX_COLUMN, Table, check_distinct_names, one_array
from extractor.errors import InputError, Mention, counted
from extractor.io.inputs import Chunk
from extractor.limits import MAX_LINE_BYTES
from extractor.readers.input_file import InputFile

DELIMITERS = "\t,;|"
HEADER_WITHIN = 20  # lines; a title may come first
EXCEL_EVIDENCE = 5  # wrapped cells that each hold a comma; fewer may be quotations, such as "Yes, we can."
HEADER_CHARACTERS = 10_000  # the search for a header's cells is quadratic, and a line of data may be a whole recording
QUOTED_CELL = rb'"(?:[^"]++|"")*+"'  # possessive, so that an open quote costs no backtracking


class Header(NamedTuple):
    """Describes the row that names a table's columns."""

    line_number: int  # 0 for a table that has no such row
    delimiter: str
    names: Sequence[str]
    known_count: int = 0  # how many of the names stand for a role


def find_header(lines: Sequence[str], is_known: Callable[[str], bool], delimiter: str = ",") -> Header | None:
    """Returns the first of the lines that has most known names. A header of one column gets the `delimiter`.

    A line with just one known name counts only if no line before it is as wide, since it might be a row of data.
    """
    best = None
    widest = 0
    for line_number, line in enumerate(lines[:HEADER_WITHIN], 1):
        width = 0
        for mark in [mark for mark in DELIMITERS if mark in line] or [delimiter]:
            # A mark is outside quotes if an even number of them follows.
            cells = re.split(f'{re.escape(mark)}(?=(?:[^"]*"[^"]*")*[^"]*$)', line[:HEADER_CHARACTERS])
            names = [cell.strip().strip('"').strip() for cell in cells]
            header = Header(line_number, mark, names, sum(map(is_known, names)))
            width = max(width, sum(map(bool, names)))
            if header.known_count == 0 or (header.known_count == 1 and width <= widest):
                continue
            if not best or header.known_count > best.known_count or len(best.names) == 1 < len(names):
                best = header
        widest = max(widest, width)
    return best


def read_delimited(file: InputFile, header: Header, is_quoted: bool | None) -> Iterator[Table]:
    """Yields the rows under the header, without blank rows and columns that have no name.

    Args:
        is_quoted: Whether quotes around a cell are no part of its text. With None, the file must show that.
    """
    check_distinct_names(filter(None, header.names), file.path, header.line_number)
    # Texts hold commas, so whoever writes CSV must quote. Only TSV and `|` leave a doubt.
    if is_quoted is None and header.delimiter in ",;":
        is_quoted = True
    first_lines = file.start.split(b"\n", header.line_number)
    header_line = first_lines[header.line_number - 1] if header.line_number else b""
    is_padded = f"{header.delimiter} ".encode() in header_line  # as in `id, text`
    unfinished = None
    for chunk in _after_header(file.valid_chunks(), header, header_line):
        if unfinished:
            chunk = Chunk(unfinished.text + chunk.text, unfinished.first_line, unfinished.line_count + chunk.line_count)
        if b'"' in chunk.text and is_quoted is None:
            is_quoted = header_line.startswith(b'"') or _shows_quoting(chunk.text, header, file.path)
        whole = _with_checked_quotes(chunk, header.delimiter, file.path) if is_quoted else chunk
        unfinished = None if whole else chunk
        if unfinished and len(chunk.text) > MAX_LINE_BYTES:  # no cell is so long: its quote never closes
            break
        if whole:
            table = _table_of(whole, header, file.path, is_quoted=bool(is_quoted), is_padded=is_padded)
            if len(table):
                yield table
    if unfinished:
        raise _bad_quote(unfinished, _end_of_good_quotes(unfinished.text, header.delimiter), file.path)


def _after_header(chunks: Iterable[Chunk], header: Header, header_line: bytes) -> Iterator[Chunk]:
    """Drops the lines up to the header, and blanks its repeats, which `cat` leaves where it joined files."""
    repeat = re.compile(rb"(?m)^(?:\xef\xbb\xbf)?%s(?=\r?$)" % re.escape(header_line.rstrip(b"\r")))
    for chunk in chunks:
        skipped = min(max(header.line_number + 1 - chunk.first_line, 0), chunk.line_count)
        text = b"".join(chunk.text.split(b"\n", skipped)[skipped:])
        if len(header.names) > 1 and header_line and header_line.rstrip(b"\r") in text:
            text = repeat.sub(b"", text)
        if text:
            yield Chunk(text, chunk.first_line + skipped, chunk.line_count - skipped)


def _shows_quoting(text: bytes, header: Header, path: str) -> bool:
    """Returns whether the quotes in a TSV are CSV's quoting, or just part of the text.

    Scripts write a text's quotes as they are. pandas and R wrap a cell that holds a quote, a tab or a line break, or
    else every cell. Excel, whose lines end in CR LF, also wraps each cell with a comma or a semicolon, and
    polars each empty text.
    """
    inside = rb"[^%s\r\n]" % re.escape(header.delimiter).encode()
    wrapped = re.compile(rb"(?<!%s)%s(?!%s)" % (inside, QUOTED_CELL, inside))
    cells = [cell[1:-1] for cell in wrapped.findall(text)]
    rest = wrapped.sub(b"", text)
    spans = [match.span() for match in wrapped.finditer(text) if b"\n" in match[0]]
    if len(header.names) > 1 and any(_are_whole_rows(text, span, header) for span in spans):
        return False  # a speaker's quotation that opens in one row and closes in a later one
    has_doubled_quote = any(b'""' in cell for cell in cells)
    if has_doubled_quote and rest.count(b'"') <= 1:  # the chunk may end inside one more cell
        return True
    if b'"' in rest:  # a writer of CSV would have wrapped that cell
        return False
    if spans and len(header.names) == 1:  # any line is a whole row
        raise _doubtful_quotes(cells[0], path)
    if not any(cells) or any(not re.fullmatch(inside + b"*", cell) for cell in cells):
        return True  # polars' empty texts, or a cell with a tab or a line break
    may_be_excels = b"\r" in text and all(re.search(b"[,;]", cell) for cell in cells)
    if not may_be_excels or re.search(rb"\D,|,\D", rest):  # Excel would have wrapped that comma too
        return False
    if len(cells) < EXCEL_EVIDENCE:
        raise _doubtful_quotes(cells[0], path)
    return True


def _are_whole_rows(text: bytes, span: tuple[int, int], header: Header) -> bool:
    """Returns whether each line that a quotation touches has all of a row's cells, and so is a row of its own."""
    start = text.rfind(b"\n", 0, span[0]) + 1
    end = text.find(b"\n", span[1])
    lines = filter(bytes.strip, text[start : end if end >= 0 else None].split(b"\n"))
    return all(line.count(header.delimiter.encode()) == len(header.names) - 1 for line in lines)


def _doubtful_quotes(cell: bytes, path: str) -> InputError:
    shown = " ".join(cell.decode().split())[:40]
    error = InputError(f"""the quotes around "{shown}" may be a spreadsheet's, or part of the text""", path)
    formats = Mention("format", "csv"), " or ", Mention("format", "tsv")
    return error.advising("save the file as CSV").advising("or say which with ", *formats)


def _with_checked_quotes(chunk: Chunk, delimiter: str, path: str) -> Chunk | None:
    """Returns the chunk, or None if it ends inside a quoted cell. Arrow would take a broken quote for text."""
    if b'"' not in chunk.text or _end_of_good_quotes(chunk.text, delimiter, allows_stray=False) == len(chunk.text):
        return chunk
    inside = rb"[^%s\n]" % re.escape(delimiter).encode()
    text = re.sub(rb"(?<!%s) *+(%s) *+" % (inside, QUOTED_CELL), rb"\1", chunk.text)  # as in `1, "a, b"`
    chunk = replace(chunk, text=text)
    end = _end_of_good_quotes(text, delimiter)
    if end == len(text):
        return chunk
    if re.compile(QUOTED_CELL).match(text, end):
        raise _bad_quote(chunk, end, path)
    return None


def _end_of_good_quotes(text: bytes, delimiter: str, allows_stray: bool = True) -> int:
    """Returns where the first cell starts whose quotes are broken. A stray quote is one inside an unquoted cell."""
    inside = rb"[^%s\r\n]" % re.escape(delimiter).encode()
    stray = rb'|(?<=%s)"' % inside if allows_stray else b""
    good = re.match(rb'(?:[^"]++|(?<!%s)%s(?!%s)%s)*+' % (inside, QUOTED_CELL, inside, stray), text)
    assert good
    return good.end()


def _bad_quote(chunk: Chunk, position: int, path: str) -> InputError:
    line_number = chunk.first_line + chunk.text.count(b"\n", 0, position)
    return InputError("the row cannot be read, as a cell's quotes do not close at its end", path, line_number)


def _table_of(chunk: Chunk, header: Header, path: str, *, is_quoted: bool, is_padded: bool) -> Table:
    from pyarrow import compute

    cells = _parse(chunk, header, is_quoted, path)
    if is_padded:
        cells = [compute.utf8_trim(column, " ") for column in cells]
    line_numbers = chunk.first_line + np.arange(len(cells[0]))
    # A cell with line breaks moves all later rows down.
    if len(line_numbers) < chunk.line_count:
        breaks = sum(np.from_dlpack(compute.count_substring(column, "\n")) for column in cells)
        line_numbers += np.cumsum(breaks) - breaks

    def is_filled(column: Any) -> Any:
        return np.from_dlpack(compute.binary_length(compute.utf8_trim_whitespace(column))) > 0

    columns = {name: column for name, column in zip(header.names, cells, strict=True) if name}
    if not header.names[0]:  # as pandas and R save the index
        columns[INDEX_COLUMN] = cells[0]
    table = Table(path, "TSV" if header.delimiter == "\t" else "CSV", columns, line_numbers, header.delimiter)
    width = 1 + max(position for position, name in enumerate(header.names) if name)
    for position, column in enumerate(cells[width:], width + 1):
        if is_filled(column).any():
            raise _too_wide(position, width, header.delimiter, path, int(line_numbers[is_filled(column).argmax()]))
    if len(columns) == 1:  # a blank row is then an empty text
        return table
    is_row_filled = np.zeros(len(table), bool)
    for column in columns.values():
        is_row_filled |= is_filled(column)
        if is_row_filled.all():
            return table
    return table.take(np.flatnonzero(is_row_filled))


def _parse(chunk: Chunk, header: Header, is_quoted: bool, path: str) -> list[Any]:
    """Returns an array of strings for each column. Rows may lack cells at their end, or have empty ones to spare."""
    import pyarrow.csv

    names = [str(position) for position in range(len(header.names))]
    uneven_rows = []

    def note(row: Any) -> str:
        uneven_rows.append(row)
        return "skip"

    # One block, since a row must fit into one. `valid_chunks` has checked the encoding, and names a fault's line.
    table = pyarrow.csv.read_csv(
        pyarrow.BufferReader(chunk.text),
        pyarrow.csv.ReadOptions(use_threads=False, block_size=len(chunk.text) + 1, column_names=names),
        pyarrow.csv.ParseOptions(
            delimiter=header.delimiter,
            quote_char='"' if is_quoted else False,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=note,
        ),
        pyarrow.csv.ConvertOptions(check_utf8=False, column_types=dict.fromkeys(names, pyarrow.string())),
    )
    if uneven_rows:
        return _parse(_with_even_rows(chunk, uneven_rows, header.delimiter, path), header, is_quoted, path)
    return list(map(one_array, table.columns))


def _with_even_rows(chunk: Chunk, uneven_rows: Sequence[Any], delimiter: str, path: str) -> Chunk:
    """Returns the chunk in which these rows have as many cells as the header."""
    text = chunk.text.decode()
    pieces: list[str] = []
    copied = 0
    for row in uneven_rows:
        start = _find_row(text, row.text, copied)
        surplus = row.actual_columns - row.expected_columns
        if surplus <= 0:
            even_row = row.text + delimiter * -surplus
        else:
            even_row, *spare_cells = row.text.rsplit(delimiter, surplus)
            if any(cell.strip() not in ("", '""') for cell in spare_cells):
                line_number = chunk.first_line + text.count("\n", 0, start)
                raise _too_wide(row.actual_columns, row.expected_columns, delimiter, path, line_number)
        pieces += [text[copied:start], even_row]
        copied = start + len(row.text)
    return replace(chunk, text="".join([*pieces, text[copied:]]).encode())


def _find_row(text: str, row: str, start: int) -> int:
    """Returns where the row next stands as a line of its own."""
    while True:
        start = text.index(row, start)
        end = start + len(row)
        before = text[start - 1 : start]
        after = text[end : end + 1]
        if before in "\r\n" and after in "\r\n":  # which also holds at either end of the text
            return start
        start += 1


def _too_wide(cell_count: int, width: int, delimiter: str, path: str, line_number: int) -> InputError:
    cause = f"the row has {counted(cell_count, 'cell')}, but the header has {width}"
    return InputError(f"{cause}; a text that holds {delimiter!r} needs quotes", path, line_number)

"""JSON as a table: one value a line, one array of values, or one object that is keyed by sentence.

An object is a row. Any other value is the row's `text`: a string, or an array of references or candidates.
"""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from extractor.corpus.table import KEY_COLUMN, Table, columns_of_arrow, columns_of_records, one_array
from extractor.errors import InputError
from extractor.io.inputs import Chunk
from extractor.readers.cells import LARGEST_EXACT_INTEGER
from extractor.readers.columns import TEXT
from extractor.readers.input_file import InputFile

JSON = "JSON"
LAYOUTS = "expected one JSON object a line, or one array of objects, as from to_json(orient='records')"
ITEM_START = re.compile(r"[^\s,]")  # in an array, after its bracket or an item


def read_json(file: InputFile, is_known: Callable[[str], bool]) -> Iterator[Table]:
    """Yields the file's rows. `is_known` tells a column's name from a sentence's key."""
    first_line, _, rest = file.start.lstrip().partition(b"\n")
    try:
        first_value = json.loads(first_line)
        is_one_document = not rest.strip()
    except (ValueError, RecursionError):  # an indented document starts with a lone bracket
        first_value = None
        is_one_document = True
    chunks = list(file.valid_chunks()) if is_one_document else file.valid_chunks()
    if is_one_document and (first_value is None or len(list(chunks)) == 1):
        yield from _document_table(b"".join(chunk.text for chunk in chunks).decode(), file.path, is_known).batches()
        return
    for chunk in chunks:
        table = _by_arrow(chunk, file.path) if _is_flat(first_value) else None
        table = table or _line_by_line(chunk, file.path)
        if len(table):
            yield table


def table_of_values(values: Sequence[Any], path: str, format: str, line_numbers: Sequence[int] = ()) -> Table:
    """Returns a table with a row for each record, or for each other value as its text."""
    records = [value if hasattr(value, "keys") else {TEXT: value} for value in values]
    return Table.of(path, format, columns_of_records(records), line_numbers or range(1, len(records) + 1))


def _is_flat(value: object) -> bool:
    """Returns whether the value is a record without candidates inside it, whose fields Arrow can keep by column."""
    if not isinstance(value, dict):
        return False
    arrays = (field for field in value.values() if isinstance(field, list))
    return not any(isinstance(item, list | dict) for array in arrays for item in array)


def _by_arrow(chunk: Chunk, path: str) -> Table | None:
    """Returns the chunk as Arrow parses it, or None unless each line is an object and each field keeps its type.

    Arrow names no line of a fault, so the caller then reads line by line.
    """
    import pyarrow.json

    if not chunk.text.startswith(b"{") or chunk.text.count(b"\n{") + 1 != chunk.line_count:
        return None
    with suppress(pyarrow.ArrowException, InputError):
        options = pyarrow.json.ReadOptions(use_threads=False, block_size=len(chunk.text) + 1)
        table = pyarrow.json.read_json(pyarrow.BufferReader(chunk.text), options)
        table.validate(full=True)
        has_dates = any("timestamp" in str(column.type) for column in table.columns)  # which were strings
        has_rounded = any(_may_hide_integers(one_array(column)) for column in table.columns)
        if table.num_rows == chunk.line_count and not has_dates and not has_rounded:
            line_numbers = range(chunk.first_line, chunk.first_line + chunk.line_count)
            return Table.of(path, JSON, columns_of_arrow(table), line_numbers)
    return None


def _may_hide_integers(column: Any) -> bool:
    """Returns whether Arrow may have rounded an integer that was too large for it, or that stood beside fractions."""
    if "double" not in str(column.type):
        return False
    if column.type.num_fields:
        parts = column.flatten()
        return any(map(_may_hide_integers, parts if isinstance(parts, list) else [parts]))
    values = np.frombuffer(column.buffers()[1], float)[: column.offset + len(column)]
    return bool((np.abs(values) >= LARGEST_EXACT_INTEGER).any())


def _line_by_line(chunk: Chunk, path: str) -> Table:
    values = []
    line_numbers = []
    for line_number, line in enumerate(chunk.text.decode().split("\n"), chunk.first_line):
        if text := line.removeprefix("\ufeff").strip():
            values.append(_parse(text, path, line_number))
            line_numbers.append(line_number)
    return table_of_values(values, path, JSON, line_numbers)


def _document_table(text: str, path: str, is_known: Callable[[str], bool]) -> Table:
    document = _parse(text, path, 1, object_pairs_hook=_without_repeats)
    if isinstance(document, list):
        return table_of_values(document, path, JSON, list(_item_lines(text)))
    if isinstance(document, dict) and _is_by_column(document, is_known):
        raise InputError(LAYOUTS, path, 1)
    if not isinstance(document, dict) or any(map(is_known, document)):  # JSON Lines with a single line
        return table_of_values([document], path, JSON)
    table = table_of_values(list(document.values()), path, JSON, [1] * len(document))
    return Table(path, JSON, {KEY_COLUMN: list(document), **table.columns}, table.line_numbers)


def _is_by_column(document: dict[str, Any], is_known: Callable[[str], bool]) -> bool:
    """Returns whether the object is a frame in pandas' default layout, or in its layouts `split` or `table`."""
    if "data" in document and ("columns" in document or "schema" in document):
        return True
    holds_only_objects = all(isinstance(cells, dict) for cells in document.values())
    return holds_only_objects and any(map(is_known, document))


def _parse(text: str, path: str, first_line: int, **options: Any) -> Any:
    try:
        return json.loads(text, **options)
    except InputError as error:
        raise error.at(path) from None
    except (ValueError, RecursionError) as error:
        cause = f"{LAYOUTS} ({getattr(error, 'msg', 'too large')})"
        raise InputError(cause, path, first_line + getattr(error, "lineno", 1) - 1) from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Refuses a key that repeats. Python would keep the last, and so lose a sentence without a word."""
    fields: dict[str, Any] = {}
    for name, value in pairs:
        if name in fields:
            raise InputError(f"an object has the key {name} twice")
        fields[name] = value
    return fields


def _item_lines(array: str) -> Iterator[int]:
    """Yields the line on which each item of a valid array starts."""
    decoder = json.JSONDecoder()
    line_number = 1
    counted_to = 0
    end = array.index("[") + 1
    while item := ITEM_START.search(array, end):
        if item[0] == "]":
            break
        line_number += array.count("\n", counted_to, item.start())
        counted_to = item.start()
        yield line_number
        _, end = decoder.raw_decode(array, item.start())

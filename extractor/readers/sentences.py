"""Reads references, sources and outputs as tables with one row for each sentence, whose text and key are settled."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any

from extractor.corpus.keys import key_of
from extractor.corpus.table import KEY_COLUMN, TEXT_COLUMN, Table
from extractor.errors import InputError, Mention, counted
from extractor.readers.cells import is_empty, is_missing, key_values
from extractor.readers.columns import (
    ID,
    KEYS_IF_DISTINCT,
    NAMES_IN_TEXTS,
    REFERENCE,
    SOURCE,
    TEXT,
    find_columns,
    find_text_columns,
    has_sockeyes_columns,
    matching,
    named_column,
    no_column,
    required_column,
)
from extractor.readers.detect import DESCRIPTIONS, read_table, text_format_of
from extractor.readers.formats.lines import parse_kaldi, parse_lines, parse_scored, parse_trn, parse_tsv
from extractor.readers.formats.parquet import is_parquet, read_parquet
from extractor.readers.input_file import InputFile, suffix_of
from extractor.text.reading import JSONL, KALDI, LINES, M2, PARQUET, SCORED, SGML, TABLE, TRN, TSV, XML, Reading

LINE_PARSERS = {
    LINES: parse_lines,
    KALDI: parse_kaldi,
    TRN: parse_trn,
    TSV: parse_tsv,
    SCORED: parse_scored,
}
PLAIN_FORMATS = (LINES, M2)  # those of Moses' commands


def read_sentences(path: str, role: str, reading: Reading, known_keys: Collection[str] = ()) -> Table:
    """Reads a file for a role: REFERENCE, SOURCE, or TEXT for an output. `known_keys` help to tell its format."""
    table = sentences_of(read_rows(path, role, reading, known_keys), role, reading)
    if not reading.is_plain:
        reading.log.say(description_of(table))
    return table


def read_rows(path: str, role: str, reading: Reading, known_keys: Collection[str], stride: int = 1) -> Table:
    """Reads a file's rows as they are. `stride` is the number of rows for each sentence."""
    of_references, of_others = reading.formats
    format = of_references if role == REFERENCE else of_others
    is_named_parquet = format == PARQUET or (not format and suffix_of(path) == ".parquet")
    if not reading.is_plain and (is_named_parquet or (not format and is_parquet(path))):
        return whole_table(read_parquet(path), path)
    with closing(InputFile(path, reading.encoding, allows_cr=not reading.is_plain)) as file:
        format = format or text_format_of(file, reading.columns, reading.is_plain, known_keys, stride)
        if reading.is_plain and format not in PLAIN_FORMATS:
            cause = f"this is {DESCRIPTIONS.get(format, format)}, where plain lines belong"
            error = InputError(cause, path).advising("`multimert score` and `tune` read it")
            raise error.advising(Mention("text_format", LINES), " insists")
        if format in (JSONL, TABLE):
            return whole_table(read_table(file, format, reading.columns), path)
        lines = file.lines()
    if format in LINE_PARSERS:
        return LINE_PARSERS[format](path, lines)
    if format == M2:
        from extractor.readers.formats.m2 import parse_m2

        return parse_m2(path, lines, keeps_stray_edits=reading.is_plain)
    from extractor.readers.formats.markup import parse_sgml, parse_xml

    return {XML: parse_xml, SGML: parse_sgml}[format](path, lines, role)


def sentences_of(table: Table, role: str, reading: Reading) -> Table:
    """Returns the table with its texts in TEXT_COLUMN, and any keys in KEY_COLUMN, both as lists.

    A text is a string. Only a reference's may instead be a list of strings, for several references.
    """
    columns = dict(table.columns)
    taken = dict(table.taken)
    if TEXT_COLUMN not in columns:
        lacking = {role for role in reading.optional_roles if not named_column(table, reading.columns[role])}
        named = {role: name for role, name in reading.columns.items() if role not in lacking}
        names = _text_names(table, role, named)
        texts = [table.values(name) for name in names]
        if len(names) == 1:
            columns[TEXT_COLUMN] = texts[0]
        else:
            columns[TEXT_COLUMN] = list(map(list, zip(*texts, strict=True)))
        taken[role] = ", ".join(names)
        keyed = with_keys(table, named)
        columns = {**keyed.columns, **columns}
        taken = {**taken, **keyed.taken}
    table = replace(table, columns=columns, taken=taken)
    columns[TEXT_COLUMN] = _checked_texts(table, role)
    if KEY_COLUMN in columns:
        keys, _, places = key_values(table, KEY_COLUMN, taken.get(ID, "of the sentence"))
        if len(keys) != len(table):  # some keys repeat
            keys = [keys[place] for place in places.tolist()]
        columns[KEY_COLUMN] = keys
    return table


def with_keys(table: Table, named: Mapping[str, str]) -> Table:
    """Returns the table with KEY_COLUMN, if one of its columns holds the sentences' keys."""
    name = None if KEY_COLUMN in table.columns else _key_name(table, named)
    if not name:
        return table
    return replace(table, columns={**table.columns, KEY_COLUMN: _with_offsets(table, name)}, taken={ID: name})


def description_of(table: Table) -> str:
    """Returns the log's line about an input."""
    description = f"Read {table.path} as {table.format}: {counted(len(table), 'sentence')}"
    roles = [f"the {role} from {name}" for role, name in table.taken.items()]
    if roles:
        description += f", with {' and '.join(roles)}"
    if table.left_out:
        description += f"; left out {counted(len(table.left_out), 'segment')} without a reference"
    return description


def other_texts(table: Table) -> list[str]:
    """Returns the names of the columns that hold other sentences than the table's text, and are not its source."""
    texts = table.sample(TEXT_COLUMN)
    names = [name for name in table.free_names() if name not in table.taken.values()]

    def differs(name: str) -> bool:
        cells = zip(table.sample(name), texts, strict=True)
        return any(isinstance(cell, str) and " " in cell and cell != text for cell, text in cells)

    sources = matching(names, NAMES_IN_TEXTS[SOURCE][0])
    return [name for name in names if name not in sources and differs(name)]


def whole_table(batches: Iterator[Table], path: str) -> Table:
    """Joins a file's batches into one table, and refuses a file without rows."""
    tables = list(batches)
    if not tables:
        raise InputError("the table has no rows", path)
    return Table.concatenated(tables)


def _text_names(table: Table, role: str, named: Mapping[str, str]) -> list[str]:
    """Returns a role's columns: by the user's name for the role, by our names, or by the user's name for `text`."""
    if role in named:
        return [required_column(table, role, named[role])]
    if names := find_text_columns(table, role, NAMES_IN_TEXTS[role]):
        return names
    if name := named_column(table, named.get(TEXT)):
        return [name]
    raise no_column(table, role, None)


def _key_name(table: Table, named: Mapping[str, str]) -> str | None:
    if name := named_column(table, named.get(ID)):
        return name
    if has_sockeyes_columns(table) and ID not in table.columns:
        return None
    names = find_columns(table, ID, NAMES_IN_TEXTS[ID], lambda name: not is_empty(table, name))
    names = names or find_columns(table, ID, KEYS_IF_DISTINCT, partial(_tells_rows_apart, table))
    if not names and ID in named:
        raise no_column(table, ID, named[ID])
    return names[0] if names else None


def _tells_rows_apart(table: Table, name: str) -> bool:
    keys = _with_offsets(table, name)
    return not any(map(is_missing, keys)) and _are_distinct(keys)


def _are_distinct(keys: list[Any]) -> bool:
    return len(set(map(str, keys))) == len(keys)


def _with_offsets(table: Table, name: str) -> list[Any]:
    """Returns the column's values. Where they repeat, as for NeMo's segments of one recording, each gets its offset."""
    keys = table.values(name)
    if "offset" not in table.columns or _are_distinct(keys):
        return keys
    return [f"{key}@{key_of(offset)}" for key, offset in zip(keys, table.values("offset"), strict=True)]


def _checked_texts(table: Table, role: str) -> list[Any]:
    texts = table.values(TEXT_COLUMN)
    if all(issubclass(kind, str) for kind in set(map(type, texts))):
        return texts
    checked: list[Any] = []
    for row, text in enumerate(texts):
        is_several = not isinstance(text, str | bytes | Mapping) and hasattr(text, "__iter__")
        items = [text]
        if is_several:
            items = ["" if item is None else item for item in text]
        if not items or not all(isinstance(item, str) for item in items):
            raise table.refusal(row, f"the {role} is missing, or is no string")
        if len(items) > 1 and role != REFERENCE:
            raise table.refusal(row, f"the sentence has {len(items)} texts, and only references may have several")
        checked.append(items if role == REFERENCE else items[0])
    return checked

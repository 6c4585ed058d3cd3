"""Reads references, sources and outputs as tables with one row for each sentence, whose text and key are settled."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any

from extractor.corpus.join import goes_by_key
from extractor.corpus.keys import Keys, key_of
from extractor.corpus.table import INDEX_COLUMN, KEY_COLUMN, TEXT_COLUMN, Table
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
    index_of_names,
    known_names,
    matching,
    named_column,
    no_column,
    required_column,
)
from extractor.readers.detect import text_format_of
from extractor.readers.formats.lines import parse_kaldi, parse_lines, parse_scored, parse_trn, parse_tsv
from extractor.readers.input_file import InputFile
from extractor.readers.tables import TABLE_FORMATS, read_table
from extractor.text.reading import (
    DESCRIPTIONS,
    KALDI,
    LINES,
    M2,
    SCORED,
    SGML,
    TRN,
    TSV,
    XML,
    Reading,
)

LINE_PARSERS = {
    LINES: parse_lines,
    KALDI: parse_kaldi,
    TRN: parse_trn,
    TSV: parse_tsv,
    SCORED: parse_scored,
}
MOSES_FORMATS = (LINES, M2)


def read_sentences(path: str, role: str, reading: Reading, keys: Keys | None = None) -> Table:
    """Reads a file for a role: REFERENCE, SOURCE, or TEXT for an output. `keys` are those that it will be joined to."""
    table = sentences_of(read_rows(path, role, reading, keys), role, reading)
    if not reading.is_moses_command:
        reading.log.say(_description_of(table, role, keys))
    return table


def read_rows(path: str, role: str, reading: Reading, keys: Keys | None, stride: int = 1) -> Table:
    """Reads a file's rows as they are. `keys` help to tell its format. `stride` is the number of rows a sentence."""
    of_references, of_others = reading.formats
    format = of_references if role == REFERENCE else of_others
    is_known = known_names(reading.columns.values())
    with closing(InputFile(path, reading.encoding, allows_cr=not reading.is_moses_command)) as file:
        if file.parquet_parts or not format:
            format = text_format_of(
                file,
                is_known,
                is_moses_command=reading.is_moses_command,
                known_keys=keys.names if keys else (),
                stride=stride,
            )
        if reading.is_moses_command and format not in MOSES_FORMATS:
            cause = f"this is {DESCRIPTIONS.get(format, format)}, where plain lines belong"
            error = InputError(cause, path).advising("`multimert score` and `tune` read it")
            raise error.advising(Mention("text_format", LINES), " insists")
        if format in TABLE_FORMATS:
            return read_table(file, format, is_known)
        lines = file.lines()
    if format in LINE_PARSERS:
        return LINE_PARSERS[format](path, lines)
    if format == M2:
        from extractor.readers.formats.m2 import parse_m2

        return parse_m2(path, lines, keeps_stray_edits=reading.is_moses_command)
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
    return replace(table.with_column(KEY_COLUMN, _with_offsets(table, name)), taken={ID: name})


def roles_of(table: Table) -> list[str]:
    """Returns the log's words for the column that each role was taken from."""
    return [f"the {role} from {'the index' if name == INDEX_COLUMN else name}" for role, name in table.taken.items()]


def _description_of(table: Table, role: str, keys: Keys | None) -> str:
    """Returns the log's line about an input. It names the id only if that is used."""
    remarks = []
    if keys and KEY_COLUMN in table.columns and not goes_by_key(table, keys):
        remarks.append(f"its rows count in their order, since {keys.path} has no keys")
        table = replace(table, taken={other: name for other, name in table.taken.items() if other != ID})
    if table.left_out:
        remarks.append(f"left out {counted(len(table.left_out), 'segment')} without a reference")
    if role == REFERENCE:
        remarks += blank_remarks(table.columns[TEXT_COLUMN])
    description = f"Read {table.path} as {table.format}: {counted(len(table), 'sentence')}"
    if table.taken:
        description += f", with {' and '.join(roles_of(table))}"
    return "; ".join([description, *remarks])


def blank_remarks(references: Sequence[str | Sequence[str]]) -> list[str]:
    """Returns the log's words about the sentences whose references are blank, if there are any."""
    count = sum(not (texts if isinstance(texts, str) else "".join(texts)).strip() for texts in references)
    return [f"{counted(count, 'reference is', 'references are')} blank"] if count else []


def other_texts(table: Table) -> list[str]:
    """Returns the names of the columns that hold other sentences than the table's text, and are not its source."""
    texts = table.sample(TEXT_COLUMN)
    names = [name for name in table.free_names() if name not in table.taken.values()]

    def differs(name: str) -> bool:  # a space tells a sentence from a label or a path
        cells = zip(table.sample(name), texts, strict=True)
        return any(isinstance(cell, str) and " " in cell and cell != text for cell, text in cells)

    sources = matching(names, NAMES_IN_TEXTS[SOURCE][0])
    return [name for name in names if name not in sources and differs(name)]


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
    names = names or [name for name in index_of_names(table) if _tells_rows_apart(table, name)]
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

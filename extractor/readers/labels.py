"""Reads each sentence's group, such as its domain, or its document."""

import re
from contextlib import closing
from dataclasses import replace

from extractor.corpus.keys import Keys, key_of
from extractor.corpus.table import KEY_COLUMN, TEXT_COLUMN, Table
from extractor.errors import InputError, counted
from extractor.io.inputs import read_text_lines
from extractor.readers.cells import is_missing
from extractor.readers.columns import DOCUMENT, GROUP, TEXT, matching, named_column, no_column
from extractor.readers.detect import FORMAT_OF_SUFFIX, header_of, read_table
from extractor.readers.formats.lines import parse_kaldi
from extractor.readers.formats.parquet import read_parquet
from extractor.readers.input_file import InputFile, suffix_of
from extractor.readers.join import joined
from extractor.readers.sentences import sentences_of, whole_table, with_keys
from extractor.text.reading import JSONL, LINES, PARQUET, TABLE, Reading

USUAL_NAMES = {GROUP: ("group", "domain", "genre"), DOCUMENT: ("document", "document_id", "doc", "doc_id", "docid")}


def read_labels(path: str, role: str, keys: Keys, reading: Reading, sentence_count: int) -> list[str]:
    """Returns the GROUP or DOCUMENT of each sentence.

    A line's first field is its group and its last field its document, as in WMT's `.docs`. Lines may also start with
    the sentences' keys, as in Kaldi's `utt2spk`. A table has a column for each.
    """
    table = _of_table(path, role, reading) or _of_lines(path, role, keys, reading)
    table = joined(table, keys, reading._replace(is_plain=True))
    if len(table) != sentence_count:
        raise InputError(f"has {counted(len(table), 'line')}, but there are {sentence_count} sentences", path)
    labels = table.values(TEXT_COLUMN)
    if "" in labels:
        raise table.refusal(labels.index(""), f"the {role} is missing")
    return labels


def _of_table(path: str, role: str, reading: Reading) -> Table | None:
    names = [reading.columns[role]] if role in reading.columns else USUAL_NAMES[role]
    known = {**reading.columns, **{name: name for name in names}}
    format = FORMAT_OF_SUFFIX.get(suffix_of(path))
    if format not in (TABLE, JSONL, PARQUET):
        return None
    if format == PARQUET:
        table = whole_table(read_parquet(path), path)
    else:
        with closing(InputFile(path, reading.encoding)) as file:
            if suffix_of(path) == ".tsv" and not header_of(file, known):
                return None
            table = whole_table(read_table(file, format, known), path)
    name = next(filter(None, (named_column(table, name) for name in names)), None)
    if not name:
        raise no_column(table, role, reading.columns.get(role))
    labels = ["" if is_missing(cell) else key_of(cell) for cell in table.values(name)]
    others = {other: column for other, column in table.columns.items() if not _is_label(other)}
    table = with_keys(replace(table, columns=others), reading.columns)
    return sentences_of(replace(table, columns={**table.columns, TEXT_COLUMN: labels}), TEXT, reading)


def _is_label(name: str) -> bool:
    """Returns whether the column is one of groups or documents. Those are no keys, even if they are all distinct."""
    return bool(matching([name], "|".join(USUAL_NAMES[GROUP] + USUAL_NAMES[DOCUMENT])))


def _of_lines(path: str, role: str, keys: Keys, reading: Reading) -> Table:
    lines = read_text_lines(path, reading.encoding)
    while lines and not lines[-1].strip():
        lines.pop()
    table = parse_kaldi(path, lines)
    if not all(key in keys for key in table.values(KEY_COLUMN)):
        table = Table.of(path, LINES, {TEXT_COLUMN: lines})
    texts = table.values(TEXT_COLUMN)
    has_tabs = any("\t" in text for text in texts)
    separator = "\t" if has_tabs else r"\s+"
    place = 0 if role == GROUP else -1
    labels = []
    for text in texts:
        fields = re.split(separator, text.strip())
        labels.append(fields[place].strip())
    return replace(table, columns={**table.columns, TEXT_COLUMN: labels})

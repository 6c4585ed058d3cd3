"""Reads each sentence's group, such as its domain, or its document."""

import os
import re
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from itertools import chain

from extractor.corpus.join import joined
from extractor.corpus.keys import Keys, key_of
from extractor.corpus.table import IN_MEMORY_FORMATS, KEY_COLUMN, TEXT_COLUMN, Table
from extractor.errors import InputError, counted
from extractor.io.inputs import is_stream
from extractor.readers.cells import is_missing
from extractor.readers.columns import GROUP, NAMES_OF_LABELS, TEXT, known_names, matching, named_column, no_column
from extractor.readers.detect import format_of
from extractor.readers.formats.lines import parse_kaldi
from extractor.readers.input_file import InputFile
from extractor.readers.sentences import sentences_of, with_keys
from extractor.readers.tables import TABLE_FORMATS, read_table
from extractor.text.reading import LINES, Reading


def read_labels(
    name: str, role: str, keys: Keys, reading: Reading, sentence_count: int, inputs: Sequence[str] = ()
) -> list[str]:
    """Returns the GROUP or DOCUMENT of each sentence, from the file of this name or else from a column of the inputs.

    A line's first field is its group and its last field its document, as in WMT's `.docs`. Lines may also start with
    the sentences' keys, as in Kaldi's `utt2spk`. A table has a column for each.
    """
    if os.path.exists(name) or not inputs:
        table = _of_file(name, role, keys, reading)
    else:
        table = _of_column(name, inputs, reading)
    return labels_of_table(table, role, keys, reading, sentence_count)


def labels_of_table(table: Table, role: str, keys: Keys, reading: Reading, sentence_count: int) -> list[str]:
    """Returns the labels that a table has in the place of its texts, in the order of the sentences."""
    as_text = ["" if is_missing(cell) else key_of(cell) for cell in table.values(TEXT_COLUMN)]
    table = sentences_of(table.with_column(TEXT_COLUMN, as_text), TEXT, reading)
    table = joined(table, keys, reading._replace(is_moses_command=True))
    if len(table) != sentence_count:
        unit = "item" if table.format in IN_MEMORY_FORMATS else "line"
        raise InputError(f"has {counted(len(table), unit)}, but there are {sentence_count} sentences", table.path)
    labels = table.values(TEXT_COLUMN)
    if "" in labels:
        raise table.refusal(labels.index(""), f"the {role} is missing")
    return labels


def _of_file(path: str, role: str, keys: Keys, reading: Reading) -> Table:
    names = [reading.columns[role]] if role in reading.columns else NAMES_OF_LABELS[role]
    is_known = known_names([*reading.columns.values(), *names])
    with closing(InputFile(path, reading.encoding)) as file:
        format = format_of(file, is_known)
        if format not in TABLE_FORMATS:
            return _of_lines(path, file.lines(), role, keys)
        table = read_table(file, format, is_known)
    for name in names:
        if column := named_column(table, name):
            return _labelled(table, column, reading)
    raise no_column(table, role, reading.columns.get(role))


def _of_column(name: str, paths: Sequence[str], reading: Reading) -> Table:
    """Reads the first of these files that has the column. A pipe cannot be read again."""
    is_known = known_names(reading.columns.values())
    for path in paths:
        if is_stream(path) and not os.path.isdir(path):
            continue
        with closing(InputFile(path, reading.encoding)) as file:
            format = format_of(file, is_known)
            if format in TABLE_FORMATS:
                table = read_table(file, format, is_known)
                if column := named_column(table, name):
                    return _labelled(table, column, reading)
    raise InputError(f"there is no such file, and no such column in the files {', '.join(paths)}", name)


def _labelled(table: Table, column: str, reading: Reading) -> Table:
    """Returns the table with its keys, and with this column as its text. Labels are no keys, even if all differ."""
    labels = matching(table.columns, "|".join(chain(*NAMES_OF_LABELS.values())))
    others = {name: cells for name, cells in table.columns.items() if name not in labels}
    return with_keys(replace(table, columns=others), reading.columns).with_column(TEXT_COLUMN, table.columns[column])


def _of_lines(path: str, lines: list[str], role: str, keys: Keys) -> Table:
    while lines and not lines[-1].strip():
        lines.pop()
    table = parse_kaldi(path, lines)
    if not all(key in keys for key in table.values(KEY_COLUMN)):
        table = Table.of(path, LINES, {TEXT_COLUMN: lines})
    texts = table.values(TEXT_COLUMN)
    has_tabs = any("\t" in text for text in texts)
    separator = "\t" if has_tabs else r"\s+"  # between tabs, a label may have spaces
    place = 0 if role == GROUP else -1
    labels = []
    for text in texts:
        fields = re.split(separator, text.strip())
        labels.append(fields[place].strip())
    return table.with_column(TEXT_COLUMN, labels)

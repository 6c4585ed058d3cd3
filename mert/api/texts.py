"""Translations, references and sources as Python holds them: in a list, by key, or in a table."""

import os
from collections.abc import Iterable, Mapping
from copy import copy
from typing import Any, TypeAlias

from extractor.corpus.join import fitted, joined, keys_of_table, references_of_tables
from extractor.corpus.keys import Keys
from extractor.corpus.references import GIVEN_SOURCES, References
from extractor.corpus.table import KEY_COLUMN, TEXT_COLUMN, Table
from extractor.errors import InputError
from extractor.io.inputs import UTF8
from extractor.objective.words import Settings
from extractor.readers import texts
from extractor.readers.columns import REFERENCE, SOURCE, TEXT, checked_columns
from extractor.readers.formats.memory import table_by_sentence, table_of_sentences
from extractor.readers.labels import labels_of_table
from extractor.readers.sentences import read_sentences, sentences_of
from extractor.text.reading import Reading

Path: TypeAlias = str | os.PathLike[str]
Texts: TypeAlias = Iterable[str] | Mapping[Any, str]
ReferenceTexts: TypeAlias = Iterable[str | Iterable[str]] | Mapping[Any, str | Iterable[str]] | References
IN_MEMORY = Reading(is_moses_command=False)


def read_references(
    *paths: Path, text_format: str = "", encoding: str = UTF8, columns: Mapping[str, str] | None = None
) -> References:
    """Reads references in any format that the commands read.

    Args:
        paths: One file or several, which are joined by key or by line.
        text_format: Such as "kaldi" or "tsv". By default the file's name or content tells.
        encoding: The files' encoding.
        columns: A table's names for "id" and "reference", where they are not among the usual ones.

    Returns:
        What any function takes as `references`.

    Example:
        >>> import mert, pathlib
        >>> _ = pathlib.Path("test.ref").write_text("we leave at noon")
        >>> mert.score(["we live at noon"], read_references("test.ref"), "WER")
        0.75
    """
    if not paths:
        raise TypeError("read_references needs a path")
    return texts.read_references([os.fspath(path) for path in paths], reading_of(encoding, text_format, columns))


def read_output(
    path: Path, *, text_format: str = "", encoding: str = UTF8, columns: Mapping[str, str] | None = None
) -> list[str] | dict[str, str]:
    """Reads a system's output, or sources, in any format that the commands read.

    Args:
        path: The file.
        text_format: Such as "kaldi" or "lines". By default the file's name or content tells.
        encoding: The file's encoding.
        columns: A table's names for "id" and "text", where they are not among the usual ones.

    Returns:
        Its sentences: by key if it has keys, and else in a list.

    Example:
        >>> from pathlib import Path
        >>> _ = Path("test.trn").write_text("we leave at noon (u1)")
        >>> read_output("test.trn")
        {'u1': 'we leave at noon'}
    """
    reading = reading_of(encoding, text_format, columns)
    table = read_sentences(os.fspath(path), TEXT, reading)
    sentences: list[str] = joined(table, keys_of_table(table, reading), reading).columns[TEXT_COLUMN]
    if KEY_COLUMN not in table.columns:
        return sentences
    return dict(zip(table.columns[KEY_COLUMN], sentences, strict=True))


def reading_of(encoding: str = UTF8, text_format: str = "", columns: Mapping[str, str] | None = None) -> Reading:
    """Returns the Reading that these arguments of a function stand for."""
    settings = Settings.implied(encoding=encoding)
    if text_format:
        settings += Settings.implied(text_format=text_format)
    return settings.reading()._replace(columns=checked_columns((columns or {}).items()))


def sentence_table(items: Any, name: str, role: str, reading: Reading = IN_MEMORY) -> Table:
    """Returns the table of an argument that has an item for each sentence. `name` is the argument's."""
    if isinstance(items, str | os.PathLike):
        reader = "read_references" if role == REFERENCE else "read_output"
        raise InputError(f"{name} needs an item for each sentence; for a file, pass mert.{reader}(path)")
    table = table_of_sentences(items, name)
    if not len(table):
        raise InputError(f"{name} is empty")
    return sentences_of(table, role, reading)


def references_of(references: ReferenceTexts, sources: Texts | None, reading: Reading = IN_MEMORY) -> References:
    """Returns the references, which also hold the sources if any are given."""
    if not isinstance(references, References):
        references = references_of_tables([sentence_table(references, "references", REFERENCE, reading)], IN_MEMORY)
    if sources is not None:
        table = joined(sentence_table(sources, "sources", SOURCE), references.keys, references.reading)
        references = copy(references)
        references.given_texts = {GIVEN_SOURCES: fitted(table, references).columns[TEXT_COLUMN]}
    return references


def labels_of(labels: Iterable[Any] | Mapping[Any, Any], name: str, keys: Keys, sentence_count: int) -> list[str]:
    """Returns each sentence's group or document, in the order of the keys. `name` is the argument's."""
    return labels_of_table(table_by_sentence(labels, name), "label", keys, IN_MEMORY, sentence_count)

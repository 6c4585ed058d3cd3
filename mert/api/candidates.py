"""Candidates as Python holds them: in lists or dictionaries beside arrays, as records, in a data frame, or in files."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from extractor.arrays import Doubles
from extractor.corpus.candidates import Candidates
from extractor.corpus.join import joined
from extractor.corpus.keys import Keys, key_of
from extractor.corpus.table import KEY_COLUMN, SEQUENCE, SERIES, TEXT_COLUMN, Column, Table, columns_of_records, take
from extractor.errors import InputError, counted
from extractor.io.inputs import UTF8
from extractor.io.values import LARGEST_FLOAT32, parse_choice
from extractor.parallel.threads import Workers
from extractor.readers.columns import ID, REFERENCE, SOURCE, TEXT
from extractor.readers.formats.memory import is_frame, materialised, table_by_sentence, table_of_rows
from extractor.readers.list_options import ListOptions
from extractor.readers.list_tables import candidates_of
from extractor.readers.lists import read_lists
from extractor.readers.nesting import POSITION_COLUMN
from extractor.text.reading import LIST_FORMATS, Reading
from mert.api.texts import Path, reading_of

NAME = "hypotheses"
GIVEN_SCORES = "scores"
Hypotheses: TypeAlias = Any  # see `given_lists`; a data frame has no one type
Arrays: TypeAlias = Sequence[Any] | Mapping[Any, Any] | np.ndarray  # for each sentence, an item for each candidate


@dataclass(frozen=True)
class CandidateList:
    """Stands for the files of `read_list`. They are read when they are used, and only for the wanted features."""

    _paths: Sequence[str]
    _options: ListOptions

    def records(self) -> list[dict[str, Any]]:
        """Returns a dictionary for each candidate, with its `id`, `text`, any `reference`, and its dense features."""
        roles = [REFERENCE, SOURCE] if SOURCE in self._options.columns else [REFERENCE]
        records = []
        with Workers(threads=None) as workers:
            for batch in read_lists(self._paths, replace(self._options, sentence_roles=roles), workers):
                texts = batch.given_texts(np.arange(len(batch)))
                for place, text, row in zip(batch.sentence_ids.tolist(), texts, batch.features.tolist(), strict=True):
                    key = batch.keys[place]
                    record: dict[str, Any] = {ID: key, TEXT: text}
                    record |= {role: list(by_key[key]) for role, by_key in batch.sentence_texts.items()}
                    records.append(record | dict(zip(batch.feature_names, row, strict=True)))
        return records


def read_list(
    *paths: Path,
    format: str = "",
    columns: Mapping[str, str] | None = None,
    add: Mapping[str, Path] | None = None,
    manifest: Path | None = None,
    samples: int = 0,
    text_format: str = "",
    encoding: str = UTF8,
) -> CandidateList:
    """Opens n-best lists in any format that `multimert tune` reads.

    Args:
        paths: Files, or ESPnet's folders. Several are pooled by sentence.
        format: Such as "kaldi" or "cdec". By default the file's name or content tells.
        columns: The lists' names for "id", "text", "reference" and "source", where they are not among the usual ones.
        add: For each further feature, a file with its number for each hypothesis.
        manifest: NeMo's manifest, which gives the ids of beams that have none.
        samples: If the lists are outputs with several lines for each sentence, that number.
        text_format: The format of such outputs, such as "lines" or "tsv".
        encoding: The lists' encoding.

    Returns:
        What any function takes as `hypotheses`. Its `records()` fill a data frame.

    Example:
        >>> import mert, pathlib
        >>> _ = pathlib.Path("test.nbest").write_text("0 ||| we leave ||| lm= -2 ||| -2")
        >>> mert.rerank(read_list("test.nbest"), {"lm": 1})
        ['we leave']
    """
    if not paths:
        raise TypeError("read_list needs a path")
    if samples < 0:
        raise InputError("samples must be 1 or more")
    options = ListOptions(
        reading_of(encoding, text_format, columns),
        format and parse_choice(format, *LIST_FORMATS),
        added={name: os.fspath(path) for name, path in (add or {}).items()},
        manifest=os.fspath(manifest) if manifest else None,
        samples=samples,
        needs_features=not add,
    )
    return CandidateList([os.fspath(path) for path in paths], options)


@dataclass(frozen=True)
class GivenLists:
    """Holds the argument `hypotheses`, as files or as a table with a row for each candidate.

    Attributes:
        is_table: Whether the caller gave rows with named columns, and not each sentence's candidates.
        is_dictionary: Whether those were in a dictionary, whose keys then are keys even if they are whole numbers.
        has_named_features: Whether the features have names. Those without are not checked for leaks.
    """

    source: CandidateList | Table
    is_table: bool = True
    is_dictionary: bool = False
    has_named_features: bool = True

    def options(self, wanted: ListOptions) -> ListOptions:
        """Returns the options for reading the lists: what is wanted of them, and what `read_list` was told."""
        if isinstance(self.source, Table):
            return wanted
        told = self.source._options
        return replace(
            told,
            reading=told.reading._replace(columns={**wanted.columns, **told.columns}),
            needs_features=wanted.needs_features and told.needs_features,
            choice=wanted.choice,
            fields=wanted.fields,
            omittable=wanted.omittable,
        )

    def has_several_files(self) -> bool:
        """Returns whether the candidates are pooled from more than one list."""
        return isinstance(self.source, CandidateList) and len(self.source._paths) > 1

    def column_numbers(self) -> list[str]:
        """Returns the names of the features that came in arrays."""
        assert isinstance(self.source, Table)
        return [name for name in self.source.columns if name.isdecimal()]

    def read(self, options: ListOptions, workers: Workers) -> Iterable[Candidates]:
        """Returns the batches, which have their own keys."""
        if isinstance(self.source, Table):
            return candidates_of(self.source.batches(), NAME, options)
        return read_lists(self.source._paths, options, workers)


def given_lists(hypotheses: Hypotheses, features: Any = None, scores: Any = None) -> GivenLists:
    """Converts a CandidateList, a table, or each sentence's candidates in a list or dictionary.

    A sentence's candidates are records, or strings. Their `features` are an array, or a dictionary for each.
    Beside a table, `features` and `scores` are not looked at.
    """
    if isinstance(hypotheses, str | os.PathLike):
        raise TypeError("hypotheses must hold the candidates; for a file, pass mert.read_list(path)")
    if isinstance(hypotheses, CandidateList):
        return GivenLists(hypotheses)
    hypotheses = materialised(hypotheses)
    table = table_of_rows(hypotheses, NAME)
    if table is not None:
        return GivenLists(table)

    return _lists_by_sentence(table_by_sentence(hypotheses, NAME), features, scores)


def _lists_by_sentence(sentences: Table, features: Any, scores: Any) -> GivenLists:
    """Turns a table with a row for each sentence into one with a row for each candidate."""
    is_dictionary = KEY_COLUMN in sentences.columns
    ids = sentences.columns[KEY_COLUMN] if is_dictionary else list(range(len(sentences)))
    if not ids:
        raise InputError("hypotheses is empty")
    if is_dictionary and len(set(map(key_of, ids))) < len(ids):
        raise InputError("hypotheses has two keys that read alike, such as 7 and '7'")
    pairs = zip(ids, sentences.values(TEXT_COLUMN), strict=True)
    lists = [_candidates(items, f"{NAME}[{id!r}]") for id, items in pairs]
    sizes = list(map(len, lists))
    rows = np.repeat(np.arange(len(lists)), sizes)
    columns: dict[str, Column] = {KEY_COLUMN: take(ids, rows)} if is_dictionary else {POSITION_COLUMN: rows}
    candidates = list(chain.from_iterable(lists))
    if isinstance(candidates[0], str):
        columns[TEXT_COLUMN] = candidates
    else:
        columns |= columns_of_records(candidates)

    has_named_features = True
    if features is not None:
        arrays = in_sentence_order(features, "features", ids, is_dictionary)
        has_named_features = table_of_rows(arrays[0], "features") is not None
        if has_named_features:
            columns |= _named_columns(arrays, ids, sizes)
        else:
            columns |= _numbered_columns(arrays, ids, sizes)
    if scores is not None:
        arrays = in_sentence_order(scores, GIVEN_SCORES, ids, is_dictionary)
        columns[GIVEN_SCORES] = _stacked(arrays, GIVEN_SCORES, ids, sizes, dimensions=1)
    table = Table.of(NAME, SEQUENCE, columns)
    return GivenLists(table, is_table=False, is_dictionary=is_dictionary, has_named_features=has_named_features)


def finite(values: ArrayLike, name: str, dimensions: int) -> Doubles:
    """Returns the argument as an array of so many dimensions, whose values a 32-bit float can hold."""
    try:
        array = np.asarray(values, np.float64)
    except ValueError:
        raise InputError(f"{name} is not an array of numbers") from None
    if array.ndim != dimensions or not array.size:
        needs = f"{counted(dimensions, 'dimension')} and a value"
        raise InputError(f"{name} has the shape {array.shape}, but needs {needs}")
    if not (np.abs(array) <= LARGEST_FLOAT32).all():
        raise InputError(f"{name} holds a value that is not a finite 32-bit float")
    return array


def _candidates(items: Any, name: str) -> list[Any]:
    """Returns one sentence's candidates: all strings, or all records."""
    if not isinstance(items, Iterable) or isinstance(items, str | Mapping) or is_frame(items):
        raise TypeError(f"{name} must be a list of strings")
    candidates = list(items)
    if not candidates:
        raise InputError(f"{name} is empty")
    kinds = set(map(type, candidates))
    are_texts = all(issubclass(kind, str) for kind in kinds)
    are_records = all(issubclass(kind, Mapping) for kind in kinds)
    if not (are_texts or are_records):
        raise TypeError(f"{name} must be a list of strings")
    return candidates


def in_sentence_order(arrays: Arrays, name: str, ids: Sequence[Any], is_dictionary: bool) -> list[Any]:
    """Returns an item for each sentence, in the order of the hypotheses."""
    table = table_by_sentence(arrays, name)
    if table.format == SERIES and not is_dictionary:
        raise InputError(f"{name} has labels, and the hypotheses have none; pass .tolist() to go by position")
    if is_dictionary and KEY_COLUMN not in table.columns:
        raise InputError(f"the hypotheses go by key, so {name} must be a dictionary too")
    if KEY_COLUMN in table.columns:
        keys = list(map(key_of, table.columns[KEY_COLUMN]))
        table = table.with_column(KEY_COLUMN, keys)
        table = joined(table, Keys(NAME, list(map(key_of, ids))), Reading())
    if len(table) != len(ids):
        raise InputError(f"{name} has {counted(len(table), 'sentence')}, but hypotheses has {len(ids)}")
    return table.values(TEXT_COLUMN)


def _named_columns(arrays: Sequence[Any], ids: Sequence[Any], sizes: Sequence[int]) -> Mapping[str, Column]:
    """Returns the columns of features that each sentence has as a data frame, or as a dictionary for each candidate."""
    tables = []
    for id, rows, size in zip(ids, arrays, sizes, strict=True):
        table = table_of_rows(rows, f"features[{id!r}]")
        if table is None or len(table) != size:
            raise InputError(f"features[{id!r}] needs named features for each of its {counted(size, 'candidate')}")
        tables.append(table)
    return Table.concatenated(tables).columns


def _numbered_columns(arrays: Sequence[ArrayLike], ids: Sequence[Any], sizes: Sequence[int]) -> Mapping[str, Column]:
    values = _stacked(arrays, "features", ids, sizes, dimensions=2)
    return {str(number): column for number, column in enumerate(values.T)}


def _stacked(
    arrays: Sequence[ArrayLike], name: str, ids: Sequence[Any], sizes: Sequence[int], dimensions: int
) -> Doubles:
    parts = [finite(array, f"{name}[{id!r}]", dimensions) for id, array in zip(ids, arrays, strict=True)]
    for id, part, size in zip(ids, parts, sizes, strict=True):
        expected = (size, *parts[0].shape[1:])
        if part.shape != expected:
            raise InputError(f"{name}[{id!r}] has the shape {part.shape}, but needs {expected}")
    return np.concatenate(parts)

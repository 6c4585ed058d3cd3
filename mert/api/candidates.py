"""Candidates as Python holds them: in lists or dictionaries beside arrays, as records, or in a data frame."""

import os
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from extractor.arrays import Doubles, Offsets
from extractor.errors import InputError, counted
from extractor.io.inputs import UTF8
from extractor.io.values import LARGEST_FLOAT32, parse_choice, parse_encoding
from extractor.parallel.threads import Workers, default_threads
from extractor.readers.candidates import Candidates
from extractor.readers.entries import ENTRIES_PER_BATCH, Entry, batches_of, encode_line
from extractor.readers.json_lists import object_entries
from extractor.readers.list_options import ID, TEXT, FeatureChoice, ListOptions, checked_columns
from extractor.readers.lists import LIST_FORMATS, read_lists
from extractor.readers.precision import Rounding
from extractor.text.keys import Key, key_of
from extractor.text.segments import Field, Segments
from mert.api.texts import Labelled, Path, keys_of, strings, without_series
from mert.reranking.lists import count_utterances

NAME = "hypotheses"
GIVEN_SCORES = "scores"
Hypotheses: TypeAlias = Any  # see `candidates_of`; a data frame has no one type
Arrays: TypeAlias = Sequence[Any] | Mapping[Any, Any] | np.ndarray  # for each sentence, an item for each candidate


@dataclass(frozen=True)
class CandidateList:
    """Lists in files, from `read_list`. They are read when they are used, and only for the features that are wanted."""

    _paths: Sequence[str]
    _options: ListOptions

    def records(self) -> list[dict[str, Any]]:
        """Returns a dictionary for each candidate, with its `id`, `text`, any `reference`, and its dense features."""
        found = []
        for batch in self._read(self._options):
            for own_id, line, row in zip(
                batch.sentence_ids.tolist(), batch.lines(), batch.features.tolist(), strict=True
            ):
                record = {ID: (key := batch.keys[own_id]), TEXT: line.decode(errors="replace")}
                record |= {role: list(texts.get(key, ())) for role, texts in batch.sentence_texts.items()}
                found.append(record | dict(zip(batch.feature_names, row, strict=True)))
        return found

    def _read(self, options: ListOptions) -> list[Candidates]:
        with Workers(default_threads()) as workers:
            return list(read_lists(self._paths, options, workers))


def read_list(
    *paths: Path,
    format: str = "",
    columns: Mapping[str, str] | None = None,
    add: Mapping[str, Path] | None = None,
    manifest: Path | None = None,
    encoding: str = UTF8,
) -> CandidateList:
    """Opens n-best lists in any format that `multimert tune` reads.

    Args:
        paths: Files, or ESPnet's folders. Several are pooled by sentence.
        format: Such as "nemo" or "cdec". By default the content tells.
        columns: The lists' names for "id", "text", "reference" and "source", where they differ.
        add: For each further feature, a file with its number for each hypothesis.
        manifest: For NeMo's beams without ids.
        encoding: Of the lists.

    Returns:
        What any function takes as `hypotheses`. Its `records()` fill a data frame.
    """
    if not paths:
        raise TypeError("read_list needs a path")
    added = {name: os.fspath(path) for name, path in (add or {}).items()}
    options = ListOptions(parse_encoding(encoding), format and parse_choice(format, *LIST_FORMATS), added=added)
    utterances = count_utterances(os.fspath(manifest)) if manifest else 0
    options = replace(options, columns=checked_columns((columns or {}).items()), utterances=utterances)
    return CandidateList([os.fspath(path) for path in paths], replace(options, needs_features=not added))


@dataclass
class Given:
    """Candidates in batches with their own keys, and the way back to the caller's ids and strings."""

    options: ListOptions
    batches: list[Candidates] = field(default_factory=list)
    ids: dict[Key, Hashable] = field(default_factory=dict)
    texts: dict[tuple[Key, bytes], str] = field(default_factory=dict)  # those that a batch's line does not give back
    is_dictionary: bool = False

    def note(self, key: Key, text: str) -> bytes:
        if (line := encode_line(text)).decode() != text:
            self.texts.setdefault((key, line), text)
        return line


def candidates_of(
    hypotheses: Hypotheses, features: Arrays | None, scores: Arrays | None, options: ListOptions
) -> Given:
    """From a CandidateList, a data frame, a list of records, or each sentence's candidates in a list or dictionary.

    A sentence's candidates are records, or strings. Their `features` are an array, or a dictionary for each.
    """
    if isinstance(hypotheses, str | os.PathLike):
        raise TypeError("hypotheses must hold the candidates; for a file, pass mert.read_list(path)")
    if isinstance(hypotheses, CandidateList):
        own = hypotheses._options
        options = replace(options, encoding=own.encoding, format=own.format, added=own.added, utterances=own.utterances)
        options = replace(
            options,
            columns={**options.columns, **own.columns},
            needs_features=options.needs_features and own.needs_features,
        )
        return Given(options, hypotheses._read(options))
    if (records := records_of(hypotheses := without_series(hypotheses, NAME))) is not None:
        return _of_records(records, Given(options))
    given = Given(options, is_dictionary=isinstance(hypotheses, Mapping))
    ids: list[Any] = list(hypotheses) if given.is_dictionary else list(range(len(hypotheses)))
    keys: Sequence[Key] = keys_of(hypotheses, NAME) if given.is_dictionary else ids
    lists = list(hypotheses.values() if given.is_dictionary else hypotheses)
    if not lists:
        raise InputError("hypotheses is empty")
    given.ids = dict(zip(keys, ids, strict=True))
    rows, given_scores = (
        None if own is None else _beside(own, ids, given, name)
        for own, name in [(features, "features"), (scores, GIVEN_SCORES)]
    )
    if rows is not None and _is_frame(rows[0]):
        rows = [list(_rows_of(frame)) for frame in rows]
    if rows is None or _are_records(rows[0]):
        return _of_sentences(keys, lists, rows, given_scores, given)
    lines = [
        [given.note(key, text) for text in strings(own, f"{NAME}[{id!r}]")]
        for key, id, own in zip(keys, ids, lists, strict=True)
    ]
    offsets = np.cumsum([0, *map(len, lines)])
    values = _stacked(rows, ids, offsets, "features", 2)
    fields = (
        {} if given_scores is None else {Field(GIVEN_SCORES): _stacked(given_scores, ids, offsets, GIVEN_SCORES, 1)}
    )
    given.batches = list(_array_batches(keys, lines, values, fields))
    given.options = replace(options, choice=FeatureChoice(()))  # columns without names are the caller's own choice
    return given


def records_of(hypotheses: Hypotheses) -> Iterable[Mapping[str, Any]] | None:
    """The rows of a data frame, or a list of such. None for anything else."""
    if _is_frame(hypotheses):
        has_named_index = hasattr(hypotheses, "iloc") and set(hypotheses.index.names) - {None, *hypotheses.columns}
        return _rows_of(hypotheses.reset_index() if has_named_index else hypotheses)
    return hypotheses if not isinstance(hypotheses, Mapping) and _are_records(hypotheses) else None


def _is_frame(value: object) -> bool:
    return hasattr(type(value), "columns")


def _rows_of(frame: Any) -> Iterator[dict[str, Any]]:
    import narwhals  # slow to import

    for row in narwhals.from_native(frame).lazy().collect().iter_rows(named=True):
        yield {name: value.tolist() if isinstance(value, np.ndarray) else value for name, value in row.items()}


def _are_records(items: Iterable[object]) -> bool:
    return isinstance(items, Iterable) and isinstance(next(iter(items), None), Mapping)


def _of_records(records: Iterable[Mapping[str, Any]], given: Given) -> Given:
    id_column = given.options.column(ID)

    def noted() -> Iterator[tuple[int, Mapping[str, Any]]]:
        for number, record in enumerate(records, 1):
            for name, value in record.items():
                if str(name).casefold() == id_column:
                    given.ids.setdefault(key_of(value), value)
            yield number, record

    return _with_batches(object_entries(noted(), NAME, given.options), given)


def _of_sentences(
    keys: Sequence[Key], lists: Sequence[Any], rows: Sequence[Any] | None, scores: Sequence[Any] | None, given: Given
) -> Given:
    """Candidates whose features have names. The line of a refusal counts all candidates."""
    entries: list[Entry] = []
    for at, (key, candidates) in enumerate(zip(keys, lists, strict=True)):
        name = f"{NAME}[{given.ids[key]!r}]"
        records = candidates if _are_records(candidates) else [{TEXT: text} for text in strings(candidates, name)]
        besides = [] if rows is None else [rows[at]]
        besides += [] if scores is None else [[{GIVEN_SCORES: score} for score in scores[at]]]
        if any(len(own) != len(records) for own in besides):
            raise InputError(
                f"{name} has {counted(len(records), 'candidate')}, and its features or scores differ in number"
            )
        for record, *others in zip(records, *besides, strict=True):
            values = {str(name): value for own in (record, *others) for name, value in own.items()}
            text = values.pop(given.options.columns.get(TEXT, TEXT), None)
            entries.append(Entry(len(entries) + 1, key, text, values))
    return _with_batches(entries, given)


def _with_batches(entries: Iterable[Entry], given: Given) -> Given:
    def noted() -> Iterator[Entry]:
        for entry in entries:
            if isinstance(entry.text, str):
                given.note(entry.key, entry.text)
            yield entry

    given.batches = list(batches_of(noted(), NAME, given.options))
    return given


def _beside(arrays: Arrays, ids: Sequence[Any], given: Given, name: str) -> Sequence[Any]:
    """An item for each sentence, in the order of the hypotheses."""
    if isinstance(arrays := without_series(arrays, name), Labelled) and not given.is_dictionary:
        raise InputError(f"{name} has labels, and the hypotheses have none; pass .tolist() to go by position")
    if isinstance(arrays, Mapping):
        if odd := arrays.keys() ^ set(ids):
            raise InputError(f"only one of hypotheses and {name} has the sentence {min(odd, key=str)!r}")
        return [arrays[id] for id in ids]
    if given.is_dictionary:
        raise InputError(f"the hypotheses go by key, so {name} must be a dictionary too")
    if len(arrays) != len(ids):
        raise InputError(f"{name} has {counted(len(arrays), 'sentence')}, but hypotheses has {len(ids)}")
    return list(arrays)


def finite(values: ArrayLike, name: str, dimensions: int) -> Doubles:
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


def _stacked(arrays: Sequence[ArrayLike], ids: Sequence[Any], offsets: Offsets, name: str, dimensions: int) -> Doubles:
    parts = [finite(array, f"{name}[{id!r}]", dimensions) for id, array in zip(ids, arrays, strict=True)]
    for id, part, rows in zip(ids, parts, np.diff(offsets).tolist(), strict=True):
        if part.shape != (expected := (rows, *parts[0].shape[1:])):
            raise InputError(f"{name}[{id!r}] has the shape {part.shape}, but needs {expected}")
    return np.ascontiguousarray(np.concatenate(parts))


def _array_batches(
    keys: Sequence[Key], lists: Sequence[list[bytes]], values: Doubles, fields: Mapping[Field, Doubles]
) -> Iterator[Candidates]:
    """The features are named by their columns' numbers."""
    lines, names = [line for own in lists for line in own], tuple(map(str, range(values.shape[1])))
    ids = np.repeat(np.arange(len(lists), dtype=np.int32), list(map(len, lists)))
    rounding = Rounding("features", [f"in column {name}" for name in names])
    features = rounding.rounded(values, ids)
    rounding.check()
    for start in range(0, len(lines), ENTRIES_PER_BATCH):
        rows = slice(start, start + ENTRIES_PER_BATCH)
        batch = Candidates.of(Segments.of_lines(NAME, lines[rows], start), names, features[rows])
        first, last = ids[rows][[0, -1]].tolist()
        own_fields = {name: own[rows].astype(np.float32) for name, own in fields.items()}
        yield replace(batch, sentence_ids=ids[rows] - first, keys=keys[first : last + 1], fields=own_fields)

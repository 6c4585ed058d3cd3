"""The n-best lists of Moses, Marian, cdec, Joshua and Travatar, in batches."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import chain, dropwhile
from typing import NamedTuple

import numpy as np

from extractor.arrays import Floats
from extractor.corpus.candidates import Candidates
from extractor.errors import InputError
from extractor.io.inputs import UTF8, Chunk, read_chunks
from extractor.io.values import NUMBER, parse_float32
from extractor.parallel.threads import Workers
from extractor.readers.formats.nbest_parser import NbestParser
from extractor.readers.list_options import ListOptions
from extractor.readers.precision import Rounding
from extractor.text.reading import CDEC, JOSHUA, MOSES, TRAVATAR
from extractor.text.segments import Field

FILLED_LINE = re.compile(rb"\S.*")
NAME_VALUE_PAIR = re.compile(rb"\S+=[-+]?[.0-9]\S*")  # LanguageModel=-4.5, where Moses has a space after the `=`
MOST_DENSE_LABELS = 50  # a usual system has a dozen or two; more names mean features of words, which stay sparse
UNDERSCORED_LABEL = re.compile(rb"(?<!\S)([^\s_]*_\S*)[=:]\s*([-+.0-9eE]+)(?!\S)")  # r2l_score= -0.5


class _Start(NamedTuple):
    """Holds a list's first chunk with text, its first line and that line's number, and all chunks from there on."""

    chunk: Chunk
    line: bytes
    line_number: int
    chunks: Iterator[Chunk]


def read_nbest(
    path: str, workers: Workers, encoding: str = UTF8, fields: Collection[str] = (), with_totals: bool = False
) -> Iterator[Candidates]:
    """Reads an n-best list as Moses does.

    Each of `fields` is a field's number, from 1, or a label, which is then no feature.
    """
    with closing(read_chunks(path, encoding)) as all_chunks:
        start = _start(path, all_chunks)
        labels = tuple(name.encode() for name in fields)
        parser = NbestParser(path, start.line, start.line_number, labels, wants_totals=with_totals)
        column_of_field = {name: f"{name}_0" for name in fields}
        yield from _batches(
            path, parser, start.chunks, workers, names=parser.feature_names, column_of_field=column_of_field
        )


def parse_keyed_nbest(
    path: str, all_chunks: Iterable[Chunk], workers: Workers, options: ListOptions, format: str
) -> Iterator[Candidates]:
    """Reads a list for a reranker, whose ids may be any text.

    A label with one value is its feature's name, and `_` alone does not make it sparse. In the lists of cdec, Joshua
    and Travatar, features come in any order, and one that a line leaves out is 0.
    """
    by_name = format in (CDEC, JOSHUA, TRAVATAR)
    has_total_first = format == TRAVATAR
    start = _start(path, all_chunks)
    dense = [name.encode() for name in options.fields if not name.isdecimal()]
    if by_name:
        dense += _dense_labels(start.chunk.text, options.omittable, has_total_first)
    else:
        dense += _underscored_dense_labels(start.chunk.text)
    labels = tuple(dict.fromkeys(dense))
    parser = NbestParser(
        path,
        start.line,
        start.line_number,
        labels,
        has_keys=True,
        by_name=by_name,
        has_total_first=has_total_first,
        wants_totals=True,
    )
    names = _without_lone_indices(parser.feature_names)
    column_of_field = {name: name for name in options.fields}
    batches = _batches(
        path, parser, start.chunks, workers, names=names, column_of_field=column_of_field, wants=options.wants
    )
    for batch in batches:
        unwanted = [name for name in batch.sparse.names if not options.wants(name)]
        yield replace(batch, sparse=batch.sparse.without(unwanted)) if unwanted else batch


def nbest_format_of(text: bytes) -> str:
    """Tells the dialect by the first line that has features; Joshua lists a sentence that it failed on without any.

    cdec, Joshua and Travatar write each feature as `Name=value`. So does Marian, whose `F0=` never lacks.
    """
    for line in FILLED_LINE.finditer(text):
        fields = [field.split() for field in line[0].split(b"|||")]
        third = fields[2] if len(fields) > 2 else []
        fourth = fields[3] if len(fields) > 3 else []
        third_is_total = len(third) == 1 and NUMBER.fullmatch(third[0].decode(errors="replace"))
        if third_is_total and _are_name_value_pairs(fourth):
            return TRAVATAR
        if third or any(b"=" in word for word in fourth):
            return CDEC if _are_name_value_pairs(third) else MOSES
    return MOSES


def _are_name_value_pairs(features: Sequence[bytes]) -> bool:
    return bool(features) and all(map(NAME_VALUE_PAIR.fullmatch, features)) and not features[0].startswith(b"F0=")


def _start(path: str, chunks: Iterable[Chunk]) -> _Start:
    chunks = dropwhile(lambda chunk: not chunk.text.strip(), chunks)
    first = next(chunks, None)
    line = first and FILLED_LINE.search(first.text)
    if not first or not line:
        raise InputError("the n-best list is empty", path)
    line_number = first.first_line + first.text.count(b"\n", 0, line.start())
    return _Start(first, line[0], line_number, chain([first], chunks))


def _batches(
    path: str,
    parser: NbestParser,
    chunks: Iterable[Chunk],
    workers: Workers,
    *,
    names: Sequence[str],
    column_of_field: Mapping[str, str],
    wants: Callable[[str], bool] = bool,
) -> Iterator[Candidates]:
    columns = [column for column, name in enumerate(names) if wants(name)]
    wanted = tuple(names[column] for column in columns)
    rounding = Rounding(path, wanted)

    def parse(chunk: Chunk) -> Candidates:
        line_numbers, sentence_ids, text, values, sparse, keys, totals = parser.parse(chunk.text, chunk.first_line)
        if len(wanted) < len(names):
            values = values.take(columns, axis=1)
        features = rounding.rounded(values, sentence_ids, keys)
        batch = Candidates(path, line_numbers, sentence_ids, text, wanted, features, sparse, keys)
        if len(totals):
            batch.totals = totals
        for name, column in column_of_field.items():
            if name.isdecimal():
                batch.fields[Field(name)] = _numbered_field(batch, chunk, int(name))
            else:
                batch = batch.with_feature_as_field(column, Field(name))
        return batch

    yield from filter(len, workers.map(parse, chunks))
    rounding.check()


def _numbered_field(batch: Candidates, chunk: Chunk, number: int) -> Floats:
    lines = chunk.text.decode(errors="replace").split("\n")
    values = []
    for line_number in batch.line_numbers.tolist():
        parts = lines[line_number - chunk.first_line].split("|||")
        if not 1 <= number <= len(parts):
            raise InputError(f"the line has no field {number}; fields count from 1", batch.path, line_number)
        _, _, value = parts[number - 1].rpartition("=")  # it may have a label
        values.append(parse_float32(value.strip(), batch.path, line_number))
    return np.array(values, np.float32)


def _underscored_dense_labels(text: bytes) -> list[bytes]:
    """Returns the labels with `_` that, by the list's start, are meant to be on every line.

    Sparse features are counts. So these are all such labels, if each line has them all; or else those with
    fractions that most lines have.
    """
    lines = _fields_of_lines(text, slice(2, 4))
    labelled_values = [pair for line in lines for pair in UNDERSCORED_LABEL.findall(line)]
    counts = Counter(label for label, _ in labelled_values)
    if set(counts.values()) == {len(lines)}:
        return list(counts)
    has_fractions = {label for label, value in labelled_values if re.search(rb"\.0*[1-9]", value)}
    return [label for label in has_fractions if 2 * counts[label] > len(lines)]


def _dense_labels(text: bytes, omittable: Collection[str], has_total_first: bool) -> list[bytes]:
    """Returns the dense features of a list that omits zeros: all at its start, or of many, those on most lines."""
    field = slice(3, 4) if has_total_first else slice(2, 3)
    lines = _fields_of_lines(text, field)
    pairs = [word for line in lines for word in line.split() if b"=" in word]
    counts = Counter(pair.rpartition(b"=")[0] for pair in pairs)
    if omittable:  # an earlier list, or the weights, have settled which are dense
        known = {name.casefold() for name in omittable}
        present = [label for label in counts if label.decode(errors="replace").casefold() in known]
        absent = known.difference(label.decode().casefold() for label in present)
        return present + [name.encode() for name in omittable if name.casefold() in absent]
    if len(counts) <= MOST_DENSE_LABELS:
        return list(counts)
    return [label for label, count in counts.items() if 2 * count > len(lines)]


def _fields_of_lines(text: bytes, fields: slice) -> list[bytes]:
    """Returns these fields of each line that is not blank, with spaces between them."""
    lines = [line for line in text.split(b"\n") if line.strip()]
    return [b" ".join(line.split(b"|||")[fields]) for line in lines]


def _without_lone_indices(names: tuple[str, ...]) -> tuple[str, ...]:
    """Returns `LM0` for `LM0_0`, if that label has no other value."""
    labels = [name.rpartition("_")[0] for name in names]
    counts = Counter(labels)
    plain = []
    for label, name in zip(labels, names, strict=True):
        is_only_one = label and counts[label] == 1
        plain.append(label if is_only_one else name)
    return tuple(plain)


def moses_names(names: Sequence[str]) -> tuple[str, ...]:
    """Returns `LM0_0` for `LM0`, as a moses.ini needs it."""
    present = set(names)

    def is_numbered(name: str) -> bool:
        label, _, index = name.rpartition("_")
        return index.isdecimal() and "_" in name and (not label or {f"{label}_0", f"{label}_1"} <= present)

    return tuple(name if is_numbered(name) else f"{name}_0" for name in names)

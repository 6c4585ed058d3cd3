"""Moses' and Marian's n-best lists, in batches."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing
from itertools import chain, dropwhile

import numpy as np

from extractor.arrays import Floats
from extractor.errors import InputError
from extractor.io.inputs import UTF8, Chunk, read_chunks
from extractor.io.values import parse_float32
from extractor.native.workers import Workers
from extractor.readers.candidates import Candidates
from extractor.readers.nbest_parser import NbestParser
from extractor.readers.precision import Rounding
from extractor.text.segments import Field

FILLED_LINE = re.compile(rb"\S.*")
UNDERSCORED_LABEL = re.compile(rb"(?<!\S)([^\s_]*_\S*)[=:]\s*([-+.0-9eE]+)(?!\S)")


def read_nbest(path: str, workers: Workers, encoding: str = UTF8, fields: Collection[str] = ()) -> Iterator[Candidates]:
    """As Moses reads it. Each of `fields` is a field's number, from 1, or a label, which is then no feature."""
    with closing(read_chunks(path, encoding)) as chunks:
        yield from parse_nbest(path, chunks, workers, fields)


def parse_nbest(
    path: str, chunks: Iterable[Chunk], workers: Workers, fields: Collection[str], *, plain_names: bool = False
) -> Iterator[Candidates]:
    """With `plain_names`, a label with one value is its feature's name, and `_` alone does not make it sparse."""
    chunks = dropwhile(lambda chunk: not chunk.text.strip(), chunks)
    first = next(chunks, None)
    line = first and FILLED_LINE.search(first.text)
    if not first or not line:
        raise InputError("the n-best list is empty", path)
    dense = (*(name.encode() for name in fields), *(_ordinary_labels(first.text) if plain_names else ()))
    parser = NbestParser(path, line[0], first.first_line + first.text.count(b"\n", 0, line.start()), dense)
    names = _plain(parser.feature_names) if plain_names else parser.feature_names

    rounding = Rounding(path, names)

    def parse(chunk: Chunk) -> Candidates:
        line_numbers, sentence_ids, text, values, sparse = parser.parse(chunk.text, chunk.first_line)
        features = rounding.rounded(values, sentence_ids)
        batch = Candidates(path, line_numbers, sentence_ids, text, names, features, sparse)
        for name in fields:
            if name.isdecimal():
                batch.fields[Field(name)] = _numbered_field(batch, chunk, int(name))
            else:
                batch = batch.with_feature_as_field(name if plain_names else f"{name}_0", Field(name))
        return batch

    yield from filter(len, workers.map(parse, chain([first], chunks)))
    rounding.check()


def _numbered_field(batch: Candidates, chunk: Chunk, number: int) -> Floats:
    lines, values = chunk.text.decode(errors="replace").split("\n"), []
    for line_number in batch.line_numbers.tolist():
        parts = lines[line_number - chunk.first_line].split("|||")
        if not 1 <= number <= len(parts):
            raise InputError(f"the line has no field {number}; fields count from 1", batch.path, line_number)
        values.append(parse_float32(parts[number - 1].rpartition("=")[2].strip(), batch.path, line_number))
    return np.array(values, np.float32)


def _ordinary_labels(text: bytes) -> list[bytes]:
    """The labels with `_` that, by the list's start, are meant to be on every line.

    Sparse features are counts. So these are all such labels, if each line has them all; or else those with
    fractions that most lines have.
    """
    lines = [b" ".join(line.split(b"|||")[2:4]) for line in text.split(b"\n") if line.strip()]
    found = [pair for line in lines for pair in UNDERSCORED_LABEL.findall(line)]
    counts = Counter(label for label, _ in found)
    if set(counts.values()) == {len(lines)}:
        return list(counts)
    has_fractions = {label for label, value in found if re.search(rb"\.0*[1-9]", value)}
    return [label for label in has_fractions if 2 * counts[label] > len(lines)]


def _plain(names: tuple[str, ...]) -> tuple[str, ...]:
    labels = [name.rpartition("_")[0] for name in names]
    pairs = zip(labels, names, strict=True)
    return tuple(label if label and labels.count(label) == 1 else name for label, name in pairs)


def moses_names(names: Sequence[str]) -> tuple[str, ...]:
    """The inverse of plain names: `LM0_0` for `LM0`, as a moses.ini needs them."""

    def is_numbered(name: str) -> bool:
        label, _, index = name.rpartition("_")
        return index.isdecimal() and "_" in name and (not label or {f"{label}_0", f"{label}_1"} <= set(names))

    return tuple(name if is_numbered(name) else f"{name}_0" for name in names)

"""The formats of lists, and how the content tells which one a list has, since a pipe has no suffix."""

import io
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from extractor.errors import InputError
from extractor.extras import require
from extractor.io.inputs import Chunk, decoded, is_stream, read_chunks
from extractor.parallel.threads import Workers
from extractor.readers.candidates import Candidates
from extractor.readers.entries import ENTRIES_PER_BATCH, Entry, batches_of
from extractor.readers.external_scores import with_added_feature
from extractor.readers.json_lists import json_objects, object_entries
from extractor.readers.list_options import ListOptions
from extractor.readers.nbest import omits_zeros, parse_keyed_nbest
from extractor.readers.samples import read_samples
from extractor.readers.tables import table_objects
from extractor.readers.toolkits import espnet_entries, espnet_files, fairseq_entries, nemo_entries

MOSES, JSON = re.compile(rb"\s*[^\s,;\"{]*\s*\|\|\|"), re.compile(rb"\s*(\{\s*[\"'}]|\{\s*\n|\[\s*\{|//|```)")
FAIRSEQ = re.compile(rb"^[HD]-\d+\t", re.MULTILINE)


class ListFile(NamedTuple):
    """A list that is open. `start` is its first text, which `chunks` still holds; a folder or Parquet file has none."""

    path: str
    options: ListOptions
    workers: Workers
    start: bytes = b""
    chunks: Iterable[Chunk] = ()

    def lines(self, newline: str = "\n") -> Iterator[str]:
        for chunk in self.chunks:
            yield from io.StringIO(decoded(chunk, self.path, self.options.encoding), newline=newline)

    def batches(self, entries: Iterable[Entry]) -> Iterator[Candidates]:
        return batches_of(entries, self.path, self.options)


class ListFormat(NamedTuple):
    names: tuple[str, ...]
    recognise: Callable[[ListFile], object]
    read: Callable[[ListFile], Iterable[Candidates]]


def _read_espnet(file: ListFile) -> Iterator[Candidates]:
    for path, entries in espnet_entries(file.path, file.options.encoding):
        yield from batches_of(entries, path, file.options) if entries else ()


def _is_parquet(file: ListFile) -> bool:
    if is_stream(file.path) or not os.path.isfile(file.path):
        return False
    with open(file.path, "rb") as data:
        return data.read(5) == b"PAR1\x15"


def _read_parquet(file: ListFile) -> Iterator[Candidates]:
    require("parquet", "a Parquet file")
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(file.path) as table:
            rows = (row for batch in table.iter_batches(ENTRIES_PER_BATCH) for row in batch.to_pylist())
            yield from file.batches(object_entries(enumerate(rows, 1), file.path, file.options))
    except (pyarrow.ArrowException, OSError, UnicodeDecodeError) as error:
        raise InputError(f"cannot read it as Parquet ({error})", file.path) from None


def _read_nbest(file: ListFile, by_name: bool = False) -> Iterator[Candidates]:
    return parse_keyed_nbest(file.path, file.chunks, file.workers, file.options, by_name)


def _read_json(file: ListFile) -> Iterator[Candidates]:
    return file.batches(object_entries(json_objects(file.lines(), file.path), file.path, file.options))


def _read_nemo(file: ListFile) -> Iterator[Candidates]:
    if JSON.match(file.start):
        return _read_json(file)
    return file.batches(nemo_entries(file.lines(), file.options.utterances, file.path))


def _read_table(file: ListFile) -> Iterator[Candidates]:
    rows = table_objects(list(file.lines(newline="")), file.path, file.options)
    return file.batches(object_entries(rows, file.path, file.options))


# The first that fits decides.
BINARY_FORMATS = [
    ListFormat(("espnet",), lambda file: os.path.isdir(file.path), _read_espnet),
    ListFormat(("parquet",), _is_parquet, _read_parquet),
]
TEXT_FORMATS = [
    ListFormat(
        ("cdec", "joshua"),
        lambda file: MOSES.match(file.start) and omits_zeros(file.start),
        lambda file: _read_nbest(file, True),
    ),
    ListFormat(("moses", "marian"), lambda file: MOSES.match(file.start), _read_nbest),
    ListFormat(("jsonl", "sockeye"), lambda file: JSON.match(file.start), _read_json),
    ListFormat(
        ("fairseq",), lambda file: FAIRSEQ.search(file.start), lambda file: file.batches(fairseq_entries(file.lines()))
    ),
    ListFormat(("nemo",), lambda file: file.options.utterances, _read_nemo),
    ListFormat(("csv", "tsv"), lambda _: True, _read_table),
]
LIST_FORMATS = [name for found in (*BINARY_FORMATS, *TEXT_FORMATS) for name in found.names]


def read_lists(paths: Sequence[str], options: ListOptions, workers: Workers) -> Iterable[Candidates]:
    """Batches that have their own keys, and their wanted features under plain names."""
    batches: Iterable[Candidates] = (
        read_samples(paths, options) if options.samples else _read_all(paths, options, workers)
    )
    for name, path in options.added.items():
        options.choice.wants(name)
        batches = with_added_feature(batches, name, path, needs_keys=any(map(os.path.isdir, paths)))
    return batches


def files_of_lists(paths: Iterable[str]) -> list[str]:
    return [file for path in paths for file in (espnet_files(path) if os.path.isdir(path) else [path])]


def _read_all(paths: Sequence[str], options: ListOptions, workers: Workers) -> Iterator[Candidates]:
    for path in paths:
        for batch in _read(ListFile(path, options, workers)):
            yield batch
        options = replace(options, omittable=[*options.omittable, *batch.feature_names])


def _read(file: ListFile) -> Iterator[Candidates]:
    if found := _format_among(BINARY_FORMATS, file):
        yield from found.read(file)
        return
    with closing(read_chunks(file.path, file.options.encoding, allows_cr=True)) as chunks:
        start = list[Chunk]()
        while not (start and start[-1].text.strip()):
            if not (chunk := next(chunks, None)):
                raise InputError("the list is empty", file.path)
            start.append(chunk if b"\n" in chunk.text else replace(chunk, text=chunk.text.replace(b"\r", b"\n")))
        file = file._replace(start=start[-1].text, chunks=chain(start, chunks))
        found = _format_among(TEXT_FORMATS, file)
        assert found
        yield from found.read(file)


def _format_among(formats: Iterable[ListFormat], file: ListFile) -> ListFormat | None:
    name = file.options.format
    return next((found for found in formats if (name in found.names if name else found.recognise(file))), None)

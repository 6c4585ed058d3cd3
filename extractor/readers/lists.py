"""Reads a list of any format, which it tells by the content, since a pipe has no suffix."""

import io
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing
from itertools import chain

from extractor.errors import InputError
from extractor.io.inputs import Chunk, read_chunks
from extractor.native.workers import Workers
from extractor.readers.candidates import Candidates
from extractor.readers.entries import batches_of
from extractor.readers.nbest import parse_nbest
from extractor.readers.tables import table_entries
from extractor.readers.toolkits import fairseq_entries, json_entries, nemo_entries

MOSES, JSON = re.compile(rb"\s*[^\s,;\"{]*\s*\|\|\|"), re.compile(rb"\s*(\{|\[\s*\{|//|```)")
FAIRSEQ = re.compile(rb"^[HD]-\d+\t", re.MULTILINE)


def read_list(
    path: str, workers: Workers, encoding: str, fields: Collection[str], manifest_lines: int | None = None
) -> Iterator[Candidates]:
    """Features have plain names. With `manifest_lines`, a list of no other format is NeMo's beams."""
    with closing(read_chunks(path, encoding)) as all_chunks:
        first = next((chunk for chunk in all_chunks if chunk.text.strip()), None)
        if first is None:
            raise InputError("the list is empty", path)
        chunks = chain([first], all_chunks)
        if MOSES.match(first.text):
            yield from parse_nbest(path, chunks, workers, fields, plain_names=True)
            return
        lines = chain([""] * (first.first_line - 1), _lines(chunks))
        if JSON.match(first.text):
            entries = json_entries(lines, path)
        elif FAIRSEQ.search(first.text):
            entries = fairseq_entries(lines)
        elif manifest_lines:
            entries = nemo_entries(list(lines), manifest_lines, path)
        else:
            entries = table_entries(list(lines), path)
        yield from batches_of(entries, path, fields)


def _lines(chunks: Iterable[Chunk]) -> Iterator[str]:
    for chunk in chunks:
        yield from io.StringIO(chunk.text.decode(errors="surrogateescape"), newline="\n")

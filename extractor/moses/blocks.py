"""One feature or score file: a block of rows for each sentence, between marker lines, in text or binary."""

import codecs
import re
from collections.abc import Generator, Iterable, Iterator
from itertools import pairwise
from typing import IO, NamedTuple

import numpy as np

from extractor.arrays import Floats
from extractor.errors import InputError, counted
from extractor.io.inputs import CHUNK_BYTES, Chunk, chunks_of, is_stream, open_input
from extractor.limits import MAX_LINE_BYTES
from extractor.moses.block_text import RowPrinter, parse_rows
from extractor.parallel.threads import Workers
from extractor.pool import Pool
from extractor.sparse import SparseRows

FEATURES = "FEATURES"
SCORES = "SCORES"
HEADER = re.compile(
    rb"(?P<prefix>(?P<kind>FEATURES|SCORES)_(?P<form>TXT|BIN)_)BEGIN_0"
    rb"\s+(?P<sentence>\d{1,18})\s+(?P<rows>\d{1,18})\s+(?P<columns>\d{1,9})(?P<title>\s.*|)",
    re.DOTALL,
)
PROVENANCE = re.compile(rb' (\{"format_version".*\S)')
# No statistic is a float32 under 1e-29, so bit patterns this small are the integers that Moses wrote until 2014.
INTEGER_STATISTICS_END = 1 << 28

Part = tuple[Floats, SparseRows]


class Block(NamedTuple):
    """Describes one sentence's rows in a file."""

    sentence_id: int
    rows: int
    line: int | None  # a binary file has no lines


class BlockReader:
    """Opens the file and reads its first header; `parts` then streams the rows, and fills `blocks` as it goes."""

    kind: str  # FEATURES or SCORES
    columns: int
    title: str  # the feature names, or the metrics
    provenance: str  # the JSON that may end the first line

    def __init__(self, path: str, workers: Workers) -> None:
        self.path = path
        self.blocks: list[Block] = []
        self.parts = self._read(workers)
        next(self.parts)
        if not is_stream(path):  # so that thousands of files can wait for their turn
            self.parts.close()
            self.parts = self._read_again(workers)

    def line_of_row(self, row: int) -> int | None:
        """Returns the line that holds this row, or None in a binary file."""
        for block in self.blocks:
            if row < block.rows:
                return block.line and block.line + 1 + row
            row -= block.rows
        raise IndexError(row)

    def _read(self, workers: Workers) -> Generator[Part, None, None]:
        with open_input(self.path) as stream:
            first_line = stream.readline(MAX_LINE_BYTES).removeprefix(codecs.BOM_UTF8)
            header, self.provenance = _split_header(first_line)
            if not header:
                if not first_line:
                    raise InputError("the file is empty", self.path)
                cause = f"expected a line such as `FEATURES_TXT_BEGIN_0 0 100 14 ...`, not {_quoted(first_line)}"
                raise InputError(cause, self.path, 1)
            self._prefix = header["prefix"]
            self._layout = header.group("prefix", "columns", "title")
            self.kind = header["kind"].decode()
            self.columns = int(header["columns"])
            self.title = " ".join(header["title"].decode(errors="surrogateescape").split())
            yield np.empty((0, 0), np.float32), SparseRows.empty(0)  # for __init__, which stops here
            if header["form"] == b"BIN":
                yield from self._read_binary(stream, first_line)
            else:
                yield from self._read_text(chunks_of(stream, self.path, first_line), workers)

    def _read_again(self, workers: Workers) -> Generator[Part, None, None]:
        parts = self._read(workers)
        next(parts)
        yield from parts

    def _open_block(self, line: bytes, number: int | None) -> Block:
        header, provenance = _split_header(line)
        if not header or int(header["sentence"]) >= 2**31 - 1:
            raise InputError(f"expected a block's header, not {_quoted(line)}", self.path, number)
        layout = header.group("prefix", "columns", "title")
        if layout != self._layout and _words_of(layout) != _words_of(self._layout):
            raise InputError("this block's columns differ from the first block's", self.path, number)
        if provenance not in ("", self.provenance):
            raise InputError("this block was extracted in another way than the first block", self.path, number)
        self.blocks.append(Block(int(header["sentence"]), int(header["rows"]), number))
        return self.blocks[-1]

    def _read_text(self, chunks: Iterator[Chunk], workers: Workers) -> Iterator[Part]:
        def parse(chunk: Chunk) -> tuple[Floats, SparseRows, list[tuple[int, int, bytes]]]:
            may_have_sparse = self.kind == FEATURES
            return parse_rows(chunk.text, self.path, chunk.first_line, self._prefix, self.columns, may_have_sparse)

        footer = self._prefix + b"END_0"
        block: Block | None = None
        rows_read = rows_at_marker = last_marker = 0
        for values, sparse, markers in workers.map(parse, chunks):
            for last_marker, rows_before, line in markers:
                rows = rows_read + rows_before - rows_at_marker
                rows_at_marker += rows
                if block is None and rows:
                    raise InputError("the rows before this line are in no block", self.path, last_marker)
                if block is None:
                    block = self._open_block(line, last_marker)
                elif line.rstrip() != footer:
                    raise InputError(f"expected {footer.decode()}, not {_quoted(line)}", self.path, last_marker)
                elif rows != block.rows:
                    cause = f"the header says {counted(block.rows, 'row')}, but the block has {rows}"
                    raise InputError(cause, self.path, block.line)
                else:
                    block = None
            rows_read += len(values)
            yield values, sparse
        if block is not None:
            raise InputError("the file is cut short: this block has no end", self.path, block.line)
        if rows_read > rows_at_marker:
            raise InputError("the rows after this line are in no block", self.path, last_marker)

    def _read_binary(self, stream: IO[bytes], line: bytes) -> Iterator[Part]:
        data = bytearray()
        rows = 0
        while line:
            block = self._open_block(line, None)
            end = len(data) + 4 * block.rows * self.columns
            # In pieces, as a damaged header may claim any size.
            while len(data) < end:
                piece = stream.read(min(end - len(data), CHUNK_BYTES))
                if not piece:
                    break
                data += piece
            is_whole = len(data) == end and stream.readline(64).rstrip() == self._prefix + b"END_0"
            if not is_whole:
                raise InputError(f"the block of sentence {block.sentence_id} is cut short or damaged", self.path)
            rows += block.rows
            line = stream.readline(MAX_LINE_BYTES)
            if len(data) >= CHUNK_BYTES or not line:
                yield self._decode_binary(data).reshape(rows, self.columns), SparseRows.empty(rows)
                data = bytearray()
                rows = 0

    def _decode_binary(self, data: bytearray) -> Floats:
        bits = np.frombuffer(data, np.uint32)
        if self.kind == SCORES and bits.max(initial=0) < INTEGER_STATISTICS_END:
            return bits.astype(np.float32)
        values = bits.view(np.float32)
        if not np.isfinite(values).all():
            raise InputError("the file holds a value that is not a finite number", self.path)
        if self.kind == SCORES and ((bits > 0) & (bits < INTEGER_STATISTICS_END)).any():
            raise InputError("the file mixes integer and floating-point statistics; extract it again", self.path)
        return values


def print_blocks(
    kind: str, title: str, pool: Pool, binary: bool, workers: Workers, provenance: str = ""
) -> Iterator[bytes]:
    """Returns the bytes of the pool's feature file or score file."""
    values = pool.features if kind == FEATURES else pool.statistics
    sparse = pool.sparse if kind == FEATURES else SparseRows.empty(pool.row_count)
    prefix = f"{kind}_{'BIN' if binary else 'TXT'}_".encode()
    layout = f"{values.shape[1]} {title}".encode(errors="surrogateescape")
    printer = RowPrinter(values, sparse)

    def print_sentences(sentences: range) -> bytes:
        offsets = pool.offsets[sentences.start : sentences.stop + 1]
        ids = pool.sentence_ids[sentences.start : sentences.stop].tolist()
        if binary:
            bodies = [values[start:end].tobytes() for start, end in pairwise(offsets)]
        else:
            bodies = printer.print_blocks(offsets)
        blocks = zip(ids, np.diff(offsets).tolist(), bodies, strict=True)
        form = b"%sBEGIN_0 %d %d %s\n%s%sEND_0\n"
        text = b"".join(form % (prefix, sentence_id, rows, layout, body, prefix) for sentence_id, rows, body in blocks)
        if provenance and sentences.start == 0:
            text = text.replace(b"\n", f" {provenance}\n".encode(), 1)
        return text

    return workers.map(print_sentences, pool.jobs())


def _split_header(line: bytes) -> tuple[re.Match[bytes] | None, str]:
    """Returns the match of a block's header, and any provenance that ends its line."""
    line = line.rstrip()
    if b"{" not in line or not PROVENANCE.search(line):
        return HEADER.fullmatch(line), ""
    header, provenance, _ = PROVENANCE.split(line, maxsplit=1)
    return HEADER.fullmatch(header), provenance.decode(errors="replace")


def _quoted(line: bytes) -> str:
    return repr(line.strip()[:60].decode(errors="replace"))


def _words_of(layout: Iterable[bytes]) -> list[bytes]:
    return b" ".join(layout).split()

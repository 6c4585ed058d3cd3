"""An input that is open: its first lines can be looked at, and all of it can then be read once, as from a pipe."""

import io
import os
import re
from collections.abc import Generator, Iterator
from dataclasses import replace
from glob import escape, glob
from itertools import chain

from extractor.io.inputs import Chunk, decoded, is_stream, lines_of_chunks, open_input, recoded_chunks
from extractor.io.line_count import count_lines

COMPRESSION_SUFFIX = re.compile(r"\.(gz|bz2|xz)$")
PARQUET_START = b"PAR1\x15"  # the magic word, and the first byte of a page's header, which no text has


def suffix_of(path: str) -> str:
    """Returns the name's suffix in lower case, before any that tells its compression: `.csv` for `dev.CSV.gz`."""
    return os.path.splitext(COMPRESSION_SUFFIX.sub("", path.lower()))[1]


def parquet_files(folder: str) -> list[str]:
    """Returns a folder's Parquet files, with `part.2` before `part.10`."""
    paths = glob(os.path.join(escape(folder), "**", "*.parquet"), recursive=True)
    return sorted(
        filter(os.path.isfile, paths), key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(20), path)
    )


class InputFile:
    """Opens the file, and reads up to its first text.

    Args:
        allows_cr: Whether lines may end in carriage returns alone, as old Macs save them.

    Attributes:
        start: The file's first half megabyte or so, as UTF-8.
        parquet_parts: If it is Parquet: the file, a folder's files, or all that came from a pipe.
    """

    def __init__(self, path: str, encoding: str, allows_cr: bool = True) -> None:
        self.path = path
        self.encoding = encoding
        self.parquet_parts: list[str | io.BytesIO] = [*parquet_files(path)] if os.path.isdir(path) else []
        self._rest = self._read(allows_cr)
        self._first: list[Chunk] = []
        for chunk in self._rest:
            if b"\n" not in chunk.text and allows_cr:  # beside line feeds, a lone CR is part of a text
                text = chunk.text.replace(b"\r", b"\n")
                chunk = replace(chunk, text=text, line_count=count_lines(text))
            self._first.append(chunk)
            if chunk.text.strip():
                break
        self.start = b"".join(chunk.text for chunk in self._first)

    def _read(self, allows_cr: bool) -> Generator[Chunk, None, None]:
        if self.parquet_parts:
            return
        with open_input(self.path) as stream:
            if not stream.peek(len(PARQUET_START)).startswith(PARQUET_START):
                yield from recoded_chunks(stream, self.path, self.encoding, allows_cr)
            elif is_stream(self.path) or not isinstance(stream, io.BufferedReader):  # Parquet is read from its end
                self.parquet_parts.append(io.BytesIO(stream.read()))
            else:
                self.parquet_parts.append(self.path)

    def close(self) -> None:
        self._rest.close()

    def first_lines(self, count: int) -> list[str]:
        """Returns up to this many lines from the start, for telling the format. Stray bytes do no harm here."""
        return [line.decode(errors="replace").rstrip("\r") for line in self.start.split(b"\n", count)[:count]]

    def chunks(self) -> Iterator[Chunk]:
        """Yields the whole file, in which stray bytes may remain."""
        return chain(self._first, self._rest)

    def valid_chunks(self) -> Iterator[Chunk]:
        """Yields the whole file, and refuses a byte that does not fit its encoding."""
        for chunk in self.chunks():
            if not chunk.text.isascii():
                decoded(chunk, self.path, self.encoding)
            yield chunk

    def lines(self) -> list[str]:
        """Returns all lines as they are, without their ends and byte order marks."""
        return lines_of_chunks(self.chunks(), self.path, self.encoding)

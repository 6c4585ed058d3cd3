"""Opens input files, compressed or not, and reads them in chunks of whole lines."""

import codecs
import io
import os
import re
import zlib
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import IO, Any

from extractor.errors import Clause, InputError, Mention
from extractor.io.line_count import count_lines
from extractor.io.values import without_nul
from extractor.limits import MAX_LINE_BYTES

CHUNK_BYTES = 1 << 19  # a thread's unit of work: a few thousand hypotheses
UTF8 = "utf-8"
NAME_THE_ENCODING = ("name its encoding, as in ", Mention("encoding", "cp1252"))
# Each format's first bytes, since a pipe has no suffix; its opener; and what that raises on damage.
DECOMPRESSORS = {
    rb"\x1f\x8b": ("isal.igzip:open", "isal.isal_zlib:error"),
    rb"BZh[1-9](1AY&SY|\x17rE8P\x90)": ("bz2:open", "builtins:OSError"),
    rb"\xfd7zXZ\0": ("lzma:open", "lzma:LZMAError"),
}
# UTF-16 text can pass for UTF-8, in which every word would be wrong. It shows by its mark, or by every other byte 0.
UTF16_START = re.compile(rb"\xff\xfe|\xfe\xff|[^\0]\0[^\0]\0|\0[^\0]\0[^\0]")


@dataclass(frozen=True)
class Chunk:
    """Holds whole lines of UTF-8. Only a file's last line may lack its line feed."""

    text: bytes
    first_line: int
    line_count: int


@contextmanager
def open_input(path: str) -> Iterator[io.BufferedReader]:
    """Opens the file's bytes, decompressed. A failure to read them becomes a refusal that names the file."""
    try:
        with open(path, "rb") as file:
            start = file.peek(10)  # bzip2's is the longest, since `BZh9` alone could start a text
            names = next((names for magic, names in DECOMPRESSORS.items() if re.match(magic, start)), None)
            if names is None:
                yield file
                return
            decompress, damage = map(resolve_name, names)
            try:
                with decompress(file) as stream:
                    yield stream
            except (damage, OSError, EOFError) as error:
                raise InputError(f"the compressed data is cut short or damaged ({error})", path) from None
    except OSError as error:
        raise InputError(str(error.strerror), path) from None


def read_chunks(path: str, encoding: str = UTF8) -> Generator[Chunk, None, None]:
    """Yields the file as UTF-8, without a byte order mark. Bytes that `encoding` cannot read become invalid UTF-8."""
    with open_input(path) as stream:
        yield from recoded_chunks(stream, path, encoding)


def recoded_chunks(stream: IO[bytes], path: str, encoding: str, allows_cr: bool = False) -> Iterator[Chunk]:
    """Yields an open file as `read_chunks` does. With `allows_cr`, lines may end in CR."""
    if codecs.lookup(encoding).name == UTF8:
        yield from chunks_of(stream, path, allows_cr=allows_cr)
        return
    try:
        with io.TextIOWrapper(stream, encoding, errors="surrogateescape", newline="\n") as text:
            yield from chunks_of(text, path, allows_cr=allows_cr)
    except UnicodeError as error:
        raise InputError(f"the text is not in the encoding {encoding} ({error})", path) from None


def chunks_of(stream: IO[Any], path: str, start: bytes = b"", allows_cr: bool = False) -> Iterator[Chunk]:
    """Yields `start`, which was read already, and the rest of the stream. With `allows_cr`, lines may end in CR."""
    line = 1
    while True:
        data = stream.read(CHUNK_BYTES)
        if not data and not start:
            return
        line_end = stream.readline(MAX_LINE_BYTES)
        data += line_end
        text = start + (data.encode(errors="surrogatepass") if isinstance(data, str) else data)
        start = b""
        if line == 1:
            _check_first_chunk(text, path, allows_cr)
            text = text.removeprefix(codecs.BOM_UTF8)
        chunk = Chunk(text, line, count_lines(text))
        line += chunk.line_count
        if len(line_end) == MAX_LINE_BYTES:
            raise InputError(f"the line is longer than the limit of {MAX_LINE_BYTES >> 20} MiB", path, line - 1)
        yield chunk


def _check_first_chunk(text: bytes, path: str, allows_cr: bool) -> None:
    if UTF16_START.match(text):
        error = InputError("this is UTF-16: save it as UTF-8", path, 1)
        raise error.advising("or if all text is UTF-16, give ", Mention("encoding", "utf-16"))
    if b"\n" not in text and b"\r" in text.strip() and not allows_cr:
        raise InputError("its lines end in carriage returns alone; save it with line feeds", path, 1)


def read_byte_lines(path: str, encoding: str = UTF8) -> list[bytes]:
    """Returns the lines, stripped. Only a line feed ends one.

    Files that were joined by `cat` may have a byte order mark on any line, so each line loses its own.
    """
    lines = (line for chunk in read_chunks(path, encoding) for line in chunk.text.split(b"\n")[: chunk.line_count])
    return [line.removeprefix(codecs.BOM_UTF8).strip() for line in lines]


def read_lines(path: str) -> list[str]:
    """Returns the stripped lines of a file that must be UTF-8."""
    return [line.strip() for line in read_text_lines(path, UTF8, ("save the file as UTF-8",))]


def read_text_lines(path: str, encoding: str, advice: Clause = NAME_THE_ENCODING) -> list[str]:
    """Returns the lines as they are, without their ends and byte order marks."""
    return lines_of_chunks(read_chunks(path, encoding), path, encoding, advice)


def lines_of_chunks(chunks: Iterable[Chunk], path: str, encoding: str, advice: Clause = NAME_THE_ENCODING) -> list[str]:
    """Returns the chunks' lines as they are, without their ends and byte order marks."""
    lines = []
    for chunk in chunks:
        text = decoded(chunk, path, encoding, advice)
        of_chunk = text.split("\n")[: chunk.line_count]
        if "\r" in text or "\ufeff" in text:
            of_chunk = [line.removeprefix("\ufeff").rstrip("\r") for line in of_chunk]
        lines += of_chunk
    return lines


def decoded(chunk: Chunk, path: str, encoding: str, advice: Clause = NAME_THE_ENCODING) -> str:
    """Returns the chunk as text. A byte that does not fit is refused with its line, and with the `advice`."""
    try:
        return chunk.text.decode()
    except UnicodeDecodeError as error:
        line = chunk.first_line + chunk.text.count(b"\n", 0, error.start)
        raise InputError(f"the line is not valid {encoding.upper()}", path, line).advising(*advice) from None


def read_settings_lines(path: str) -> Iterator[tuple[int, str]]:
    """Returns the numbered lines of a small settings file, without blank lines and `#` lines."""
    numbered = enumerate(read_lines(path), 1)
    kept = ((number, line) for number, line in numbered if line and not line.startswith("#"))
    return ((number, without_nul(line, path, number)) for number, line in kept)


def is_stream(path: str) -> bool:
    """Returns whether the path is a device, a pipe or an open descriptor, which cannot be reread or replaced."""
    is_descriptor = path in ("/dev/stdin", "/dev/stdout", "/dev/stderr") or path.startswith("/dev/fd/")
    return is_descriptor or (os.path.exists(path) and not os.path.isfile(path))


def checksum_of(path: str) -> int:
    """Returns a CRC-32: enough to notice damage or a mix-up, and much quicker than a digest."""
    checksum = 0
    with open(path, "rb") as file:
        while data := file.read(CHUNK_BYTES):
            checksum = zlib.crc32(data, checksum)
    return checksum


def digest_of(path: str) -> str:
    """Returns a digest of the file's content."""
    import hashlib  # slow to import

    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()

"""Reads a paraphrase table of Meteor or TERp. A large one is compiled once, into a cache that is mapped into memory."""

import os
import re
from collections.abc import Iterable, Iterator
from io import BytesIO
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from extractor.arrays import Structs
from extractor.errors import InputError
from extractor.io.cache import cache_folder
from extractor.io.inputs import Chunk, checksum_of, digest_of, read_chunks
from extractor.io.outputs import write_text, write_together
from extractor.metrics.meteor.lexicon.phrases import BUCKET_BITS, Paraphrases, keyed_lines, no_prefixes

FORMAT_VERSION = 1  # in the cache's file names, so that another version compiles its own
MIN_CACHED_BYTES = 1 << 20
MAX_WORDS = 30  # in a phrase
ARRAYS = (
    "longest keys buckets outgoing_offsets targets incoming_offsets sources incoming_entries probabilities prefixes"
)
TERP_ENTRY = re.compile(rb"\s*(\S+)\s+(?:(\S+)\s+)?<p>(.*)</p>\s*<p>(.*)</p>\s*")


def read_paraphrases(path: str) -> Paraphrases:
    """Returns the table of paraphrases, mapped from a cache that is made on first use."""
    if os.path.getsize(path) < MIN_CACHED_BYTES:
        return Paraphrases(**_compile(path))
    stem = os.path.join(cache_folder(), f"paraphrases-v{FORMAT_VERSION}-{digest_of(path)[:24]}")
    files = {name: f"{stem}.{name}.npy" for name in ARRAYS.split()}
    checksums = f"{stem}.checksums"
    if not _is_whole(files.values(), checksums):
        contents = [(files[name], _saved(array)) for name, array in _compile(path).items()]
        write_together(*contents)
        write_text(checksums, _checksums(files.values()))
    return Paraphrases(**{name: np.load(file, mmap_mode="r") for name, file in files.items()})


def _is_whole(files: Iterable[str], checksums_path: str) -> bool:
    """Returns whether the cached files match their checksums. They must, since the kernels trust them as indices."""
    try:
        return Path(checksums_path).read_bytes() == _checksums(files).encode()
    except FileNotFoundError:
        return False


def _checksums(files: Iterable[str]) -> str:
    return "".join(f"{checksum_of(file)}\n" for file in files)


def _saved(array: NDArray[Any]) -> Iterator[bytes]:
    file = BytesIO()
    np.save(file, array)
    yield file.getvalue()


def _compile(path: str) -> dict[str, NDArray[Any]]:
    prefixes = no_prefixes()
    entries = _read_entries(path, prefixes)
    longest = entries["words"].max()
    probabilities = entries["number"][:, 0].copy()
    ends = entries["key"][:, 1:].copy()
    del entries
    keys = np.sort(ends, axis=None)
    keys = keys[np.append(True, keys[1:] != keys[:-1])]
    sources, targets = np.searchsorted(keys, ends.T).astype(np.int32)
    by_source = np.argsort(sources, kind="stable")  # Meteor's choice among equals follows the file's order
    sources = sources[by_source]
    targets = targets[by_source]
    by_target = np.argsort(targets, kind="stable").astype(np.int32)

    def offsets(numbers: NDArray[Any], count: int) -> NDArray[np.int32]:
        return np.append(0, np.bincount(numbers, minlength=count)).cumsum(dtype=np.int32)

    return {
        "longest": np.array([longest]),
        "keys": keys,
        "buckets": offsets((keys >> np.uint64(64 - BUCKET_BITS)).astype(np.int32), 1 << BUCKET_BITS),
        "outgoing_offsets": offsets(sources, len(keys)),
        "targets": targets,
        "incoming_offsets": offsets(targets, len(keys)),
        "sources": sources[by_target],
        "incoming_entries": by_target,
        "probabilities": probabilities[by_source],
        "prefixes": prefixes,
    }


def _read_entries(path: str, prefixes: NDArray[np.uint8]) -> Structs:
    """Returns an array (entries, 3) of keyed lines: the probability, a phrase and its paraphrase."""
    chunks = read_chunks(path)
    first = next(chunks, Chunk(b"", 1, 0))
    first_line = first.text.lstrip().partition(b"\n")[0]
    all_chunks = chain([first], chunks)
    if TERP_ENTRY.fullmatch(first_line):
        texts = (b"".join(_from_terp(chunk, path)) for chunk in all_chunks)
    else:
        texts = (chunk.text for chunk in all_chunks)
    lines = np.concatenate([keyed_lines(text, prefixes) for text in texts])
    while len(lines) and not lines[-1]["words"]:
        lines = lines[:-1]
    is_faulty = (lines["words"] == 0) | (lines["words"] > MAX_WORDS)
    is_faulty[::3] |= np.isnan(lines["number"][::3])
    if is_faulty.any() or len(lines) % 3 or not len(lines):
        cause = f"expected entries of three lines: a probability, and two phrases of 1 to {MAX_WORDS} words"
        faulty_line = int(is_faulty.argmax()) if is_faulty.any() else len(lines)
        raise InputError(cause, path, faulty_line + 1)
    return lines.reshape(-1, 3)


def _from_terp(chunk: Chunk, path: str) -> Iterator[bytes]:
    """Turns TERp's lines into Meteor's. Of two probabilities, TERp uses the one that costs less."""
    for number, line in enumerate(chunk.text.split(b"\n"), chunk.first_line):
        if entry := TERP_ENTRY.fullmatch(line):
            yield from (b"%s\n%s\n%s\n" % (share, entry[3], entry[4]) for share in entry.group(1, 2) if share)
        elif line.strip():
            raise InputError("expected a probability, and two phrases in <p> and </p>", path, number)

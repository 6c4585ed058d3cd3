"""Marks that a decoder leaves in its output: removing them, and noticing when nobody did."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from extractor.arrays import Ids
from extractor.text.lines import line_offsets

PIECE = "▁".encode()
MIN_MARKED_SHARE = 0.1  # of sentences; real subwords mark most of them


@dataclass(frozen=True)
class Marks:
    """Describes one kind of subword mark: how a message shows it, how to find it, and how to remove it."""

    shown: str
    rare_byte: bytes  # part of every mark; text without it needs no search for the pattern
    pattern: re.Pattern[bytes]
    remove: Callable[[bytes], bytes]


def _join_pieces(text: bytes) -> bytes:
    lines = text.split(b"\n")
    for number, line in enumerate(lines):
        if PIECE in line:
            lines[number] = line.replace(b" ", b"").replace(PIECE, b" ")
    return b"\n".join(lines)


_BPE = re.compile(rb"@@(?: |$)", re.MULTILINE)
_SEGMENT = re.compile(rb"(?<!\S)\|\d+-\d+\|(?!\S)")
SUBWORDS = {
    "bpe": Marks("@@ ", b"@", _BPE, lambda text: _BPE.sub(b"", text)),
    "spm": Marks("▁", PIECE[1:2], re.compile(PIECE), _join_pieces),
    "segments": Marks("|0-1|", b"|", _SEGMENT, lambda text: _SEGMENT.sub(b"", text)),
}


class MarkTally:
    """Counts the sentences that have one kind of mark, to tell text in subwords from a stray mark."""

    def __init__(self, marks: Marks) -> None:
        self._marks = marks
        self._marked_sentences: set[int] = set()
        self._has_line_with_several = False

    def add(self, text: bytes, sentence_ids: Ids) -> int | None:
        """Counts a batch's marks, and returns the first row that has one."""
        if self._marks.rare_byte not in text:
            return None
        starts = [mark.start() for mark in self._marks.pattern.finditer(text)]
        if not starts:
            return None
        rows = np.searchsorted(line_offsets(text), starts, side="right") - 1
        self._marked_sentences.update(np.unique(sentence_ids[rows]).tolist())
        self._has_line_with_several |= bool((np.diff(rows) == 0).any())
        return int(rows[0])

    def is_common(self, sentences: int) -> bool:
        """Returns whether enough of this many sentences are marked.

        One sentence with at most one mark a line is never enough.
        """
        marked = len(self._marked_sentences)
        return (marked > 1 or self._has_line_with_several) and marked >= MIN_MARKED_SHARE * sentences

"""A batch of hypotheses or references."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np

from extractor.arrays import Floats, Ids, Offsets
from extractor.errors import InputError
from extractor.limits import COMPARED_PER_TOKEN, TOKENISED_PER_TOKEN
from extractor.text.lines import MissingFactorError, count_words, joined_lines, line_offsets, select_factors
from extractor.text.normalisers import lowered
from extractor.text.style import WORDS, TextStyle
from extractor.text.subwords import SUBWORDS
from extractor.text.tokenisers import TOKENISERS, tokenise, tokenise_as_tercom
from extractor.text.transcripts import NORMALISERS

Batch = TypeVar("Batch", bound="Segments")
Alternatives = Sequence[Sequence[str]]  # a segment's pieces in order, each with the texts that may stand there


@dataclass(frozen=True)
class Field:
    """Names a number that a metric reads for each hypothesis: a line of the file `name`, or that field of a list."""

    name: str
    is_file: bool = False
    lower_is_better: bool = False  # only for a file, whose reader checks this where the layout tells


@dataclass(eq=False)
class Segments:
    """Holds segments from one file, as UTF-8 in which each ends in a line feed. Stray bytes are allowed."""

    path: str
    line_numbers: Offsets
    sentence_ids: Ids
    text: bytes
    filtered: dict[str, bytes] = field(default_factory=dict, kw_only=True)  # by command; see filters.py
    fields: dict[Field, Floats] = field(default_factory=dict, kw_only=True)
    alternatives: dict[int, Alternatives] = field(default_factory=dict, kw_only=True)  # by row, as in sclite's trn
    given_rows: Offsets | None = field(default=None, kw_only=True)  # each one's place in an output, before the join
    # Whisper's normaliser costs more than any metric, so metrics share its result. The key is its name and its input.
    _normalised: dict[tuple[str, bytes], bytes] = field(default_factory=dict, init=False, repr=False)

    @staticmethod
    def of_lines(path: str, lines: Iterable[bytes], first_id: int = 0) -> Segments:
        """Returns the segments for consecutive lines of a file that has one segment a sentence."""
        ended = [line + b"\n" for line in lines]
        ids = np.arange(first_id, first_id + len(ended), dtype=np.int32)
        return Segments(path, ids.astype(np.int64) + 1, ids, b"".join(ended))

    @staticmethod
    def of_texts(path: str, texts: Sequence[str], first_id: int = 0) -> Segments:
        """Returns the segments for strings, which may have spaces at their ends, and line breaks."""
        ids = np.arange(first_id, first_id + len(texts), dtype=np.int32)
        return Segments(path, ids.astype(np.int64) + 1, ids, joined_lines(texts))

    def __len__(self) -> int:
        return len(self.sentence_ids)

    def lines(self) -> list[bytes]:
        """Returns the segments, without their line feeds."""
        return self.text.split(b"\n")[:-1]

    def take(self, rows: Offsets) -> Segments:
        """Returns the batch of these rows."""
        lines = self.lines()
        text = b"".join(lines[row] + b"\n" for row in rows)
        fields = {key: values[rows] for key, values in self.fields.items()}
        return Segments(self.path, self.line_numbers[rows], self.sentence_ids[rows], text, fields=fields)

    def refusal(self, row: int | np.integer, cause: str) -> InputError:
        """Returns an error that names this row's file and line."""
        return InputError(cause, self.path, int(self.line_numbers[row]))

    def unmarked(self, style: TextStyle) -> bytes:
        """Returns the text after the style's filter and removal of subword marks."""
        text = self.filtered[style.filter] if style.filter else self.text
        return SUBWORDS[style.subwords].remove(text) if style.subwords in SUBWORDS else text

    def styled(self, style: TextStyle, unit: int = WORDS) -> tuple[bytes, Offsets]:
        """Returns the text in this style, and its line offsets."""
        text = self.unmarked(style)
        if style.factors:
            try:
                text = select_factors(text, style.factors)
            except MissingFactorError as missing:
                row, word, factor = missing.args
                raise self.refusal(row, f"{word!r} has no factor {factor}; factors count from 0") from None
        if style.lowercase:
            text = lowered(text)
        if style.normalize in NORMALISERS or style.tokenize in TOKENISERS or style.tercom:
            self._check_lengths(text, style.max_tokens, TOKENISED_PER_TOKEN * style.max_tokens)  # before slow work
            if style.normalize in NORMALISERS:
                key = style.normalize, text
                if key not in self._normalised:
                    self._normalised[key] = NORMALISERS[style.normalize](text)
                text = self._normalised[key]
            if style.tokenize in TOKENISERS:
                text = tokenise(text, style.tokenize)
            if style.tercom:
                for _ in range(style.tercom_passes):
                    text = tokenise_as_tercom(text, style.tercom)
        most_characters = None if unit == WORDS else COMPARED_PER_TOKEN * style.max_tokens
        self._check_lengths(text, style.max_tokens, most_characters)
        return text, line_offsets(text)

    def longest_line(self) -> int:
        """Returns the longest segment's length in bytes."""
        return int(np.diff(line_offsets(self.text)).max(initial=0))

    def check_tokens(self, text: bytes, most: int) -> None:
        """Refuses a segment of over `most` tokens, for a metric with a limit of its own. `text` is what it sees."""
        counts = count_words(text)
        if (counts > most).any():
            row = np.argmax(counts > most)
            raise self.refusal(row, f"the segment has {counts[row]:,} tokens, and this metric's limit is {most:,}")

    def _check_lengths(self, text: bytes, most_tokens: int, most_characters: int | None) -> None:
        if len(text) <= 2 * most_tokens:
            return
        offsets = line_offsets(text)
        for row in np.flatnonzero(np.diff(offsets) > 2 * most_tokens):
            line = text[offsets[row] : offsets[row + 1] - 1].decode(errors="surrogateescape")
            tokens = len(line.split())
            if tokens > most_tokens:
                raise self.refusal(row, f"the segment has {tokens:,} tokens, and the limit is {most_tokens:,}")
            if most_characters and len(line) > most_characters:
                cause = f"the segment has {len(line):,} characters, and the limit is {most_characters:,}"
                raise self.refusal(row, cause)

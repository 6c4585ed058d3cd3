"""Marks side by side. A path may take a comma from one system, and the full stop in its place from another."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from unicodedata import category

from mert.combination.paired_marks import ANY_MARK, PairedMarks

# Tokenised text has a space between two marks.
TWO_SIGNS = re.compile(r"(?=([^\w\s])([^\w\s]| [.,;:!?](?!\S)))")
SENTENCE_ENDS = ".!?\u3002\uff01\uff1f\u0964\u061f"


class Punctuation:
    """Keeps a text's marks to the way of one line's inputs: paired as there, and side by side only as there."""

    def __init__(self, lines: Sequence[str]) -> None:
        self._lines = lines
        self._paired = PairedMarks(lines)

    def restyled(self, text: str) -> str | None:
        """Returns the tidied text, or None if it would have to lose a mark."""
        if not self._paired.are_paired(text):
            return None
        text = self._paired.tidied(text)
        return None if self._first_new(text) else text

    def tidied(self, text: str) -> str:
        """Returns the text without stray quotes and brackets, and with one of any two marks that no input has so.

        Of the two, a quote or bracket stays, or else the end of a sentence, or else the first.
        """
        text = self._paired.tidied(text)
        while pair := self._first_new(text):
            first, second = _marks_of(pair)
            if _worth(second) > _worth(first):
                text = text[: pair.start()] + text[pair.end(2) - 1 :]
            else:
                text = text[: pair.end(1)] + text[pair.end(2) :]
            if ANY_MARK.match(first) and ANY_MARK.match(second):  # the partner of the one that went
                text = self._paired.tidied(text)
        return text

    @cached_property
    def _known(self) -> set[tuple[str, str]]:
        return {_marks_of(pair) for line in self._lines for pair in _pairs(line)}

    def _first_new(self, text: str) -> re.Match[str] | None:
        return next((pair for pair in _pairs(text) if _marks_of(pair) not in self._known), None)


def _pairs(text: str) -> Iterator[re.Match[str]]:
    for pair in TWO_SIGNS.finditer(text):
        if all(category(mark).startswith("P") for mark in _marks_of(pair)):
            yield pair


def _marks_of(pair: re.Match[str]) -> tuple[str, str]:
    return pair[1], pair[2][-1]


def _worth(mark: str) -> tuple[bool, bool]:
    return bool(ANY_MARK.match(mark)), mark in SENTENCE_ENDS

"""References for grammar correction: learners' sentences, and each annotator's edits to them."""

from collections.abc import Sequence
from typing import NamedTuple


class GoldEdit(NamedTuple):
    """Replaces the source's words from `start` up to `end` by any one of the `corrections`."""

    start: int
    end: int
    corrections: tuple[str, ...]


class CorrectedSentence(NamedTuple):
    """Holds a learner's sentence, and each annotator's edits to it."""

    source: str
    edits: Sequence[Sequence[GoldEdit]]  # for each annotator, from left to right
    as_listed: Sequence[Sequence[GoldEdit]] = ()  # for each annotator whom the sentence names, in the file's order

    def corrected(self, annotator: int) -> str:
        """Returns the sentence with that annotator's edits; blank if it has fewer annotators."""
        if annotator >= len(self.edits):
            return ""
        source = self.source.split()
        pieces = []
        copied = 0
        for start, end, corrections in self.edits[annotator]:
            pieces += [*source[copied:start], corrections[0]]
            copied = max(copied, end)
        return " ".join(filter(None, [*pieces, *source[copied:]]))

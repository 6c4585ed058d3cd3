"""A hypothesis beside its reference, column by column: the edits that WER, CER and TER count."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

# The kinds of column. A deletion is a reference's word that the hypothesis lacks.
CORRECT, SUBSTITUTION, DELETION, INSERTION = "CSDI"
KINDS_OF_EDIT = ("substitutions", "deletions", "insertions", "shifts")  # only TER has the last


class Shift(NamedTuple):
    """Says which words TER moved, and where the first of them stood before and after, counting from 0."""

    words: str
    source: int
    target: int


class Alignment(NamedTuple):
    """Holds two texts with an item for each column: a word, a character, or None where only the other text has one.

    Attributes:
        operations: A letter for each column: C if it is correct, and else S, D or I.
        shifts: TER's shifts, in the order in which they were made. `hypothesis` is the text after them.
    """

    reference: Sequence[str | None]
    hypothesis: Sequence[str | None]
    operations: str
    shifts: Sequence[Shift] = ()

    @staticmethod
    def of(
        reference: Sequence[str], hypothesis: Sequence[str], operations: str, shifts: Sequence[Shift] = ()
    ) -> "Alignment":
        """Returns the alignment of texts that have no gaps yet."""
        above = _with_gaps(reference, operations, INSERTION)
        below = _with_gaps(hypothesis, operations, DELETION)
        return Alignment(above, below, operations, shifts)

    def counts(self) -> tuple[int, int, int, int]:
        """Returns the number of each of the KINDS_OF_EDIT."""
        count = self.operations.count
        return count(SUBSTITUTION), count(DELETION), count(INSERTION), len(self.shifts)

    def wrong_columns(self) -> Iterator[tuple[str, str | None, str | None]]:
        """Yields the operation, the reference's item and the hypothesis' item of each column that is not correct."""
        for column in zip(self.operations, self.reference, self.hypothesis, strict=True):
            if column[0] != CORRECT:
                yield column


def _with_gaps(items: Sequence[str], operations: str, gap: str) -> list[str | None]:
    if gap not in operations:
        return list(items)
    rest = iter(items)
    return [None if operation == gap else next(rest) for operation in operations]

"""What went wrong in an output: each sentence's alignment, and the commonest errors."""

import heapq
import html
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from extractor.errors import counted
from extractor.metrics.edit.alignment import DELETION, INSERTION, KINDS_OF_EDIT, SUBSTITUTION, Alignment
from mert.reporting.columns import Screen, columns_as_html, columns_as_text, padded, printable, visible, width_of
from mert.reporting.tables import as_html

LABELS = "REF  ", "HYP  "
SHIFT = "shift"


@dataclass(frozen=True, repr=False)
class AlignedSentence:
    """Holds a sentence beside its closest reference, both as the metric sees them. It shows itself in columns.

    Attributes:
        id: The sentence's key, or its number from 0.
        alignment: Its `reference`, `hypothesis`, `operations` and `shifts`.
        separator: What stands between columns: a space for words, and nothing for characters.
    """

    id: str | int
    alignment: Alignment
    separator: str

    def to_json(self) -> dict[str, Any]:
        """Returns the id and the alignment's fields."""
        shifts = [shift._asdict() for shift in self.alignment.shifts]
        return {"id": self.id, **self.alignment._asdict(), "shifts": shifts}

    def as_text(self, screen: Screen, prefix: str = "") -> str:
        """Returns a line with the counts, one for each shift, and the columns."""
        notes = "".join([f"{note}\n" for note in self._notes()])
        return prefix + notes + columns_as_text(self.alignment, LABELS, self.separator, screen)

    def __repr__(self) -> str:
        return self.as_text(Screen()).rstrip()

    def _repr_html_(self) -> str:
        notes = "<br>".join(map(html.escape, self._notes()))
        return f"<p>{notes}</p>\n{columns_as_html(self.alignment, LABELS, self.separator)}"

    def _notes(self) -> list[str]:
        counts = zip(self.alignment.counts(), KINDS_OF_EDIT, strict=True)
        edits = [counted(count, kind.removesuffix("s")) for count, kind in counts if count]
        notes = [f"sentence {self.id}: {', '.join(edits) or 'correct'}"]
        for words, source, target in self.alignment.shifts:
            notes.append(f'shift "{words}" from word {source + 1} to word {target + 1}')
        return list(map(printable, notes))


class AlignedSentences(list[AlignedSentence]):
    """A list of sentences that shows them all. So does a slice of it."""

    def __getitem__(self, index: Any) -> Any:
        found = super().__getitem__(index)
        return AlignedSentences(found) if isinstance(index, slice) else found

    def __repr__(self) -> str:
        return "\n\n".join(map(repr, self))

    def _repr_html_(self) -> str:
        return "".join(sentence._repr_html_() for sentence in self)


class CountedError(NamedTuple):
    """Holds an error and how often it was made. A deletion has no `hypothesis`, and an insertion no `reference`.

    For a shift, both are the words that were moved.
    """

    reference: str | None
    hypothesis: str | None
    times: int


@dataclass(frozen=True, repr=False)
class CommonErrors:
    """Holds the commonest errors of each kind, by falling count and then by their text. It shows itself as a table.

    Attributes:
        sentences: The number of sentences.
        wrong_sentences: How many of them have an error.
        shifts: Empty except under TER.
    """

    sentences: int
    wrong_sentences: int
    substitutions: list[CountedError]
    deletions: list[CountedError]
    insertions: list[CountedError]
    shifts: list[CountedError]

    @classmethod
    def of(cls, sentences: Iterable[AlignedSentence], top: int) -> Self:
        """Counts the errors, and keeps the `top` commonest of each kind."""
        counts: Counter[tuple[str, str | None, str | None]] = Counter()
        total = wrong = 0
        for sentence in sentences:
            total += 1
            if any(sentence.alignment.counts()):
                wrong += 1
                counts.update(sentence.alignment.wrong_columns())
                counts.update([(SHIFT, shift.words, shift.words) for shift in sentence.alignment.shifts])

        def commonest(operation: str) -> list[CountedError]:
            errors = (CountedError(*error[1:], times) for error, times in counts.items() if error[0] == operation)
            return heapq.nsmallest(top, errors, key=lambda error: (-error.times, error))

        return cls(total, wrong, *map(commonest, (SUBSTITUTION, DELETION, INSERTION, SHIFT)))

    @property
    def sentence_error_rate(self) -> float:
        """Returns the share of sentences with an error, in percent."""
        return 100 * self.wrong_sentences / self.sentences

    def to_json(self) -> dict[str, Any]:
        """Returns the attributes, with an object for each error."""
        totals = {name: getattr(self, name) for name in ("sentences", "wrong_sentences", "sentence_error_rate")}
        return totals | {kind: [error._asdict() for error in getattr(self, kind)] for kind in KINDS_OF_EDIT}

    def __repr__(self) -> str:
        rows = self._rows()
        widths = [max(map(width_of, column)) for column in zip(*rows, strict=True)]
        lines = [self._summary()]
        if self.wrong_sentences:
            for kind, times, reference, hypothesis in rows:
                cells = padded(kind, widths[0]), times.rjust(widths[1]), padded(reference, widths[2]), hypothesis
                lines.append("  ".join(cells).rstrip())
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        return f"<p>{self._summary()}</p>\n{as_html(self._rows(), labels=4)}"

    def _summary(self) -> str:
        share = f"{self.wrong_sentences} of {self.sentences} ({self.sentence_error_rate:.2f}%)"
        return f"sentences with an error: {share}"

    def _rows(self) -> list[list[str]]:
        rows = [["error", "times", "reference", "hypothesis"]]
        for kind in KINDS_OF_EDIT:
            for *texts, times in getattr(self, kind):
                rows.append([kind.removesuffix("s"), str(times), *(visible(text) if text else "" for text in texts)])
        return rows

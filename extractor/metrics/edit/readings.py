"""Edit distance between texts with alternatives, as in sclite's `{ colour / color }`."""

from collections.abc import Iterator, Sequence
from functools import cached_property, reduce
from itertools import accumulate, pairwise

import numpy as np

from extractor.metrics.edit.alignment import CORRECT, DELETION, INSERTION, SUBSTITUTION, Alignment

Slot = Sequence[Sequence[str]]  # the options for one piece of a text, each as its words
Row = list[np.ndarray]  # the costs, in an array for each of the hypothesis' options
Cell = tuple[int, int]  # in a row: the number of an option, and how many of its words are used
ROWS_KEPT = 256  # while tracing back; all rows of a recording would take gigabytes


class ClosestReadings:
    """Finds the closest readings of two texts. Of equally close ones it takes one with fewer substitutions, as sclite.

    The table has a row for each word of each of the reference's options. A cost's digits are the edits, the
    substitutions, minus the reference's words so far, and the deletions.
    """

    def __init__(self, reference: Sequence[Slot], hypothesis: Sequence[Slot]) -> None:
        self._reference = [piece for slot in reference for piece in _word_by_word(slot)]
        self._options = [option for slot in hypothesis for option in slot]
        ends = accumulate(map(len, hypothesis), initial=0)
        self._slots = [range(start, end) for start, end in pairwise(ends)]  # the numbers of each one's options
        self._slot_before = {option: before for before, slot in pairwise(self._slots) for option in slot}
        self._numbers: dict[str, int] = {}
        self._numbered = [
            np.array([self._numbers.setdefault(word, len(self._numbers)) for word in option], np.int64)
            for option in self._options
        ]

        self._radix = radix = 2 + sum(max(map(len, slot)) for slot in [*reference, *hypothesis])
        self._number_type = np.int64 if radix**4 < 2**62 else object
        self._insertion = radix**3
        self._match = -radix
        self._substitution = self._insertion + radix**2 - radix
        self._deletion = self._insertion - radix + 1
        self._ramps = [np.arange(len(words) + 1).astype(self._number_type) * self._insertion for words in self._options]

    def edits(self) -> int:
        """Returns the number of edits."""
        return sum(self.counts())

    def counts(self) -> tuple[int, ...]:
        """Returns the substitutions, deletions and insertions."""
        rest, deletions = divmod(self._least_cost, self._radix)
        edits, substitutions = divmod((rest + self.reference_length()) // self._radix, self._radix)
        return substitutions, deletions, edits - substitutions - deletions

    def reference_length(self) -> int:
        """Returns the number of words in the reference's reading."""
        return -(self._least_cost // self._radix) % self._radix

    def alignment(self) -> Alignment:
        """Returns the two readings, by tracing a cheapest path back."""
        columns: list[tuple[str | None, str | None, str]] = []
        cell = self._cheapest_end(self._last_row, self._slots[-1])
        for slot, row in self._last_first(self._reference, self._first_row()):
            rows_of_options = [list(accumulate(words, self._after_word, initial=row)) for words in slot]
            costs = [rows[-1][cell[0]][cell[1]] for rows in rows_of_options]
            best = costs.index(min(costs))
            for word, (above, below) in reversed(list(zip(slot[best], pairwise(rows_of_options[best]), strict=True))):
                cell = self._trace_row(word, above, below, cell, columns)
        row = self._first_row()
        option, used = self._after_a_word(row, cell)
        while used:
            columns.append((None, self._options[option][used - 1], INSERTION))
            option, used = self._after_a_word(row, (option, used - 1))
        columns.reverse()
        operations = "".join(column[2] for column in columns)
        return Alignment([column[0] for column in columns], [column[1] for column in columns], operations)

    @cached_property
    def _last_row(self) -> Row:
        return reduce(self._after_slot, self._reference, self._first_row())

    @cached_property
    def _least_cost(self) -> int:
        option, used = self._cheapest_end(self._last_row, self._slots[-1])
        return int(self._last_row[option][used])

    def _first_row(self) -> Row:
        unreached = self._radix * self._insertion
        first_ramp, *later_ramps = self._ramps
        return self._with_insertions([first_ramp, *(ramp + unreached for ramp in later_ramps)])

    def _after_slot(self, row: Row, slot: Slot) -> Row:
        rows = [reduce(self._after_word, words, row) for words in slot]
        return [reduce(np.minimum, costs) for costs in zip(*rows, strict=True)]

    def _after_word(self, row: Row, word: str) -> Row:
        number = self._numbers.get(word, -1)
        below = [costs + self._deletion for costs in row]
        for costs, above, option in zip(below, row, self._numbered, strict=True):
            steps = np.where(option == number, self._match, self._substitution).astype(self._number_type)
            costs[1:] = np.minimum(costs[1:], above[:-1] + steps)
        return self._with_insertions(below)

    def _with_insertions(self, row: Row) -> Row:
        """Lets each cell be reached from the left, also from the best end of the slot before."""
        result: Row = []
        entry = row[0][0]
        for slot in self._slots:
            for option in slot:
                costs = row[option].copy()
                ramp = self._ramps[option]
                costs[0] = min(costs[0], entry)
                result.append(np.minimum.accumulate(costs - ramp) + ramp)
            entry = min(result[option][-1] for option in slot)
        return result

    def _last_first(self, slots: Sequence[Slot], first_row: Row) -> Iterator[tuple[Slot, Row]]:
        """Yields each slot with the row before it, from the last slot to the first."""
        if len(slots) <= ROWS_KEPT:
            rows = accumulate(slots, self._after_slot, initial=first_row)
            yield from reversed(list(zip(slots, rows, strict=False)))
            return
        half = len(slots) // 2
        yield from self._last_first(slots[half:], reduce(self._after_slot, slots[:half], first_row))
        yield from self._last_first(slots[:half], first_row)

    def _trace_row(
        self, word: str, above: Row, row: Row, cell: Cell, columns: list[tuple[str | None, str | None, str]]
    ) -> Cell:
        """Adds the columns of the path in this word's row, last first. Returns the path's cell in the row above."""
        while True:
            option, used = self._after_a_word(row, cell)
            cost = row[option][used]
            if not used or cost == above[option][used] + self._deletion:
                columns.append((word, None, DELETION))
                return option, used
            other = self._options[option][used - 1]
            cell = option, used - 1
            if cost == above[option][used - 1] + (self._match if word == other else self._substitution):
                columns.append((word, other, CORRECT if word == other else SUBSTITUTION))
                return cell
            columns.append((None, other, INSERTION))

    def _after_a_word(self, row: Row, cell: Cell) -> Cell:
        """Steps from an option's start to the end of the slot before, until a word or the text's start is reached."""
        while cell[1] == 0 and cell[0] in self._slot_before:
            cell = self._cheapest_end(row, self._slot_before[cell[0]])
        return cell

    def _cheapest_end(self, row: Row, slot: range) -> Cell:
        option = min(slot, key=lambda option: row[option][-1])
        return option, len(self._options[option])


def _word_by_word(slot: Slot) -> list[Slot]:
    """Cuts a piece without alternatives into words, so that ROWS_KEPT bounds the memory."""
    return [[[word]] for word in slot[0]] if len(slot) == 1 else [slot]

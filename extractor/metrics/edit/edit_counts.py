"""Substitutions, deletions and insertions under WER and CER, for a segment of any length or with alternatives."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from extractor.arrays import Floats, Offsets
from extractor.corpus.references import References
from extractor.limits import MAX_RECORDING_TOKENS, MAX_TOKENS
from extractor.text.segments import Alternatives, Segments
from extractor.text.style import WORDS, TextStyle

Units = Sequence[int] | str  # numbered words, or characters
Slots = Sequence[Sequence[Units]]  # a segment's pieces in order, each with its options
Row = list[np.ndarray]
FIRST_BAND = 64  # rapidfuzz widens it as needed, so that like texts cost little


class EditCounts(NamedTuple):
    """Holds the number of edits of each kind."""

    substitutions: int
    deletions: int
    insertions: int


class _Match(NamedTuple):
    """Holds a hypothesis' edits against one reference."""

    edits: int
    reference_length: int
    details: EditCounts | tuple[Units, Units]  # the counts, or the reference and the hypothesis to count them from

    def counts(self) -> EditCounts:
        return self.details if isinstance(self.details, EditCounts) else _counted(*self.details)

    def rank(self) -> tuple[Fraction, int]:
        return Fraction(self.edits, self.reference_length or 1), self.reference_length


class EditCounter:
    """Counts each hypothesis' edits against the reference with the lowest rate; of equals the shortest."""

    def __init__(self, references: References, style: TextStyle, unit: int) -> None:
        self._style = replace(style, max_tokens=MAX_RECORDING_TOKENS)
        self._unit = unit
        self._styled = references.styled(self._style, unit)
        self._alternatives = {place: self._in_style(slots) for place, slots in references.alternatives.items()}
        if unit == WORDS:
            self._styled.check_has_words()

    def statistics(self, hypotheses: Segments) -> Floats:
        """Returns the edits and the reference's length, as the compiled kernel gives them."""
        rows = [(match.edits, match.reference_length) for match in self._best(hypotheses)]
        return np.array(rows, np.float32).reshape(-1, 2)

    def counts(self, hypotheses: Segments) -> Offsets:
        """Returns an array (hypotheses, 3) in the order of EditCounts."""
        return np.array([match.counts() for match in self._best(hypotheses)])

    def _best(self, hypotheses: Segments) -> Iterator[_Match]:
        lines = hypotheses.styled(self._style, self._unit)[0].decode(errors="surrogateescape").split("\n")
        for row, (sentence, line) in enumerate(zip(hypotheses.sentence_ids.tolist(), lines, strict=False)):
            slots = self._in_style(hypotheses.alternatives[row]) if row in hypotheses.alternatives else None
            yield min(self._against_each(sentence, line, slots), key=_Match.rank)

    def _against_each(self, sentence: int, line: str, hypothesis_slots: Alternatives | None) -> Iterator[_Match]:
        numbers: dict[str, int] = {}

        def units(text: str) -> Units:
            words = text.split()
            if self._unit != WORDS:
                return " ".join(words)
            return [numbers.setdefault(word, len(numbers)) for word in words]

        hypothesis = units(line)
        texts = self._styled.all_of_sentence(sentence)
        for file, text in enumerate(texts):
            reference_slots = self._alternatives.get((sentence, file))
            if not (text or reference_slots) and any(texts):  # this reference is absent
                continue
            if self._unit == WORDS and (reference_slots or hypothesis_slots):
                of_reference = [list(map(units, slot)) for slot in reference_slots or [[text]]]
                of_hypothesis = [list(map(units, slot)) for slot in hypothesis_slots or [[line]]]
                counts, length = _closest_readings(of_reference, of_hypothesis)
                yield _Match(sum(counts), length, counts)
            else:
                reference = units(text)
                edits = Levenshtein.distance(reference, hypothesis, score_hint=FIRST_BAND)
                yield _Match(edits, len(reference), (reference, hypothesis))

    def _in_style(self, slots: Alternatives) -> Alternatives:
        pieces = Segments.of_lines("the alternatives", (text.encode() for slot in slots for text in slot))
        texts = iter(pieces.styled(self._styled.reference_style)[0].decode().split("\n"))
        return [[next(texts) for _ in slot] for slot in slots]


def _counted(reference: Units, hypothesis: Units) -> EditCounts:
    hint = FIRST_BAND if len(reference) > MAX_TOKENS else None  # a hint can change which of equal alignments is found
    kinds = [edit.tag for edit in Levenshtein.editops(reference, hypothesis, score_hint=hint)]
    return EditCounts(*map(kinds.count, ("replace", "delete", "insert")))


def _closest_readings(reference: Slots, hypothesis: Slots) -> tuple[EditCounts, int]:
    """Returns the counts and the reference's length of the closest readings.

    Of equally close ones it takes one with fewer substitutions, as sclite does. It is edit distance with a row for each
    word of each of the reference's options. A row holds an array of costs for each of the hypothesis' options. A cost's
    digits are the edits, the substitutions, minus the reference's words so far, and the deletions.
    """
    longest_options = [max(map(len, slot)) for slot in [*reference, *hypothesis]]
    radix = 2 + sum(longest_options)
    number_type = np.int64 if radix**4 < 2**62 else object
    insertion = radix**3
    match = -radix
    substitution = insertion + radix**2 - radix
    deletion = insertion - radix + 1
    options = [np.array(option, np.int64) for slot in hypothesis for option in slot]
    ramps = [np.arange(len(words) + 1).astype(number_type) * insertion for words in options]

    def with_insertions(row: Row) -> Row:
        """Lets each cell be reached from the left, also from the best end of the slot before."""
        result: Row = []
        entry = row[0][0]
        for slot in hypothesis:
            for _ in slot:
                costs = row[len(result)].copy()
                ramp = ramps[len(result)]
                costs[0] = min(costs[0], entry)
                result.append(np.minimum.accumulate(costs - ramp) + ramp)
            entry = min(costs[-1] for costs in result[-len(slot) :])
        return result

    def after(row: Row, words: Units) -> Row:
        for word in words:
            below = [costs + deletion for costs in row]
            for costs, above, option in zip(below, row, options, strict=True):
                steps = np.where(option == word, match, substitution).astype(number_type)
                costs[1:] = np.minimum(costs[1:], above[:-1] + steps)
            row = with_insertions(below)
        return row

    unreached = radix * insertion
    first_ramp, *later_ramps = ramps
    row = with_insertions([first_ramp, *(ramp + unreached for ramp in later_ramps)])
    for slot in reference:
        rows = [after(row, option) for option in slot]
        row = [np.min(costs, axis=0) for costs in zip(*rows, strict=True)]
    last_options = row[-len(hypothesis[-1]) :]
    cost = int(min(costs[-1] for costs in last_options))
    rest, deletions = divmod(cost, radix)
    length = -rest % radix
    edits, substitutions = divmod((rest + length) // radix, radix)
    return EditCounts(substitutions, deletions, edits - substitutions - deletions), length

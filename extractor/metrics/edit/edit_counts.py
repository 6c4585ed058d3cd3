"""Substitutions, deletions and insertions under WER and CER, for a segment of any length or with alternatives."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from extractor.arrays import Floats, Offsets
from extractor.limits import MAX_RECORDING_TOKENS, MAX_TOKENS
from extractor.text.references import Alternatives, References
from extractor.text.segments import Segments
from extractor.text.style import WORDS, TextStyle

Units = Sequence[int] | str  # numbered words, or characters
FIRST_BAND = 64  # rapidfuzz widens it as needed, so that like texts cost little


class EditCounts(NamedTuple):
    substitutions: int
    deletions: int
    insertions: int


class EditCounter:
    """Each hypothesis counts against the reference with the lowest rate; of equals the shortest."""

    def __init__(self, references: References, style: TextStyle, unit: int) -> None:
        self._style, self._unit = replace(style, max_tokens=MAX_RECORDING_TOKENS), unit
        self._styled = references.styled(self._style, unit)
        self._alternatives = {place: self._in_style(own) for place, own in references.alternatives.items()}
        if unit == WORDS:
            self._styled.check_has_words()

    def statistics(self, hypotheses: Segments) -> Floats:
        """The edits and the reference's length, as the compiled kernel gives them."""
        return np.array([(edits, length) for edits, length, _ in self._best(hypotheses)], np.float32).reshape(-1, 2)

    def counts(self, hypotheses: Segments) -> Offsets:
        """An array (hypotheses, 3) in the order of EditCounts."""
        return np.array(
            [found if isinstance(found, EditCounts) else _counted(*found) for *_, found in self._best(hypotheses)]
        )

    def _best(self, hypotheses: Segments) -> Iterator[tuple[int, int, EditCounts | tuple[Units, Units]]]:
        lines = hypotheses.styled(self._style, self._unit)[0].decode(errors="surrogateescape").split("\n")
        for sentence, line in zip(hypotheses.sentence_ids.tolist(), lines, strict=False):
            yield min(self._against_each(sentence, line), key=lambda own: (Fraction(own[0], own[1] or 1), own[1]))

    def _against_each(self, sentence: int, line: str) -> Iterator[tuple[int, int, EditCounts | tuple[Units, Units]]]:
        numbers: dict[str, int] = {}

        def units(text: str) -> Units:
            words = text.split()
            return (
                [numbers.setdefault(word, len(numbers)) for word in words] if self._unit == WORDS else " ".join(words)
            )

        hypothesis, texts = units(line), self._styled.all_of_sentence(sentence)
        for file, text in enumerate(texts):
            if self._unit == WORDS and (slots := self._alternatives.get((sentence, file))):
                counts, length = _against_alternatives([list(map(units, slot)) for slot in slots], hypothesis)
                yield sum(counts), length, counts
            elif text or not any(texts):
                reference = units(text)
                edits = Levenshtein.distance(reference, hypothesis, score_hint=FIRST_BAND)
                yield edits, len(reference), (reference, hypothesis)

    def _in_style(self, slots: Alternatives) -> Alternatives:
        pieces = Segments.of_lines("the alternatives", (text.encode() for slot in slots for text in slot))
        texts = iter(pieces.styled(self._styled.reference_style)[0].decode().split("\n"))
        return [[next(texts) for _ in slot] for slot in slots]


def _counted(reference: Units, hypothesis: Units) -> EditCounts:
    hint = FIRST_BAND if len(reference) > MAX_TOKENS else None  # a hint can change which of equal alignments is found
    kinds = [edit.tag for edit in Levenshtein.editops(reference, hypothesis, score_hint=hint)]
    return EditCounts(*map(kinds.count, ("replace", "delete", "insert")))


def _against_alternatives(slots: Sequence[Sequence[Units]], hypothesis: Units) -> tuple[EditCounts, int]:
    """The counts and the length of the closest reading; of equals, as in sclite, one with fewer substitutions.

    It is edit distance with a row for each word of each option. A cost's digits are the edits, the substitutions, and
    minus the reference words so far.
    """
    words, radix = np.array(hypothesis, np.int64), 1 << 20
    edit = radix * radix
    ramp = np.arange(len(words) + 1) * edit

    def after(row: Offsets, option: Units) -> Offsets:
        for word in option:
            diagonal = row[:-1] + np.where(words == word, 0, edit + radix)
            row = np.append(row[0] + edit, np.minimum(diagonal, row[1:] + edit)) - 1
            row = np.minimum.accumulate(row - ramp) + ramp  # any run of insertions
        return row

    row = ramp
    for slot in slots:
        row = np.min([after(row, option) for option in slot], axis=0)
    length = -int(row[-1]) % radix
    edits, substitutions = divmod((int(row[-1]) + length) // radix, radix)
    deletions = (edits - substitutions + length - len(words)) // 2
    return EditCounts(substitutions, deletions, edits - substitutions - deletions), length

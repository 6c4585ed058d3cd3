"""Aligns hypotheses with their closest references, for segments of any length or with alternatives."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Editops, Levenshtein

from extractor.arrays import Floats
from extractor.corpus.references import References
from extractor.limits import MAX_TOKENS
from extractor.metrics.edit.alignment import CORRECT, DELETION, INSERTION, SUBSTITUTION, Alignment
from extractor.metrics.edit.readings import ClosestReadings
from extractor.text.segments import Alternatives, Segments
from extractor.text.style import WORDS, TextStyle

FIRST_BAND = 64  # rapidfuzz widens it as needed, so that like texts cost little
OPERATION_OF_TAG = {"replace": SUBSTITUTION, "delete": DELETION, "insert": INSERTION}


class TextPair(NamedTuple):
    """Holds two lists of words, or two strings of characters. Of their cheapest alignments it takes jiwer's."""

    reference: Sequence[str]
    hypothesis: Sequence[str]

    def edits(self) -> int:
        """Returns the number of edits, which is quicker to find than their kinds."""
        return Levenshtein.distance(self.reference, self.hypothesis, score_hint=FIRST_BAND)

    def counts(self) -> tuple[int, ...]:
        """Returns the substitutions, deletions and insertions."""
        tags = [edit.tag for edit in self._editops()]
        return tuple(map(tags.count, OPERATION_OF_TAG))

    def reference_length(self) -> int:
        """Returns the number of the reference's words or characters."""
        return len(self.reference)

    def alignment(self) -> Alignment:
        """Returns the two texts in columns."""
        operations = ""
        done = 0  # of the reference's items
        if self.reference != self.hypothesis:
            for edit in self._editops():
                operations += CORRECT * (edit.src_pos - done) + OPERATION_OF_TAG[edit.tag]
                done = edit.src_pos if edit.tag == "insert" else edit.src_pos + 1
        operations += CORRECT * (len(self.reference) - done)
        return Alignment.of(self.reference, self.hypothesis, operations)

    def _editops(self) -> Editops:
        # A hint can change which of equal alignments is found, so only the longest texts get one.
        hint = FIRST_BAND if len(self.reference) > MAX_TOKENS else None
        return Levenshtein.editops(self.reference, self.hypothesis, score_hint=hint)


Pair = TextPair | ClosestReadings


class Aligner:
    """Compares each hypothesis with the reference that gives the lowest rate; of equals the shortest."""

    def __init__(self, references: References, style: TextStyle, unit: int) -> None:
        self._style = style
        self._unit = unit
        self._styled = references.styled(style, unit)
        self._alternatives = {place: self._in_style(slots) for place, slots in references.alternatives.items()}
        if unit == WORDS:
            self._styled.check_has_words()

    def statistics(self, hypotheses: Segments) -> Floats:
        """Returns the edits and the reference's length, as the compiled kernel gives them."""
        rows = [(pair.edits(), pair.reference_length()) for pair in self._closest(hypotheses)]
        return np.array(rows, np.float32).reshape(-1, 2)

    def statistics_and_counts(self, hypotheses: Segments) -> Floats:
        """Returns those two columns, and then the substitutions, deletions and insertions."""
        rows = []
        for pair in self._closest(hypotheses):
            counts = pair.counts()
            rows.append((sum(counts), pair.reference_length(), *counts))
        return np.array(rows, np.float32).reshape(-1, 5)

    def alignments(self, hypotheses: Segments) -> Iterator[Alignment]:
        """Yields each hypothesis' alignment."""
        return (pair.alignment() for pair in self._closest(hypotheses))

    def _closest(self, hypotheses: Segments) -> Iterator[Pair]:
        for row, (sentence, line) in enumerate(_styled_lines(hypotheses, self._style, self._unit)):
            slots = self._in_style(hypotheses.alternatives[row]) if row in hypotheses.alternatives else None
            pairs = list(self._with_each_reference(sentence, line, slots))
            yield pairs[0] if len(pairs) == 1 else min(pairs, key=_rank)

    def _with_each_reference(self, sentence: int, line: str, hypothesis_slots: Alternatives | None) -> Iterator[Pair]:
        texts = self._styled.all_of_sentence(sentence)
        for file, text in enumerate(texts):
            reference_slots = self._alternatives.get((sentence, file))
            if not (text or reference_slots) and any(texts):  # this reference is absent
                continue
            if self._unit != WORDS:
                yield TextPair(" ".join(text.split()), " ".join(line.split()))
            elif reference_slots or hypothesis_slots:
                of_reference = [list(map(str.split, slot)) for slot in reference_slots or [[text]]]
                of_hypothesis = [list(map(str.split, slot)) for slot in hypothesis_slots or [[line]]]
                yield ClosestReadings(of_reference, of_hypothesis)
            else:
                yield TextPair(text.split(), line.split())

    def _in_style(self, slots: Alternatives) -> Alternatives:
        pieces = Segments.of_lines("the alternatives", (text.encode() for slot in slots for text in slot))
        texts = iter(pieces.styled(self._styled.reference_style)[0].decode().split("\n"))
        return [[next(texts) for _ in slot] for slot in slots]


def with_fewest_edits(
    align: Callable[[list[str], list[str]], Alignment], references: References, style: TextStyle, hypotheses: Segments
) -> Iterator[Alignment]:
    """Yields each hypothesis' alignment with the first of the references that need the fewest edits, as under TER."""
    styled = references.styled(style)
    for sentence, line in _styled_lines(hypotheses, style, WORDS):
        alignments = [align(text.split(), line.split()) for text in styled.of_sentence(sentence)]
        yield min(alignments, key=lambda alignment: sum(alignment.counts()))


def _styled_lines(hypotheses: Segments, style: TextStyle, unit: int) -> Iterator[tuple[int, str]]:
    lines = hypotheses.styled(style, unit)[0].decode(errors="surrogateescape").split("\n")
    return zip(hypotheses.sentence_ids.tolist(), lines, strict=False)


def _rank(pair: Pair) -> tuple[Fraction, int]:
    length = pair.reference_length()
    return Fraction(pair.edits(), length or 1), length

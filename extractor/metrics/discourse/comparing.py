"""How a metric over trees gets from a batch of text to each hypothesis' scores against its best reference."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

import numpy as np

from extractor.arrays import Floats
from extractor.corpus.references import StyledReferences
from extractor.errors import InputError
from extractor.text.lines import decoded_lines
from extractor.text.segments import Segments

View = TypeVar("View")
MAX_TOKENS = 500
MAX_CHARACTERS = 5000  # the parser splits punctuation off, and so may see far more tokens


def check_english(language: str) -> None:
    """Refuses any language but English, the only one that our parser knows."""
    if language != "en":
        raise InputError(f"our parser is for English, and this is lang:{language}")


def best_scores(
    references: StyledReferences,
    views_of: Callable[[Mapping[str, tuple[str, int]]], Mapping[str, View]],
    compare: Callable[[View, View], Sequence[float]],
) -> Callable[[Segments], Floats]:
    """Returns a metric's function from hypotheses to rows: the scores against the best reference, and then 1.

    `views_of` turns texts into whatever `compare` takes, such as trees. It gets each distinct text of a batch once,
    with its file and line for messages. The best reference is the one whose scores have the highest sum.
    """
    by_file = {file: parsable_lines(file, file.styled(references.reference_style)[0]) for file in references.files}

    def statistics(hypotheses: Segments) -> Floats:
        texts = parsable_lines(hypotheses, hypotheses.styled(references.style)[0])
        rows = list(zip(hypotheses.sentence_ids.tolist(), texts, strict=True))
        origins = {text: (hypotheses.path, int(at)) for text, at in zip(texts, hypotheses.line_numbers, strict=True)}
        references_of = {}
        for sentence in dict(rows):
            places = {lines[sentence]: (file.path, sentence + 1) for file, lines in by_file.items()}
            references_of[sentence] = list(filter(None, places)) or [""]
            origins |= places
        views = views_of(origins)
        scores = {}
        for sentence, text in dict.fromkeys(rows):
            by_reference = [compare(views[text], views[reference]) for reference in references_of[sentence]]
            scores[sentence, text] = max(by_reference, key=sum)
        return np.array([[*scores[row], 1] for row in rows], np.float32)

    return statistics


def parsable_lines(segments: Segments, text: bytes) -> list[str]:
    """Returns the lines of `text`, with single spaces. Refuses a segment that is too long for the parser."""
    segments.check_tokens(text, MAX_TOKENS)
    lines = [" ".join(line.split()) for line in decoded_lines(text)]
    for row, line in enumerate(lines):
        if len(line) > MAX_CHARACTERS:
            cause = f"the segment has {len(line):,} characters; the parser takes {MAX_CHARACTERS:,}"
            raise segments.refusal(row, cause)
    return lines

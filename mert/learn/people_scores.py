"""Scores for each segment of each system, from people or from a submitted metric."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from extractor.arrays import Doubles, Offsets
from extractor.errors import InputError, counted
from extractor.io.inputs import read_lines
from extractor.io.values import parse_number

UNRATED = ("none", "nan", "")


def read_scores_by_system(path: str) -> dict[str, list[float]]:
    """Reads mt-metrics-eval's lines of `system score`. What nobody rated is NaN."""
    scores = defaultdict(list)
    for line_number, line in enumerate(read_lines(path), 1):
        fields = line.split()
        if len(fields) == 2:
            scores[fields[0]].append(_score_of(fields[1], path, line_number))
        elif fields:
            raise InputError("expected a system's name and a score", path, line_number)
    return dict(scores)


def read_segment_scores(path: str, systems: Sequence[str], sentence_count: int) -> Doubles:
    """Returns a file of `system score` lines as an array (systems, sentences). A system that it lacks has NaN."""
    scores = read_scores_by_system(path)
    rows = [scores.get(system, [math.nan] * sentence_count) for system in systems]
    for system, row in zip(systems, rows, strict=True):
        if len(row) != sentence_count:
            cause = f"has {counted(len(row), 'score')} for {system}, but there are {sentence_count} lines"
            raise InputError(cause, path)
    return np.array(rows)


def read_one_systems_scores(path: str, sentence_count: int) -> list[float]:
    """Reads a number from each line. A blank line or `None` stands for a segment that nobody rated."""
    lines = read_lines(path)
    if len(lines) < sentence_count or any(lines[sentence_count:]):
        raise InputError(f"has {counted(len(lines), 'line')}, but there are {sentence_count} sentences", path)
    return [_score_of(line, path, number) for number, line in enumerate(lines[:sentence_count], 1)]


def preferences_of(scores: Doubles) -> Offsets:
    """Returns a row for each pair of a sentence's scores that differ: the sentence, the better system, the worse."""
    by_sentence = scores.T
    return np.argwhere(by_sentence[:, :, None] > by_sentence[:, None, :])


def _score_of(text: str, path: str, line_number: int) -> float:
    return math.nan if text.lower() in UNRATED else parse_number(text, path, line_number)

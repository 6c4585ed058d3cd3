"""Scores one ordinary sentence without threads, batches or checks, which would cost ten times the metric."""

import re
from collections.abc import Sequence

import numpy as np

from extractor.metrics.base import WordMetric
from extractor.objective.objective import Objective
from extractor.text.scripts import unsplit_script
from extractor.text.segments import Segments
from extractor.text.words import Words

MAX_BYTES = 1000  # in a segment, which so is within every metric's limit
MAY_BE_SUBWORD_MARK = re.compile("@@|\u2581|\\|".encode())
FIRST_SENTENCE = np.zeros(1, np.int32)
NO_LINES = np.zeros(0, np.int64)


class SentenceScorer:
    """Scores single sentences, for a loop that asks for one at a time. Threads may share it."""

    def __init__(self, objective: Objective) -> None:
        self._merge = objective.metric()
        self._metrics = [
            metric
            for metric in self._merge.members
            if isinstance(metric, WordMetric) and metric.compares_literally
            if metric.style and not metric.style.tercom  # tercom's tokeniser treats the two sides differently
            if metric.style.normalize != "english"  # which checks the references' language
        ]

    def score(self, hypothesis: bytes, references: Sequence[bytes]) -> float | None:
        """Returns the score, or None where the Scorer is needed: for other metrics, or text that it may refuse."""
        lines = [hypothesis, *references, b""]
        text = b"\n".join(lines)
        is_ordinary = max(map(len, lines)) <= MAX_BYTES and not MAY_BE_SUBWORD_MARK.search(text)
        if len(self._metrics) < len(self._merge.members) or not is_ordinary or unsplit_script(b"\n".join(references)):
            return None
        segments = Segments("", NO_LINES, FIRST_SENTENCE, text)
        rows = []
        for metric in self._metrics:
            assert metric.style
            styled, offsets = segments.styled(metric.style, metric.unit)
            spans = np.array([offsets[at : at + 2] for at in range(1, len(lines) - 1)])
            words = Words(styled, offsets[:2], FIRST_SENTENCE, styled, spans, metric.unit)
            rows += metric.statistics(words)[0].tolist()
        return self._merge.score(np.array(rows))

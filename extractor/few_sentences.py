"""Scores a few ordinary sentences without tables, batches or threads, which would cost ten times the metric."""

import re
from collections.abc import Sequence
from typing import Self, cast

import numpy as np

from extractor.arrays import Floats
from extractor.corpus.mismatches import SAMPLE_SENTENCES, MetricView, is_enough_to_judge, mismatch_of
from extractor.metrics.base import Metric, WordMetric
from extractor.metrics.edit.wer import Wer
from extractor.metrics.merge import Merge
from extractor.text.lines import joined_lines
from extractor.text.scripts import unsplit_script
from extractor.text.segments import Segments
from extractor.text.style import WORDS
from extractor.text.subwords import SUBWORDS
from extractor.text.words import Words

MAX_SENTENCES = SAMPLE_SENTENCES  # so the check of style sees them all
MAX_BYTES = 1000  # in a segment, which so is within every metric's limit
SUBWORD_MARKS = re.compile("@@|\u2581|\\|".encode())
SENTENCE_IDS = np.arange(MAX_SENTENCES, dtype=np.int32)
NO_LINES = np.zeros(0, np.int64)


class FewSentences:
    """Computes an objective's statistics for a loop that asks again and again. Threads may share it.

    It takes only text that the Scorer and the checks would pass, and so never refuses any.
    """

    def __init__(self, merge: Merge, views: Sequence[MetricView]) -> None:
        self.merge = merge
        self.metrics = cast("Sequence[WordMetric]", merge.members)
        self._views = views

    @classmethod
    def of(cls, merge: Merge, views: Sequence[MetricView]) -> Self | None:
        """Returns the scorer, or None if a member needs more than the words of a sentence and its references."""
        return cls(merge, views) if all(map(_needs_only_words, merge.members)) else None

    def words(self, hypotheses: Sequence[str], reference_files: Sequence[Sequence[str]]) -> list[Words] | None:
        """Returns the words that each member sees, or None for text that needs the Scorer.

        There are at most MAX_SENTENCES hypotheses, and each file has a reference for each.
        """
        count = len(hypotheses)
        text = b"".join(map(joined_lines, (hypotheses, *reference_files)))
        lines = text.split(b"\n")[:-1]
        if max(map(len, lines)) > MAX_BYTES or not all(lines) or SUBWORD_MARKS.search(text):
            return None
        is_judged = is_enough_to_judge(lines[:count])
        ids = SENTENCE_IDS[:count]
        segments = Segments("", NO_LINES, ids, text)
        words = []
        for metric, view in zip(self.metrics, self._views, strict=True):
            styled, offsets = segments.styled(view.style, metric.unit)
            references_start = offsets[count]
            if metric.unit == WORDS and unsplit_script(styled[references_start:]):
                return None
            if is_judged:
                first_references = styled[references_start : offsets[2 * count]]
                if mismatch_of(styled[:references_start].decode(), first_references.decode(), view):
                    return None
            spans = np.array([offsets[first : first + count + 1] for first in range(count, len(lines), count)])
            words.append(Words(styled, offsets[: count + 1], ids, styled, spans, metric.unit))
        return words

    def statistics(self, words: Sequence[Words]) -> Floats:
        """Returns each sentence's statistics, with the members' side by side."""
        of_members = list(map(WordMetric.statistics, self.metrics, words))
        return of_members[0] if len(of_members) == 1 else np.hstack(of_members)


def _needs_only_words(metric: Metric) -> bool:
    style = metric.style
    if not (style and metric.compares_literally and type(metric).prepare in (WordMetric.prepare, Wer.prepare)):
        return False
    treats_sides_differently = style.tercom or style.subwords in SUBWORDS
    may_refuse = style.filter or style.factors or style.normalize == "english"
    return not (treats_sides_differently or may_refuse)

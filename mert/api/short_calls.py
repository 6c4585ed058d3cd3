"""Calls of the API on a few sentences, as a training loop makes them. What a metric's name resolves to is kept."""

from functools import cached_property, lru_cache
from itertools import chain
from typing import Any

import numpy as np

from extractor.few_sentences import MAX_SENTENCES, FewSentences
from extractor.metrics.base import WordMetric
from extractor.objective.objective import Objective
from extractor.scoring import style_check_of
from extractor.text.words import Words
from mert.api.objectives import Metrics, parse_settings, text_objective
from mert.reporting.figures import as_quoted
from mert.reporting.quoted import full_signatures
from mert.reporting.scorecard import Evaluation, named_counts, with_counts


class ShortScorer:
    """Returns what the API's three scoring functions do, from the words of a few sentences."""

    def __init__(self, objective: Objective, few: FewSentences) -> None:
        self.few = few
        self._objective = objective
        self._signatures = lru_cache(lambda reference_count: full_signatures(objective, reference_count))

    @cached_property
    def _counting_metrics(self) -> list[Any]:
        return list(map(with_counts, self.few.metrics))

    def score(self, words: list[Words]) -> float:
        """Returns the maximised value of the sentences together."""
        return self.few.merge.score(np.add.reduce(self.few.statistics(words), dtype=np.float64))

    def segment_scores(self, words: list[Words]) -> list[float]:
        """Returns each sentence's maximised value."""
        return list(self.few.merge.scores(self.few.statistics(words), of_sentences=True).tolist())

    def evaluations(self, words: list[Words], reference_count: int) -> list[Evaluation]:
        """Returns each member's quoted figure, with its counts of edits."""
        evaluations = []
        signatures = self._signatures(reference_count)
        for position, metric in enumerate(self.few.metrics):
            rows = WordMetric.statistics(self._counting_metrics[position], words[position])
            totals = np.add.reduce(rows, dtype=np.float64)
            figure = as_quoted(metric, metric.score(totals[: metric.width]))
            counts = named_counts(totals[metric.width :])
            label = self._objective.members[position].label
            evaluations.append(Evaluation("translations", label, figure, signatures[position], **counts))
        return evaluations


def short_call(
    translations: Any, references: Any, metric: Metrics, language: str, settings: str, sources: Any
) -> tuple[ShortScorer, list[Words], int] | None:
    """Returns the scorer of a few ordinary sentences, their words and their number of references, or else None."""
    are_lists = type(translations) is type(references) is list
    if not (are_lists and 0 < len(translations) == len(references) <= MAX_SENTENCES):
        return None
    if not isinstance(metric, str) or sources is not None:
        return None
    reference_files = [references]
    if set(map(type, references)) == {list} and len(set(map(len, references))) == 1:
        reference_files = list(zip(*references, strict=True))
    if not reference_files or set(map(type, chain(translations, *reference_files))) != {str}:
        return None
    scorer = _short_scorer(metric, language, settings)
    words = scorer and scorer.few.words(translations, reference_files)
    return (scorer, words, len(reference_files)) if scorer and words else None


@lru_cache
def _short_scorer(metric: str, language: str, settings: str) -> ShortScorer | None:
    parsed = parse_settings(settings, language)
    objective = text_objective(metric, parsed)
    few = FewSentences.of(objective.metric(), style_check_of(objective, parsed, None).views)
    return ShortScorer(objective, few) if few else None

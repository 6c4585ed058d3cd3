"""Scoring systems from Python."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from extractor.arrays import Doubles
from extractor.corpus.join import sentence_numbers
from extractor.corpus.keys import Keys, key_of
from extractor.corpus.table import KEY_COLUMN, ROWS_PER_BATCH
from extractor.io.log import Log
from extractor.metrics.merge import Merge
from extractor.objective.words import Settings
from extractor.parallel.threads import Workers
from extractor.readers.columns import TEXT
from extractor.readers.formats.memory import materialised, table_of_sentences
from extractor.readers.texts import translations_of
from extractor.scoring import Scorer, style_check_of
from mert.api.objectives import Metrics, parse_settings, text_objective
from mert.api.short_calls import short_call
from mert.api.texts import ReferenceTexts, Texts, labels_of, references_of, sentence_table
from mert.reporting.figures import Figures
from mert.reporting.groups import Grouping
from mert.reporting.scorecard import Evaluation, Scorecard


class Warner(Log):
    """Turns what a command would log into a warning at the line that called the API."""

    def say(self, message: str) -> None:
        warnings.warn(message, stacklevel=5)


def evaluate(
    translations: Texts,
    references: ReferenceTexts,
    metric: Metrics = "BLEU",
    *,
    language: str = "",
    settings: str = "",
    sources: Texts | None = None,
    by: Texts | None = None,
    documents: Texts | None = None,
    segments: bool = False,
    interval: bool = False,
    seed: int = 1,
) -> list[Evaluation]:
    """Scores a corpus as `multimert score --json` does.

    Args:
        translations: One for each sentence, as raw text: in a list, or in a dictionary by key.
        references: Each sentence's reference or a list of them, likewise; or what `read_references` returns.
        metric: One metric or several, as in "BLEU,CHRF". Each gets a result of its own.
        language: The target language or the pair, as for `score`.
        settings: The metrics' settings, as for `score`.
        sources: Each sentence's source, for a metric that reads them.
        by: Each sentence's group, in a list or by key. Each group gets a result too, and so does their mean.
        documents: Each sentence's document, likewise. Intervals then draw whole documents.
        segments: Whether to give each sentence's score.
        interval: Whether to give each score's 95% interval.
        seed: The seed of the interval's resamples.

    Returns:
        An Evaluation for each metric, with the figure as people quote it, its signature and any counts.

    Example:
        >>> (result,) = evaluate(["a b c x"], ["a b c d"], "WER")
        >>> result.score, result.substitutions
        (25.0, 1)
    """
    is_plain = by is None and documents is None and not (segments or interval)
    if is_plain and (short := short_call(translations, references, metric, language, settings, sources)):
        scorer, words, reference_count = short
        return scorer.evaluations(words, reference_count)
    parsed = parse_settings(settings, language, has_sources=sources is not None)
    objective = text_objective(metric, parsed)
    joined_references = references_of(references, sources)
    output = translations_of(sentence_table(translations, "translations", TEXT), joined_references, ROWS_PER_BATCH)

    def labels(values: Texts | None, name: str) -> list[str]:
        if values is None:
            return []
        return labels_of(values, name, joined_references.keys, sentence_count=sum(map(len, output)))

    grouping = Grouping(labels(by, "by"), labels(documents, "documents"))
    with Workers() as workers:
        card = Scorecard(Figures(objective.members, half_gap=False), parsed, joined_references, workers)
        return card.evaluations([output], grouping, segments, seed if interval else None)


def score(
    translations: Texts,
    references: ReferenceTexts,
    metric: Metrics = "BLEU",
    *,
    language: str = "",
    settings: str = "",
    sources: Texts | None = None,
) -> float:
    """Returns the value that tuning maximises. `evaluate` gives the figure that people quote.

    Args:
        translations: One for each sentence, as raw text: in a list, or in a dictionary by key.
        references: Each sentence's reference or a list of them, likewise; or what `read_references` returns.
        metric: A metric, a weighted mean as in "BLEU:2,TER:1", or a function of a text and its references.
        language: Such as "en-zh" or "zh". It picks each metric's tokeniser as sacrebleu does, and sets `lang`.
        settings: As in "case:false,BLEU.tokenize:intl". The defaults are sacrebleu's.
        sources: For a metric that reads them: each sentence's source.

    Returns:
        The maximised value, such as BLEU in 0..1 or 1 - TER.

    Example:
        >>> score(["a b c x"], ["a b c d"], "WER")
        0.75
    """
    if short := short_call(translations, references, metric, language, settings, sources):
        scorer, words, _ = short
        return scorer.score(words)
    parsed = parse_settings(settings, language)
    merge, (statistics,), _ = statistics_of({"translations": translations}, references, metric, parsed, sources)
    return merge.score(statistics.sum(axis=0))


def segment_scores(
    translations: Texts,
    references: ReferenceTexts,
    metric: Metrics = "BLEU",
    *,
    language: str = "",
    settings: str = "",
    sources: Texts | None = None,
) -> list[float] | dict[Any, float]:
    """Scores each sentence by itself. BLEU's values are add-one smoothed.

    Args:
        translations: One for each sentence. This and all other arguments are the same as those of `score`.

    Returns:
        The maximised values, in a list or by key as the translations are.

    Example:
        >>> segment_scores({"u2": "a x", "u1": "a b"}, {"u1": "a b", "u2": "a b"}, "WER")
        {'u2': 0.5, 'u1': 1.0}
    """
    if short := short_call(translations, references, metric, language, settings, sources):
        scorer, words, _ = short
        return scorer.segment_scores(words)
    translations = materialised(translations)
    parsed = parse_settings(settings, language)
    merge, (statistics,), keys = statistics_of({"translations": translations}, references, metric, parsed, sources)
    values: list[float] = merge.scores(statistics, of_sentences=True).tolist()
    given_keys = table_of_sentences(translations, "translations").columns.get(KEY_COLUMN)
    if given_keys is None:
        return values
    sentences = sentence_numbers(list(map(key_of, given_keys)), keys, "translations").tolist()
    return {key: values[sentence] for key, sentence in zip(given_keys, sentences, strict=True)}


def statistics_of(
    systems: Mapping[str, Texts], references: ReferenceTexts, metric: Metrics, settings: Settings, sources: Texts | None
) -> tuple[Merge, list[Doubles], Keys]:
    """Returns the metric, each system's statistics in the order of the references, and those sentences."""
    parsed = settings.with_given_sources(sources is not None)
    objective = text_objective(metric, parsed)
    joined_references = references_of(references, sources)
    tables = (sentence_table(texts, name, TEXT) for name, texts in systems.items())
    outputs = [translations_of(table, joined_references, ROWS_PER_BATCH) for table in tables]
    with Workers() as workers:
        scorer = Scorer(objective.metric(), joined_references, workers)
        statistics = [scorer.by_sentence(batches).astype(np.float64) for batches in outputs]
    style_check_of(objective, parsed, joined_references).check_outputs(outputs, Warner())
    return objective.metric(), statistics, joined_references.keys

"""What went wrong and what changed, from Python. Each result shows itself, as text and in a notebook."""

from collections.abc import Iterator

from extractor.corpus.table import ROWS_PER_BATCH
from extractor.errors import InputError
from extractor.objective.words import Settings
from extractor.parallel.threads import Workers
from extractor.readers.columns import TEXT
from extractor.readers.texts import translations_of
from extractor.scoring import Scorer, style_check_of
from mert.api.objectives import Metrics, parse_settings, text_objective
from mert.api.scoring import Warner
from mert.api.texts import ReferenceTexts, Texts, references_of, sentence_table
from mert.reporting.changes import Changes as Changes
from mert.reporting.changes import Output
from mert.reporting.comparison import of_equal_length
from mert.reporting.errors import AlignedSentence as AlignedSentence
from mert.reporting.errors import AlignedSentences, CommonErrors
from mert.reporting.figures import Figures
from mert.reporting.groups import Grouping
from mert.reporting.quoted import quoted_statistics
from mert.reporting.scorecard import Scorecard


def align(
    translations: Texts, references: ReferenceTexts, metric: str = "WER", *, language: str = "", settings: str = ""
) -> list[AlignedSentence]:
    """Aligns each sentence with its closest reference, as `multimert score --align` does.

    Args:
        translations: One for each sentence, as for `evaluate`.
        references: Each sentence's reference or a list of them, as for `evaluate`.
        metric: "WER", "CER" or "TER".
        language: The target language or the pair, as for `score`.
        settings: The metric's settings, as for `score`.

    Returns:
        The sentences in the order of the references, each with its `id` and its `alignment`.

    Example:
        >>> [sentence] = align(["we live at at noon"], ["we leave at noon"])
        >>> sentence
        sentence 0: 1 substitution, 1 insertion
        REF  we **** leave at noon
        HYP  we live at    at noon
                I    S
        >>> sentence.alignment.operations
        'CISCC'
    """
    return AlignedSentences(_aligned(translations, references, metric, parse_settings(settings, language)))


def common_errors(
    translations: Texts,
    references: ReferenceTexts,
    metric: str = "WER",
    *,
    top: int = 10,
    language: str = "",
    settings: str = "",
) -> CommonErrors:
    """Lists the commonest errors of each kind, as `multimert score --errors` does.

    Args:
        translations: One for each sentence, as for `evaluate`.
        references: Each sentence's reference or a list of them, as for `evaluate`.
        metric: "WER", "CER" or "TER".
        top: How many errors of each kind to list.
        language: The target language or the pair, as for `score`.
        settings: The metric's settings, as for `score`.

    Returns:
        The `substitutions`, `deletions`, `insertions` and `shifts`, and the `sentence_error_rate`.

    Example:
        >>> common_errors(["we live at noon", "they live"], ["we leave at noon", "they leave"]).substitutions
        [CountedError(reference='leave', hypothesis='live', times=2)]
    """
    _check_top(top)
    return CommonErrors.of(_aligned(translations, references, metric, parse_settings(settings, language)), top)


def changes(
    baseline: Texts,
    system: Texts,
    references: ReferenceTexts,
    metric: Metrics = "BLEU",
    *,
    top: int = 5,
    language: str = "",
    settings: str = "",
    sources: Texts | None = None,
) -> Changes:
    """Finds the sentences that gained and lost most, as `multimert compare --changes` does.

    Args:
        baseline: The baseline's translations, as for `evaluate`.
        system: The other system's translations.
        references: Each sentence's reference or a list of them, as for `evaluate`.
        metric: The one metric whose sentence scores tell better from worse.
        top: How many gains to list, and how many losses.
        language: The target language or the pair, as for `score`.
        settings: The metric's settings, as for `score`.
        sources: Each sentence's source, for a metric that reads them.

    Returns:
        How many sentences are `different`, `better` and `worse`, and the largest `gains` and `losses`.

    Example:
        >>> found = changes(["we live at noon"], ["we leave at noon"], ["we leave at noon"], "WER")
        >>> found.better, found.gains[0].baseline_score, found.gains[0].system_score
        (1, 25.0, 0.0)
    """
    _check_top(top)
    parsed = parse_settings(settings, language, has_sources=sources is not None)
    figures = _figures_of_one(metric, parsed)
    joined_references = references_of(references, sources)
    systems = {"baseline": baseline, "system": system}
    tables = [sentence_table(texts, name, TEXT) for name, texts in systems.items()]
    outputs = [translations_of(table, joined_references, ROWS_PER_BATCH) for table in tables]
    with Workers() as workers:
        scorer = Scorer(figures.metric, joined_references, workers)
        statistics = of_equal_length([quoted_statistics(figures.objective, scorer, output) for output in outputs])
    style_check_of(figures.objective, parsed, joined_references).check_outputs(outputs, Warner())
    before, after = map(Output, systems, outputs, statistics)
    return Changes.of(before, after, joined_references, figures, top)


def _aligned(
    translations: Texts, references: ReferenceTexts, metric: str, settings: Settings
) -> Iterator[AlignedSentence]:
    figures = _figures_of_one(metric, settings)
    joined_references = references_of(references, None)
    output = translations_of(sentence_table(translations, "translations", TEXT), joined_references, ROWS_PER_BATCH)
    with Workers() as workers:
        card = Scorecard(figures, settings, joined_references, workers)
        [label] = card.aligning_metrics()
        card.evaluations([output], Grouping(), with_segments=False, interval_seed=None)  # refuses what `evaluate` does
    return card.aligned(label, output)


def _figures_of_one(metric: Metrics, settings: Settings) -> Figures:
    members = text_objective(metric, settings).members
    if len(members) > 1:
        raise InputError("give one metric at a time")
    return Figures(members)


def _check_top(top: int) -> None:
    if top < 0:
        raise InputError("top must be 0 or more")

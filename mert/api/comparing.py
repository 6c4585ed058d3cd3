"""Comparing systems from Python."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias, cast

from extractor.arrays import Doubles
from extractor.corpus.references import References
from extractor.corpus.table import ROWS_PER_BATCH
from extractor.errors import InputError
from extractor.objective.words import Settings
from extractor.parallel.threads import Workers
from extractor.readers.columns import TEXT
from extractor.readers.texts import translations_of
from extractor.scoring import Scorer, style_check_of
from mert import significance
from mert.api.objectives import Metrics, parse_settings, text_objective
from mert.api.scoring import Warner, statistics_of
from mert.api.texts import ReferenceTexts, Texts, labels_of, references_of, sentence_table
from mert.reporting.comparison import SystemComparison, of_equal_length, statistics_of_systems
from mert.reporting.comparison import SystemResult as SystemResult
from mert.reporting.figures import Figures
from mert.reporting.groups import Grouping

Runs: TypeAlias = Texts | tuple[Texts, ...]


def compare_systems(
    systems: Mapping[str, Runs],
    references: ReferenceTexts,
    metric: Metrics = "BLEU,TER",
    *,
    language: str = "",
    settings: str = "",
    sources: Texts | None = None,
    by: Texts | None = None,
    documents: Texts | None = None,
    all_pairs: bool = False,
    trials: int = significance.SHUFFLES,
    seed: int = 1,
    threads: int | None = None,
) -> SystemComparison:
    """Scores systems and tests each against the first, as `multimert compare` does.

    Args:
        systems: Each system's translations, as for `evaluate`, under its name. A tuple of such outputs is one system's
            runs with different seeds.
        references: Each sentence's reference or a list of them, as for `evaluate`.
        metric: One metric or several, as in "WER,CER". Each gets results of its own.
        language: The target language or the pair, as for `score`.
        settings: The metrics' settings, as for `score`.
        sources: Each sentence's source, for a metric that reads them.
        by: Each sentence's group, in a list or by key. Each group gets results too, and so does their mean.
        documents: Each sentence's document, likewise. Intervals and tests then draw whole documents.
        all_pairs: Whether to test every pair of systems, and to rank them in clusters.
        trials: The number of shuffles for a p-value.
        seed: The seed of the resamples and shuffles.
        threads: By default the cores that the process may use, at most 8.

    Returns:
        The comparison, which shows itself as a table. Its `results` have the figures as people quote them.

    Example:
        >>> references = ["we leave at noon"] * 20
        >>> comparison = compare_systems({"old": ["we live at noon"] * 20, "new": references}, references, "WER")
        >>> [(result.system, result.score, result.difference) for result in comparison.results]
        [('old', 25.0, None), ('new', 0.0, -25.0)]
    """
    if not isinstance(systems, Mapping):
        raise TypeError("systems must be a dictionary with each system's translations under its name")
    runs = {str(name): _runs_of(texts) for name, texts in systems.items()}
    if len(runs) < 2:
        raise InputError("systems needs a baseline, and at least one other system")
    if trials < 1:
        raise InputError("trials must be 1 or more")
    parsed = parse_settings(settings, language, has_sources=sources is not None)
    figures = Figures(text_objective(metric, parsed).members, half_gap=False)
    joined_references = references_of(references, sources)

    def labels(values: Texts | None, name: str) -> list[str]:
        return [] if values is None else labels_of(values, name, joined_references.keys, statistics[0].shape[1])

    with Workers(threads) as workers:
        statistics = _statistics_of_runs(runs, joined_references, figures, parsed, workers)
        return SystemComparison(
            list(runs),
            statistics,
            figures,
            Grouping(labels(by, "by"), labels(documents, "documents")),
            reference_count=joined_references.count,
            all_pairs=all_pairs,
            seed=seed,
            shuffles=trials,
            workers=workers,
        )


def _runs_of(system: Runs) -> Sequence[Texts]:
    """Returns a system's outputs. A tuple of strings is one output, like any other sequence of them."""
    if isinstance(system, tuple) and system and not isinstance(system[0], str):
        return system
    return [cast(Texts, system)]


def _statistics_of_runs(
    runs: Mapping[str, Sequence[Texts]], references: References, figures: Figures, settings: Settings, workers: Workers
) -> list[Doubles]:
    tables = [sentence_table(texts, f"systems[{name!r}]", TEXT) for name in runs for texts in runs[name]]
    outputs = [translations_of(table, references, ROWS_PER_BATCH) for table in tables]
    scorer = Scorer(figures.metric, references, workers)
    statistics = statistics_of_systems(figures, scorer, outputs, list(map(len, runs.values())), workers.threads)
    style_check_of(figures.objective, settings, references).check_outputs(outputs, Warner())
    return statistics


@dataclass(frozen=True)
class Comparison:
    """Holds a comparison of two systems. Scores are the maximised values, so a difference above 0 favours `system`.

    Attributes:
        baseline: The baseline's score.
        system: The other system's score.
        difference: `system` minus `baseline`.
        interval: The difference's 95% interval, by resampling the sentences.
        p_value: The two-sided p-value, by approximate randomisation.
    """

    baseline: float
    system: float
    difference: float
    interval: tuple[float, float]
    p_value: float


def compare(
    baseline: Texts,
    system: Texts,
    references: ReferenceTexts,
    metric: Metrics = "BLEU",
    *,
    language: str = "",
    settings: str = "",
    sources: Texts | None = None,
    seed: int = 1,
) -> Comparison:
    """Tests whether two systems differ in the value that tuning maximises. `compare_systems` gives quoted figures.

    Args:
        baseline: The baseline's translations, as for `score`.
        system: The other system's translations.
        references: Each sentence's reference or a list of them, as for `score`.
        metric: A metric, a weighted mean of metrics, or a function.
        language: The target language or the pair, as for `score`.
        settings: The metrics' settings, as for `score`.
        sources: Each sentence's source, for a metric that reads them.
        seed: The seed of the resamples and shuffles.

    Returns:
        Both scores, and their difference with its interval and p-value.

    Example:
        >>> references = ["we leave at noon"] * 20
        >>> compare(["we live at noon"] * 20, references, references, "WER").difference
        0.25
    """
    parsed = parse_settings(settings, language)
    merge, both, _ = statistics_of({"baseline": baseline, "system": system}, references, metric, parsed, sources)
    theirs, ours = of_equal_length(both)

    def scores_of(totals: Doubles) -> Doubles:
        return merge.scores(totals)[..., None]  # one column

    test = significance.compare(theirs[None], ours[None], scores_of, seed)  # one run of each
    return Comparison(
        baseline=merge.score(theirs.sum(axis=0)),
        system=merge.score(ours.sum(axis=0)),
        difference=test.difference.value.item(),
        interval=(test.difference.low.item(), test.difference.high.item()),
        p_value=test.p_value.item(),
    )

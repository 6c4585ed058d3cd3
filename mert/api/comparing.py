"""Comparing systems from Python."""

from dataclasses import dataclass

from extractor.arrays import Doubles
from mert import significance
from mert.api.objectives import Metrics, parse_settings
from mert.api.scoring import statistics_of
from mert.api.texts import ReferenceTexts, Texts
from mert.reporting.comparison import of_equal_length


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
    """Tests whether two systems differ, as `multimert compare` does.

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

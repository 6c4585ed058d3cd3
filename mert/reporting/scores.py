"""Scores as the logs show them."""

from extractor.arrays import Doubles
from extractor.objective.objective import Objective


def format_score(score: float) -> str:
    """Returns a score with six decimals, as Moses logs it."""
    return f"{score:z.6f}"


def value_labels(objective: Objective) -> list[str]:
    """Returns the names of the members' maximised values, such as `BLEU` and `negTER`."""
    pairs = zip(objective.labels, objective.metric().members, strict=True)
    return [f"neg{label}" if metric.is_negated else label for label, metric in pairs]


def describe_scores(objective: Objective, totals: Doubles) -> str:
    """Describes the scores, as in `BLEU:2,TER:1 = 0.286667 (BLEU = 0.220000, negTER = 0.420000)`."""
    metric = objective.metric()
    pairs = zip(value_labels(objective), metric.member_scores(totals), strict=True)
    members = ", ".join(f"{label} = {format_score(score)}" for label, score in pairs)
    if objective.weights == (1,):
        return members
    return f"{objective} = {format_score(metric.score(totals))} ({members})"

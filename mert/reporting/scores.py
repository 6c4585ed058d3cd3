"""Scores as the logs show them."""

from __future__ import annotations

from extractor.arrays import Doubles
from extractor.metrics.merge import Merge
from extractor.objective.objective import Objective


def format_score(score: float) -> str:
    return f"{score:z.6f}"


def value_labels(objective: Objective, metric: Merge) -> list[str]:
    """The names of the members' maximised values, such as `BLEU` and `negTER`."""
    pairs = zip(objective.members, metric.members, strict=True)
    return ["neg" * member_metric.is_negated + member.label for member, member_metric in pairs]


def describe_scores(objective: Objective, metric: Merge, totals: Doubles) -> str:
    """As in `BLEU:2,TER:1 = 0.286667 (BLEU = 0.220000, negTER = 0.420000)`."""
    pairs = zip(value_labels(objective, metric), metric.member_scores(totals), strict=True)
    members = ", ".join(f"{label} = {format_score(score)}" for label, score in pairs)
    return members if objective.weights == (1,) else f"{objective} = {format_score(metric.score(totals))} ({members})"

"""The objective that the API's arguments `metric` and `settings` name."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TypeAlias

from extractor.errors import InputError
from extractor.objective.objective import Objective
from extractor.objective.resolve import Rules, resolve_objectives
from extractor.objective.words import MetricList, Settings

Function: TypeAlias = Callable[[str, list[str]], float]  # from a text and its references; higher is better
Metrics: TypeAlias = str | Function | Mapping[str | Function, float]
FUNCTION = "FUNCTION"


def objective_of(metric: Metrics, settings: Settings, rules: Rules) -> Objective:
    """Returns the objective that the argument `metric` names."""
    return objectives_of([metric], settings, rules)[0]


def objectives_of(metrics: Sequence[Metrics], settings: Settings, rules: Rules) -> list[Objective]:
    """Resolves the metrics together. A setting need only be read by one of them."""
    objectives = resolve_objectives(list(map(_metric_list, metrics)), settings, rules)
    return [
        objective if isinstance(metric, str) else _with_functions(objective, metric)
        for objective, metric in zip(objectives, metrics, strict=True)
    ]


def _weights_of(metric: Metrics) -> Mapping[str | Function, float]:
    return metric if isinstance(metric, Mapping) else {metric: 1.0}


def _metric_list(metric: Metrics) -> str | MetricList:
    if isinstance(metric, str):
        return metric
    if not (callable(metric) or isinstance(metric, Mapping)):
        raise TypeError("metric must be a string, a function, or a dictionary of such with their weights")
    weights = _weights_of(metric)
    functions = [given for given in weights if callable(given)]
    tags = {given: f"@{number}" if functions[1:] else "" for number, given in enumerate(functions, 1)}
    labels = MetricList.parse(
        ",".join(FUNCTION + tags[given] if callable(given) else given for given in weights)
    ).labels
    if len(labels) != len(weights):
        raise TypeError("each key of the dictionary `metric` must be one metric")
    return MetricList(labels, tuple(map(float, weights.values())))


def _with_functions(objective: Objective, metric: Metrics) -> Objective:
    members = (
        replace(member, settings=tuple((dict(member.settings) | {"function": given}).items()))
        if callable(given)
        else member
        for member, given in zip(objective.members, _weights_of(metric), strict=True)
    )
    return replace(objective, members=tuple(members))


def check_scores_fit(objective: Objective, has_scores: bool) -> None:
    """Refuses EXTERNAL without the argument `scores`, and that argument without EXTERNAL."""
    keys = {key.rpartition(".")[2] for member in objective.members for key, _ in member.settings}
    if ("field" in keys) != has_scores:
        raise InputError("the metric EXTERNAL and the argument `scores` go together")

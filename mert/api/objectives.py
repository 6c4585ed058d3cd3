"""The objective that the API's arguments `metric` and `settings` name."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import TypeAlias

from extractor.errors import InputError
from extractor.objective.objective import Objective
from extractor.objective.resolve import SCORING, Rules, resolve_objectives
from extractor.objective.words import MetricList, Settings

Function: TypeAlias = Callable[[str, list[str]], float]  # from a text and its references; higher is better
Metrics: TypeAlias = str | Function | Mapping[str | Function, float]
FUNCTION = "FUNCTION"
TEXT_RULES = SCORING._replace(run_keys=("empty",))


def parse_settings(settings: str, language: str, has_sources: bool = False) -> Settings:
    """Returns the settings that the arguments `settings` and `language` give, and `sources` if it was passed."""
    return Settings.parse(settings).with_language(language).with_given_sources(has_sources)


def objective_of(metric: Metrics, settings: Settings, rules: Rules) -> Objective:
    """Returns the objective that the argument `metric` names."""
    return objectives_of([metric], settings, rules)[0]


def text_objective(metric: Metrics, settings: Settings) -> Objective:
    """Returns the objective, and refuses one that needs numbers beside the text."""
    objective = objective_of(metric, settings, TEXT_RULES)
    check_scores_fit(objective, has_scores=False)
    return objective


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
    function_count = sum(map(callable, weights))
    numbers = count(1)
    names = []
    for member in weights:
        if not callable(member):
            names.append(member)
        elif function_count > 1:
            names.append(f"{FUNCTION}@{next(numbers)}")
        else:
            names.append(FUNCTION)
    labels = MetricList.parse(",".join(names)).labels
    if len(labels) != len(weights):
        raise TypeError("each key of the dictionary `metric` must be one metric")
    return MetricList(labels, tuple(map(float, weights.values())))


def _with_functions(objective: Objective, metric: Metrics) -> Objective:
    """Returns the objective in which each member FUNCTION holds the caller's function."""
    members = []
    for member, function in zip(objective.members, _weights_of(metric), strict=True):
        if callable(function):
            member = member.with_setting("function", function)
        members.append(member)
    return replace(objective, members=tuple(members))


def check_scores_fit(objective: Objective, has_scores: bool) -> None:
    """Refuses EXTERNAL without the argument `scores`, and that argument without EXTERNAL."""
    keys = {key.rpartition(".")[2] for member in objective.members for key, _ in member.settings}
    if ("field" in keys) != has_scores:
        raise InputError("the metric EXTERNAL and the argument `scores` go together")

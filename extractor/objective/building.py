"""From a member's settings to its metric. For a learned metric, that means setting up its model's members."""

import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from extractor.errors import InputError
from extractor.metrics.base import Metric
from extractor.metrics.learned.learned import Learned, Regression
from extractor.metrics.merge import Merge
from extractor.objective.model_file import LearnedModel, Term
from extractor.objective.registry import declared_settings, is_learned, metric_class, setting_of, shipped_model
from extractor.text.style import NONE, TextStyle


def build_metric(label: str, values: Mapping[str, Any], style: TextStyle) -> Metric:
    """Returns the metric with this label, set up with a value for each of its keys."""
    if is_learned(label):
        return Learned(lambda: _regression(*read_model(label, values), values, style))
    build: Callable[..., Metric] = metric_class(label)
    name, _, tag = label.partition("@")
    if name == "EXTERNAL" and not (values["scores"] or values["field"]):
        values = {**values, "field": tag}
    lowercase = values["case"] == "false"
    style = replace(style, lowercase=lowercase, normalize=values["normalize"], tokenize=values["tokenize"])
    settings = {key: values[key] for key in metric_class(label).settings}
    metric = build(style, **settings)
    if lacking := metric.undefined_methods():
        raise InputError(f"the metric {label} must define {lacking}")
    return metric


def read_model(label: str, values: Mapping[str, Any]) -> tuple[LearnedModel, str]:
    """Returns a learned member's model, and its path."""
    path = shipped_model(label, values.get("lang", "")) or values["model"]
    if not path:
        raise InputError("LEARNED needs the setting model:FILE, which `multimert learn` writes")
    model = LearnedModel.read(path) if os.path.isfile(path) else _read_pipe(path)
    return model, path


_read_pipe = cache(LearnedModel.read)  # a pipe can be read only once


def users_keys(model: LearnedModel) -> Iterator[tuple[str, str, bool]]:
    """Yields the members' labels and keys that a model leaves to the user, and whether its training used each."""
    for term in model.terms:
        if term.model:
            yield from users_keys(term.model)
            continue
        for key, setting in declared_settings(term.label).items():
            if setting.of_corpus or setting.resource:
                yield term.label, key, setting.of_corpus or key in term.resources


def term_of(label: str, values: Mapping[str, Any], metric: Metric) -> Term:
    """Returns a member as a model stores it, with weights of 0."""
    weights = dict.fromkeys(metric.parts, 0.0)
    keys = declared_settings(label)
    if is_learned(label):
        return Term(label, weights, model=read_model(label, values)[0])
    fixed = [key for key, setting in keys.items() if not (setting.resource or setting.of_corpus or key == "subwords")]
    resources = [key for key, setting in keys.items() if setting.resource and values[key] not in ("", NONE)]
    values = {**values, **metric.resource_settings()}  # BERTScore's layer as a number, whatever its encoder is named
    settings = {key: str(values[key]) for key in fixed if values[key] != ""}
    return Term(label, weights, settings, resources, metric.contents())


def _regression(model: LearnedModel, path: str, user_values: Mapping[str, Any], style: TextStyle) -> Regression:
    members = []
    weights = []
    for term in model.terms:
        try:
            member = _as_trained(term, path, user_values, style)
        except InputError as error:
            if error.path:
                raise
            raise error.at(os.path.basename(path), prefix=f"the member {term.label}: ") from None
        members.append(member)
        weights += [term.weights[part] for part in member.parts]
    contents = [(term.label, term.contents) for term in model.terms]
    return Regression(Merge(members, [1] * len(members)), np.array(weights), model.bias, path, contents)


def _as_trained(term: Term, path: str, user_values: Mapping[str, Any], style: TextStyle) -> Metric:
    if model := term.model:
        member: Metric = Learned(lambda: _regression(model, path, user_values, style))
    elif is_learned(term.label):
        raise InputError("it has no `model`")
    else:
        member = build_metric(term.label, _trained_values(term, user_values), style)
    member.fields()  # refuses if it has no source for them
    if set(term.weights) != set(member.parts):
        raise InputError(f"its weights must be named {', '.join(member.parts)}")
    return member


def _trained_values(term: Term, user_values: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the model's settings, with the user's paths and facts about the corpus."""
    values = {key: setting.default for key, setting in declared_settings(term.label).items()}
    values |= {key: user_values.get(f"{term.label}.{key}", default) for key, default in values.items()}
    if "layer" in values:
        values["layer"] = ""  # a model that names none was trained before the default was `auto`
    if "jar" in values and "jar" not in term.resources:
        values["jar"] = NONE
    for key in term.resources:
        resource = setting_of(term.label, key).resource
        if values[key] in ("", NONE):
            raise InputError(f"it needs the setting {key}:PATH, {resource}")
    return values | {key: setting_of(term.label, key).parse(text) for key, text in term.settings.items()}

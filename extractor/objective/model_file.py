"""What `multimert learn` writes: the members of a learned metric, each as it was set up, and their weights."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from extractor.errors import InputError, located
from extractor.io.versioned import format_versioned, named_numbers, read_versioned
from extractor.objective.registry import parse_label

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Term:
    """Holds one member of a learned model, as it was set up in training, with its weights."""

    label: str
    weights: Mapping[str, float]  # for each of its parts
    settings: Mapping[str, str] = field(default_factory=dict)  # without paths, which differ between machines
    resources: Sequence[str] = ()  # the keys that named one
    contents: str = ""  # what those held
    model: LearnedModel | None = None  # of a learned member: kept whole, so that no later change reaches this one

    def to_fields(self) -> dict[str, object]:
        """Returns the member's fields for model.json."""
        fields: dict[str, object] = {"metric": self.label, "weights": self.weights, "settings": self.settings}
        fields |= {"resources": list(self.resources), "contents": self.contents}
        fields |= {"model": self.model and self.model.to_fields()}
        return {key: value for key, value in fields.items() if value}


@dataclass(frozen=True)
class LearnedModel:
    """Holds a learned metric. A segment's score is the sigmoid of the bias plus the members' weighted scores."""

    terms: Sequence[Term]
    bias: float
    training: Mapping[str, object] = field(default_factory=dict)  # what it was trained on; only people read this

    def to_fields(self) -> dict[str, object]:
        """Returns the model's fields for model.json."""
        return {"training": self.training, "bias": self.bias, "members": [term.to_fields() for term in self.terms]}

    def to_json(self) -> str:
        """Returns the text of model.json."""
        return format_versioned(FORMAT_VERSION, self.to_fields())

    @classmethod
    def read(cls, path: str) -> LearnedModel:
        """Reads a model.json."""
        return cls.parse(read_versioned(path, FORMAT_VERSION, "multimert learn"), path)

    @classmethod
    def parse(cls, fields: Mapping[str, Any], path: str) -> LearnedModel:
        """Returns the model that these fields of the file `path` describe."""
        try:
            with located(path):
                return _model_of(fields, path)
        except (KeyError, TypeError, AttributeError, RecursionError):
            raise InputError("its `members` and `bias` are not as `multimert learn` writes them", path) from None


def _model_of(fields: Mapping[str, Any], path: str) -> LearnedModel:
    terms = [_term_of(member, path) for member in fields["members"]]
    if not terms:
        raise InputError("the model has no members")
    (bias,) = named_numbers({"the bias": fields["bias"]}, "bias", path).values()
    return LearnedModel(terms, bias, fields.get("training", {}))


def _term_of(fields: Mapping[str, Any], path: str) -> Term:
    return Term(
        label=parse_label(fields["metric"]),
        weights=named_numbers(fields["weights"], "weights", path),
        settings={key: str(value) for key, value in fields.get("settings", {}).items()},
        resources=list(map(str, fields.get("resources", []))),
        contents=str(fields.get("contents", "")),
        model=_model_of(fields["model"], path) if "model" in fields else None,
    )

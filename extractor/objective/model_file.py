"""What `multimert learn` writes: the members of a learned metric, each as it was set up, and their weights."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from extractor.errors import InputError
from extractor.io.versioned import named_numbers, read_versioned
from extractor.objective.objective import Member

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Term:
    member: Member
    weights: Mapping[str, float]  # for each of its parts
    settings: Mapping[str, str] = field(default_factory=dict)  # without paths, which differ between machines
    resources: Sequence[str] = ()  # the keys that named one
    contents: str = ""  # what those held
    model: LearnedModel | None = (
        None  # a learned member is kept whole, so that no later change to it reaches this model
    )

    def to_fields(self) -> dict[str, object]:
        fields = {"metric": self.member.label, "weights": self.weights, "settings": self.settings}
        fields |= {"resources": list(self.resources), "contents": self.contents}
        return {key: value for key, value in fields.items() if value} | (
            {"model": self.model.to_fields()} if self.model else {}
        )


@dataclass(frozen=True)
class LearnedModel:
    """A segment's score is the sigmoid of the bias plus the weighted sum of the members' scores."""

    terms: Sequence[Term]
    bias: float
    training: Mapping[str, object] = field(default_factory=dict)  # for the record

    def to_fields(self) -> dict[str, object]:
        return {"training": self.training, "bias": self.bias, "members": [term.to_fields() for term in self.terms]}

    def to_json(self) -> str:
        return json.dumps({"format_version": FORMAT_VERSION, **self.to_fields()}, indent=2, ensure_ascii=False) + "\n"

    @classmethod
    def read(cls, path: str) -> LearnedModel:
        try:
            return _model_of(read_versioned(path, FORMAT_VERSION, "multimert learn"), path)
        except InputError as error:
            raise InputError(error.cause, path, error.line) from None
        except (KeyError, TypeError, AttributeError, RecursionError):
            raise InputError("its `members` and `bias` are not as `multimert learn` writes them", path) from None


def _model_of(fields: Mapping[str, Any], path: str) -> LearnedModel:
    terms = [
        Term(
            Member.named(term["metric"]),
            named_numbers(term["weights"], "weights", path),
            {key: str(value) for key, value in term.get("settings", {}).items()},
            list(map(str, term.get("resources", []))),
            str(term.get("contents", "")),
            _model_of(term["model"], path) if "model" in term else None,
        )
        for term in fields["members"]
    ]
    if not terms:
        raise InputError("the model has no members")
    return LearnedModel(
        terms, named_numbers({"the bias": fields["bias"]}, "bias", path)["the bias"], fields.get("training", {})
    )

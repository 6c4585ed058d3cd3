"""An objective as users name it, such as `BLEU:2,TER:1`: which metrics, and with what weights."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from extractor.errors import InputError, counted
from extractor.io.values import format_number, parse_number
from extractor.objective.registry import metric_class

MERGE = "MERGE"  # stands for the objective in merge.init


@dataclass(frozen=True)
class Member:
    metric: str
    tag: str  # tells members of one metric apart, as in `BLEU@cased`
    weight: float

    @classmethod
    def named(cls, label: str, weight: float = 1.0) -> Member:
        metric, at, tag = label.strip().partition("@")
        metric_class(metric)
        if at and not re.fullmatch(r"[\w-]+", tag):
            raise InputError(f"the name after `@` in {label!r} must be letters, digits, `_` and `-`")
        return cls(metric.upper(), tag.lower(), weight)

    @property
    def label(self) -> str:
        return f"{self.metric}@{self.tag}" if self.tag else self.metric

    def unweighted(self) -> Member:
        return replace(self, weight=1.0)


@dataclass(frozen=True)
class Objective:
    members: tuple[Member, ...]
    has_weights: bool = field(default=False, compare=False)  # whether the user gave any

    def __post_init__(self) -> None:
        if not self.members:
            raise InputError("no metric is named")
        if not 0 < sum(abs(weight) for weight in self.weights) < float("inf"):
            raise InputError("the metrics' weights are all zero, or too large to add")

    @classmethod
    def parse(cls, text: str) -> Objective:
        members = []
        for item in filter(str.strip, text.split(",")):
            label, colon, weight = item.partition(":")
            members.append(Member.named(label, parse_number(weight) if colon else 1.0))
        return cls(tuple(members), has_weights=":" in text)

    def __str__(self) -> str:
        if set(self.weights) == {1}:
            return self.labels
        return ",".join(f"{member.label}:{format_number(member.weight)}" for member in self.members)

    @property
    def labels(self) -> str:
        return ",".join(member.label for member in self.members)

    @property
    def weights(self) -> tuple[float, ...]:
        return tuple(member.weight for member in self.members)

    def as_default(self) -> Objective:
        """The same objective, with weights that give way to the user's."""
        return replace(self, has_weights=False)

    def reweighted(self, weights: Sequence[float]) -> Objective:
        if len(weights) != len(self.members):
            raise InputError(f"--scconfig has {counted(len(weights), 'weight')} for {self.labels}")
        if self.has_weights and tuple(weights) != self.weights:
            raise InputError(f"--scconfig has other weights than {self}; give them in one place")
        pairs = zip(self.members, weights, strict=True)
        return Objective(tuple(replace(member, weight=weight) for member, weight in pairs))

    def positions_in(self, stored: Objective) -> list[int] | None:
        """Where each member is among the stored ones, or None if one is absent. Namesakes are matched in order."""
        wanted, held = self.labels.split(","), stored.labels.split(",")
        if any(wanted.count(label) != held.count(label) for label in wanted):
            return None
        places = {label: [at for at, other in enumerate(held) if other == label] for label in wanted}
        return [places[label].pop(0) for label in wanted]

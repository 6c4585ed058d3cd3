"""The objective: what is measured, with every setting filled in. `resolve_objective` makes one."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from extractor.io.values import format_number, without_nul
from extractor.metrics.base import Metric
from extractor.metrics.merge import Merge
from extractor.objective.building import build_metric
from extractor.objective.registry import declared_settings, parse_label, setting_of
from extractor.text.style import TextStyle


@dataclass(frozen=True)
class Member:
    """Holds one metric of an objective, with all its settings.

    Attributes:
        label: As in `BLEU` or `BLEU@cased`.
        settings: Each key and its value. A learned metric also holds those that the user gives to its own members,
            under names such as `METEOR.jar`.
        factors: Which factors of each word are scored; all, if empty.
        filter: A shell command that the text passes through.
    """

    label: str
    settings: tuple[tuple[str, Any], ...]
    factors: tuple[int, ...] = ()
    filter: str = ""

    def metric(self) -> Metric:
        """Returns a new metric with this member's settings."""
        values = dict(self.settings)
        return build_metric(self.label, values, TextStyle(self.filter, values["subwords"], self.factors))

    def with_setting(self, key: str, value: Any) -> Self:
        """Returns this member with another value for one key."""
        return replace(self, settings=tuple((dict(self.settings) | {key: value}).items()))

    def with_former_defaults_of(self, stored: Self) -> Self:
        """Returns this member with the stored value of each key whose default has changed since that was stored."""
        values = dict(self.settings)
        for key, stored_value in stored.settings:
            setting = setting_of(stored.label, key)
            if key in values and (values[key], stored_value) == (setting.default, setting.former_default):
                values[key] = stored_value
        return replace(self, settings=tuple(values.items()))

    def signature(self) -> str:
        """Returns the signature, as in `BLEU|case:true|reflen:closest|smooth:none`."""
        metric = self.metric()
        values = dict(self.settings) | metric.implied_settings() | metric.resource_settings()
        return "|".join([self.label, *(f"{key}:{value}" for key, value in values.items() if value != "")])

    def to_json(self) -> dict[str, Any]:
        """Returns the member's fields, with each setting as text."""
        settings = {key: str(value) for key, value in self.settings}
        return {"metric": self.label, "settings": settings, "factors": list(self.factors), "filter": self.filter}

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> Self:
        """Returns the member that `to_json` stored. A key that the metric has gained since then gets its default."""
        label = parse_label(fields["metric"])
        defaults = {key: str(setting.default) for key, setting in declared_settings(label).items()}
        values = {}
        for key, text in (defaults | fields["settings"]).items():
            setting = setting_of(label, key)
            is_default = text == str(setting.default)
            values[key] = setting.default if is_default else setting.parse(without_nul(text))
        factors = tuple(map(int, fields["factors"]))
        return cls(label, tuple(values.items()), factors, str(fields["filter"]))


@dataclass(frozen=True)
class Objective:
    """Stands for the weighted mean of its members. It compares, hashes and pickles, and holds no resource."""

    members: tuple[Member, ...]
    weights: tuple[float, ...]

    @classmethod
    def side_by_side(cls, members: Iterable[Member]) -> Self:
        """Returns each distinct member once, for computing them all in one pass."""
        distinct = tuple(dict.fromkeys(members))
        return cls(distinct, (1.0,) * len(distinct))

    def __str__(self) -> str:
        """Returns the objective as a user would name it, and as a score file's header does."""
        if set(self.weights) == {1}:
            return ",".join(self.labels)
        pairs = zip(self.labels, self.weights, strict=True)
        return ",".join(f"{label}:{format_number(weight)}" for label, weight in pairs)

    @property
    def labels(self) -> tuple[str, ...]:
        """Returns the members' labels, in order."""
        return tuple(member.label for member in self.members)

    def metric(self) -> Merge:
        """Returns a new metric. It reads its resources only once it is asked for them, or scores text."""
        return Merge([member.metric() for member in self.members], self.weights, self.labels)

    def with_former_defaults_of(self, stored: Self) -> Self:
        """Returns the objective with which a stored run goes on, whatever defaults have changed since it began."""
        if self.labels != stored.labels:
            return self
        return replace(self, members=tuple(map(Member.with_former_defaults_of, self.members, stored.members)))

    def input_files(self) -> list[str]:
        """Returns all that it reads to score text, besides hypotheses and references. A missing resource is refused."""
        metric = self.metric()
        return [*metric.files(), *(field.name for field in metric.fields() if field.is_file)]

    def signature(self) -> str:
        """Returns the members' signatures, which record every setting."""
        return " ".join(member.signature() for member in self.members)

    def to_json(self) -> list[dict[str, Any]]:
        """Returns each member's fields, with its weight."""
        pairs = zip(self.members, self.weights, strict=True)
        return [member.to_json() | {"weight": weight} for member, weight in pairs]

    @classmethod
    def from_json(cls, members: list[Mapping[str, Any]]) -> Self:
        """Returns the objective that `to_json` stored."""
        weights = tuple(float(member["weight"]) for member in members)
        return cls(tuple(map(Member.from_json, members)), weights)

"""Metrics that were learned from people's rankings: the user's own, and those that we ship."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import numpy as np

from extractor.arrays import Floats
from extractor.errors import InputError
from extractor.metrics.base import Metric
from extractor.metrics.merge import Merge
from extractor.metrics.ratio import Ratio
from extractor.metrics.setting import Setting
from extractor.objective.model_file import LearnedModel, Term
from extractor.objective.registry import metric_class
from extractor.objective.resolve import Config
from extractor.text.references import References
from extractor.text.segments import Field, Segments
from extractor.text.style import TextStyle

SHIPPED = Path(__file__).with_name("models")


class Learned(Ratio):
    """The mean of the segments' scores. The model is read only to score text, so `mert` needs none."""

    settings = {"model": Setting(str, "", names_input=True, is_path=True)}  # noqa: RUF012
    has_members = True

    def __init__(self, style: TextStyle, config: Config, model: str = "") -> None:
        super().__init__()
        self._style, self._config, self._path = style, config, model

    @cached_property
    def model(self) -> LearnedModel:
        if not self._path:
            raise InputError("LEARNED needs the setting model:FILE, which `multimert learn` writes")
        return LearnedModel.read(self._path)

    @cached_property
    def _members(self) -> Merge:
        return Merge([self._member_of(term) for term in self.model.terms], [1] * len(self.model.terms))

    def styles(self) -> tuple[TextStyle, ...]:
        return self._members.styles()

    def fields(self) -> tuple[Field, ...]:
        return self._members.fields()

    def files(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([self._path, *self._members.files()]))

    def prepare(self, references: References | None) -> Callable[[Segments], Floats]:
        members, model = self._members, self.model
        statistics_of = members.prepare(references)
        pairs = zip(model.terms, members.members, strict=True)
        weights = np.array([term.weights[part] for term, member in pairs for part in member.parts])

        def statistics(hypotheses: Segments) -> Floats:
            # Not a matrix product, whose rounding would depend on a row's place in its batch.
            sums = (members.part_scores(statistics_of(hypotheses)) * weights).sum(axis=1) + model.bias
            return self.rows_for_mean((1 + np.tanh(sums / 2)) / 2)

        return statistics

    def _member_of(self, term: Term) -> Metric:
        try:
            member = self._set_up(term)
            member.fields()  # refuses if it has no source for them
            if set(term.weights) != set(member.parts):
                raise InputError(f"its weights must be named {', '.join(member.parts)}")
            if member.contents() != term.contents:
                raise InputError(f"it was trained with {term.contents}, but here it has {member.contents()}")
        except InputError as error:
            if error.path:
                raise
            raise InputError(f"the member {term.member.label}: {error.cause}", Path(self._path).name) from None
        return member

    def _set_up(self, term: Term) -> Metric:
        if term.model:
            member = Learned(self._style, self._config, self._path)
            member.model = term.model
            return member
        if metric_class(term.member.metric).has_members:
            raise InputError("it has no `model`")
        return self._config.as_trained(term.member, self._style, term.settings, term.resources)


class Shipped(Learned):
    settings = {}  # noqa: RUF012
    file = ""

    def __init__(self, style: TextStyle, config: Config) -> None:
        super().__init__(style, config, str(SHIPPED / self.file))


class Beer(Shipped):
    file = "beer.json"


class Ratatouille(Shipped):
    file = "ratatouille.json"


class RatatouillePlusPlus(Shipped):
    file = "ratatouille++.json"


class RatatouilleWithDependencies(Shipped):
    file = "ratatouille++dp.json"


class DiscoTkLightTuned(Shipped):
    file = "discotk-light.json"


class DiscoTkParty(Shipped):
    file = "discotk-party.json"

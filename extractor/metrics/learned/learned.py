"""A metric that was learned from people's rankings: a logistic regression over other metrics' segment scores."""

import os
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from extractor.arrays import Doubles, Floats
from extractor.corpus.references import References
from extractor.errors import InputError
from extractor.metrics.merge import Merge
from extractor.metrics.ratio import Ratio
from extractor.metrics.setting import Setting
from extractor.text.segments import Field, Segments
from extractor.text.style import TextStyle


class Regression(NamedTuple):
    """Holds a learned model whose members are set up to score text."""

    members: Merge
    weights: Doubles  # for each part of each member
    bias: float
    path: str  # of the model
    contents: list[tuple[str, str]]  # each member's label, and what its resources held in training


class Learned(Ratio):
    """Averages the segments' scores. The model is loaded only to score text, so an optimiser needs none."""

    settings = {"model": Setting(str, "", names_input=True, is_path=True)}

    def __init__(self, load: Callable[[], Regression]) -> None:
        super().__init__()
        self._loaded = cache(load)

    def styles(self) -> tuple[TextStyle, ...]:
        return self._loaded().members.styles()

    def fields(self) -> tuple[Field, ...]:
        return self._loaded().members.fields()

    def files(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([self._loaded().path, *self._loaded().members.files()]))

    def resource_settings(self) -> dict[str, str]:
        members = self._loaded().members.members
        return {key: value for member in members for key, value in member.resource_settings().items()}

    def prepare(self, references: References | None) -> Callable[[Segments], Floats]:
        members, weights, bias, path, contents = self._loaded()
        for member, (label, trained) in zip(members.members, contents, strict=True):
            if member.contents() != trained:  # not checked sooner, since that reads the resources
                cause = f"the member {label}: it was trained with {trained}, but here it has {member.contents()}"
                advice = "give the `jar`, `encoder` or other resource of its training"
                raise InputError(f"{cause}; {advice}", os.path.basename(path))
        statistics_of = members.prepare(references)

        def statistics(hypotheses: Segments) -> Floats:
            # Not a matrix product, whose rounding would depend on a row's place in its batch.
            sums = (members.part_scores(statistics_of(hypotheses)) * weights).sum(axis=1) + bias
            return self.rows_for_mean((1 + np.tanh(sums / 2)) / 2)

        return statistics

"""Metrics as people quote them: in percent, and with TER rather than 1 - TER."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

import numpy as np

from extractor.arrays import Doubles, Floats
from extractor.metrics.base import Metric
from extractor.objective.objective import Member, Objective
from mert.reporting.tables import Bold
from mert.significance import Estimate

HALF_GAP = "(TER-BLEU)/2"
Value = TypeVar("Value", float, Doubles)


def heading_of(label: str) -> str:
    """Returns a metric's name in a table. `EXTERNAL@comet` is `comet`, as readers need not know how it was computed."""
    return label.removeprefix("EXTERNAL@")


def as_quoted(metric: Metric, value: Value) -> Value:
    """Returns the figure that people quote for a maximised value."""
    if metric.is_negated:
        value = 1 - value
    return 100 * value if metric.in_percent else value


class Figures:
    """Computes and formats a results table's columns: each member, then (TER-BLEU)/2 if it has both of those."""

    def __init__(self, members: Iterable[Member], *, half_gap: bool = True) -> None:
        self.objective = Objective.side_by_side(members)
        self.metric = self.objective.metric()
        self.names = list(self.objective.labels)
        self.lower_is_better = [metric.is_negated for metric in self.metric.members]
        self._has_half_gap = half_gap and {"BLEU", "TER"} <= set(self.names)
        if self._has_half_gap:
            self.names.append(HALF_GAP)
            self.lower_is_better.append(True)

    def of(self, totals: Doubles | Floats, *, of_sentences: bool = False) -> Doubles:
        """Turns summed statistics (..., width) into figures (..., columns)."""
        columns = []
        for position, metric in enumerate(self.metric.members):
            values = metric.scores(totals[..., self.metric.columns_of(position)], of_sentences)
            columns.append(as_quoted(metric, values))
        if self._has_half_gap:
            ter = columns[self.names.index("TER")]
            bleu = columns[self.names.index("BLEU")]
            columns.append((ter - bleu) / 2)
        return np.stack(columns, axis=-1)

    def shown(self, column: int, value: float, sign: str = "") -> str:
        """Returns a figure as text, with the decimals that its column needs."""
        in_percent = column >= len(self.metric.members) or self.metric.members[column].in_percent
        decimals = 2 if in_percent else 4
        return f"{value:{sign}z.{decimals}f}"

    def row(self, values: Doubles) -> list[str]:
        """Returns a figure of each column as text."""
        return [self.shown(column, value) for column, value in enumerate(values)]

    def column(self, column: int, values: Sequence[float], marks: Sequence[str] = ()) -> list[str]:
        """Returns several systems' figures as text, each followed by its mark. The best are Bold.

        Figures that read the same are all best, since a reader could not see why only one is.
        """
        figures = [self.shown(column, value) for value in values]
        best = self.shown(column, min(values) if self.lower_is_better[column] else max(values))
        cells = []
        for figure, mark in zip(figures, marks or [""] * len(figures), strict=True):
            is_best = figure == best and len(figures) > 1
            cells.append(Bold(figure + mark) if is_best else figure + mark)
        return cells

    def cells(self, column: int, estimate: Estimate, sign: str = "") -> list[str]:
        """Returns a value and its interval."""
        value = self.shown(column, estimate.value[column], sign)
        low = self.shown(column, estimate.low[column], sign)
        high = self.shown(column, estimate.high[column], sign)
        return [value, f"[{low},{high}]"]

    def statistic_columns(self, labels: Iterable[str]) -> list[int]:
        """Returns where the statistics of these members are among ours."""
        positions = map(self.objective.labels.index, labels)
        return [column for position in positions for column in self.metric.columns_of(position)]

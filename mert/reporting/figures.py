"""Metrics as people quote them: in percent, and with TER rather than 1 - TER."""

from collections.abc import Iterable

import numpy as np

from extractor.arrays import Doubles, Floats
from extractor.objective.objective import Member, Objective
from mert.reporting.significance import Estimate

HALF_GAP = "(TER-BLEU)/2"


class Figures:
    """The columns of a results table: each distinct member, then the paper's (TER-BLEU)/2 if it has both."""

    def __init__(self, members: Iterable[Member], *, half_gap: bool = True) -> None:
        self.objective = Objective.side_by_side(members)
        self.metric = self.objective.metric()
        self.names = list(self.objective.labels)
        self.lower_is_better = [metric.is_negated for metric in self.metric.members]
        self._has_half_gap = half_gap and {"BLEU", "TER"} <= set(self.names)
        if self._has_half_gap:
            self.names, self.lower_is_better = [*self.names, HALF_GAP], [*self.lower_is_better, True]

    def of(self, totals: Doubles | Floats, *, of_sentences: bool = False) -> Doubles:
        """Turns summed statistics (..., width) into figures (..., columns)."""
        columns = []
        for position, metric in enumerate(self.metric.members):
            values = metric.scores(totals[..., self.metric.columns_of(position)], of_sentences)
            columns.append((1 - values if metric.is_negated else values) * (100 if metric.in_percent else 1))
        if self._has_half_gap:
            columns.append((columns[self.names.index("TER")] - columns[self.names.index("BLEU")]) / 2)
        return np.stack(columns, axis=-1)

    def shown(self, column: int, value: float, sign: str = "") -> str:
        """Returns a figure as text, with the decimals that its column needs."""
        in_percent = column >= len(self.metric.members) or self.metric.members[column].in_percent
        return f"{value:{sign}z.{2 if in_percent else 4}f}"

    def row(self, values: Doubles) -> list[str]:
        """Returns a figure of each column as text."""
        return [self.shown(column, value) for column, value in enumerate(values)]

    def cells(self, column: int, found: Estimate, sign: str = "") -> list[str]:
        """Returns a value and its interval."""
        value, low, high = (self.shown(column, part[column], sign) for part in (found.value, found.low, found.high))
        return [value, f"[{low},{high}]"]

    def statistic_columns(self, labels: Iterable[str]) -> list[int]:
        """Returns where the statistics of these members are among ours."""
        positions = map(self.objective.labels.index, labels)
        return [column for position in positions for column in self.metric.columns_of(position)]

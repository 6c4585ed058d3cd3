"""What `multimert compare` does: scores systems, tests their differences, and ranks them in clusters."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, product
from typing import Any

import numpy as np

from extractor.arrays import Doubles, Floats
from mert.reporting.figures import Figures, heading_of
from mert.reporting.groups import Grouping, Part
from mert.reporting.quoted import quoted_signature
from mert.significance import Draws, Estimate, TestedDifference

LEVEL = 0.05  # a p-value under this counts as significant


def of_equal_length(runs: Sequence[Floats | Doubles]) -> Doubles:
    """Returns an array (runs, sentences, statistics). A blank end of both output and references counts 0."""
    sentences = max(map(len, runs))
    return np.array([np.pad(run, ((0, sentences - len(run)), (0, 0))) for run in runs], np.float64)


@dataclass(frozen=True)
class _PartResult:
    group: str | None
    estimates: Sequence[Estimate]  # for each system
    tests: Mapping[tuple[int, int], TestedDifference]  # by the positions of the baseline and of the later system


class SystemComparison:
    """Tests each system against the first, or with `all_pairs` against each earlier one.

    Args:
        systems: Each one's array (runs, sentences, statistics).
    """

    def __init__(
        self,
        names: Sequence[str],
        systems: Sequence[Doubles],
        figures: Figures,
        grouping: Grouping,
        all_pairs: bool,
        seed: int,
        shuffles: int,
    ) -> None:
        self._names = names
        self._figures = figures
        self._all_pairs = all_pairs
        pairs = list(combinations(range(len(systems)), 2))
        if not all_pairs:
            pairs = [(first, second) for first, second in pairs if first == 0]

        def result_of(part: Part) -> _PartResult:
            draws = [Draws(part.units(system), part.score, seed, shuffles) for system in systems]
            tests = {(baseline, system): draws[system].against(draws[baseline]) for baseline, system in pairs}
            return _PartResult(part.group, [of_system.estimate() for of_system in draws], tests)

        self._results = list(map(result_of, grouping.parts(figures.of, systems[0].shape[1])))

    def to_json(self) -> list[dict[str, Any]]:
        """Returns an object for each test, and one with a `p_value` of None for the first system."""
        return list(self._records())

    def test_table(self) -> list[list[str]]:
        """Returns a row for each system and metric, with its test against the first system."""
        has_groups = len(self._results) > 1
        labels = ["system", "metric", "group"] if has_groups else ["system", "metric"]
        rows = [[*labels, "score", "95% interval", "difference", "95% interval", "p"]]
        for system, column, result in self._cells():
            row = [self._names[system], heading_of(self._figures.names[column])]
            if has_groups:
                row.append(result.group or "")
            row += self._figures.cells(column, result.estimates[system])
            if test := result.tests.get((0, system)):
                row += [*self._figures.cells(column, test.difference, "+"), f"{test.p_value[column]:.4f}"]
            missing_cells = len(rows[0]) - len(row)
            rows.append(row + [""] * missing_cells)
        return rows

    def system_table(self) -> list[list[str]]:
        """Returns a row for each system. A star marks a significant difference from the first system.

        The best scores are Bold. With `all_pairs`, the rows are sorted by the first metric, and each score has
        its cluster instead of a star.
        """
        header = ["system"]
        cells = [[name] for name in self._names]
        for column, metric in enumerate(self._figures.names):
            for result in self._results:
                header.append(f"{heading_of(metric)} {result.group or ''}".rstrip())
                values = [estimate.value[column] for estimate in result.estimates]
                stars = [self._star(result, column, system) for system in range(len(cells))]
                for row, cell in zip(cells, self._figures.column(column, values, stars), strict=True):
                    row.append(cell)
                if self._all_pairs:
                    header.append("cluster")
                    for system, cluster in self._clusters(result, column).items():
                        cells[system].append(str(cluster))
        order = self._clusters(self._results[0], 0) if self._all_pairs else range(len(cells))
        return [header, *(cells[system] for system in order)]

    def _star(self, result: _PartResult, column: int, system: int) -> str:
        test = None if self._all_pairs else result.tests.get((0, system))
        return "*" if test and test.p_value[column] < LEVEL else ""

    def _cells(self) -> Iterator[tuple[int, int, _PartResult]]:
        for system in range(len(self._names)):
            for column in range(len(self._figures.names)):
                for result in self._results:
                    yield system, column, result

    def _records(self) -> Iterator[dict[str, Any]]:
        signatures = list(map(quoted_signature, self._figures.objective.members))
        for system, column, result in self._cells():
            record: dict[str, Any] = {"system": self._names[system], "metric": self._figures.names[column]}
            if result.group is not None:
                record["group"] = result.group
            record["score"], record["interval"] = _value_and_interval(result.estimates[system], column)
            record["signature"] = signatures[column]
            if self._all_pairs:
                record["cluster"] = self._clusters(result, column)[system]
            if system == 0:
                yield record | {"p_value": None}
            for baseline in range(system):
                if test := result.tests.get((baseline, system)):
                    difference, interval = _value_and_interval(test.difference, column)
                    yield record | {
                        "baseline": self._names[baseline],
                        "difference": difference,
                        "difference_interval": interval,
                        "p_value": float(test.p_value[column]),
                    }

    def _clusters(self, result: _PartResult, column: int) -> dict[int, int]:
        """Returns each system's cluster, from 1, with the best system first.

        As at WMT, a cluster ends where every system so far is significantly better than every later one.
        """
        sign = 1 if self._figures.lower_is_better[column] else -1
        losses = [sign * result.estimates[system].value[column] for system in range(len(self._names))]
        order = sorted(range(len(losses)), key=losses.__getitem__)
        clusters = {}
        cluster = 1
        for position, system in enumerate(order, 1):
            clusters[system] = cluster
            pairs = product(order[:position], order[position:])
            tests = (result.tests[min(pair), max(pair)] for pair in pairs)
            if all(test.p_value[column] < LEVEL for test in tests):
                cluster += 1
        return clusters


def _value_and_interval(estimate: Estimate, column: int) -> tuple[float, list[float]]:
    return float(estimate.value[column]), [float(estimate.low[column]), float(estimate.high[column])]

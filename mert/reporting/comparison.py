"""What `multimert compare` and `mert.compare_systems` do: test systems' differences, and rank them in clusters."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations, product
from typing import Any

import numpy as np

from extractor.arrays import Doubles, Floats
from extractor.io.values import parse_choice
from extractor.parallel.threads import Workers
from extractor.scoring import Scorer
from extractor.text.segments import Segments
from mert.reporting.figures import Figures, heading_of
from mert.reporting.groups import Grouping, Part
from mert.reporting.quoted import full_signatures, quoted_signature, quoted_statistics
from mert.reporting.tables import TABLE_FORMATS, as_html, as_table, as_text
from mert.significance import Estimate, Resamples, Shuffles, TestedDifference

LEVEL = 0.05  # a p-value under this counts as significant


def statistics_of_systems(
    figures: Figures, scorer: Scorer, outputs: Sequence[Sequence[Segments]], run_counts: Sequence[int], threads: int
) -> list[Doubles]:
    """Returns an array (runs, sentences, statistics) for each system. The outputs are their runs, in order."""
    # An output is often a single batch. These threads hand several outputs at once to the scorer's own, and wait.
    with Workers(threads) as feeders:
        statistics = feeders.map(partial(quoted_statistics, figures.objective, scorer), outputs)
        runs = of_equal_length(list(statistics))
    system_ends = np.cumsum(run_counts)
    return np.split(runs, system_ends[:-1])


def of_equal_length(runs: Sequence[Floats | Doubles]) -> Doubles:
    """Returns an array (runs, sentences, statistics). A blank end of both output and references counts 0."""
    sentences = max(map(len, runs))
    return np.array([np.pad(run, ((0, sentences - len(run)), (0, 0))) for run in runs], np.float64)


@dataclass(frozen=True)
class _PartResult:
    group: str | None
    estimates: Sequence[Estimate]  # for each system
    tests: Mapping[tuple[int, int], TestedDifference]  # by the positions of the baseline and of the later system


@dataclass(frozen=True, kw_only=True)
class SystemResult:
    """Holds a system's figure under one metric, and its test against one baseline. What does not apply is None.

    Attributes:
        system: The system's name.
        metric: The metric's label.
        group: The group of sentences that it is for, or "(mean)" for the mean over the groups.
        score: The figure as people quote it, such as BLEU from 0 to 100, or WER in percent.
        interval: Its 95% interval, by resampling the sentences or the documents.
        signature: The metric's settings.
        cluster: If all pairs were tested, the system's cluster. The best is 1.
        baseline: The name of the system that it was tested against. The first system has none.
        difference: `score` minus the baseline's. So under an error rate, a gain is below 0.
        difference_interval: The difference's 95% interval.
        p_value: The two-sided p-value, by approximate randomisation.
    """

    system: str
    metric: str
    group: str | None = None
    score: float
    interval: tuple[float, float]
    signature: str
    cluster: int | None = None
    baseline: str | None = None
    difference: float | None = None
    difference_interval: tuple[float, float] | None = None
    p_value: float | None = None

    def to_json(self) -> dict[str, Any]:
        """Returns `p_value`, and the other fields that are not None."""
        return {name: value for name, value in vars(self).items() if value is not None or name == "p_value"}


class SystemComparison:
    """Holds the tests of each system against the first, or with `all_pairs` against each earlier one.

    It shows itself as the table that `multimert compare` prints.

    Args:
        systems: Each one's array (runs, sentences, statistics).
    """

    def __init__(
        self,
        names: Sequence[str],
        systems: Sequence[Doubles],
        figures: Figures,
        grouping: Grouping,
        *,
        reference_count: int,
        all_pairs: bool,
        seed: int,
        shuffles: int,
        workers: Workers,
    ) -> None:
        self._names = names
        self._figures = figures
        self._reference_count = reference_count
        self._all_pairs = all_pairs
        pairs = list(combinations(range(len(systems)), 2))
        if not all_pairs:
            pairs = [(first, second) for first, second in pairs if first == 0]

        def result_of(part: Part) -> _PartResult:
            units = list(map(part.units, systems))
            resampled = Resamples(units, part.score, seed, workers=workers)
            shuffled = Shuffles(units, part.score, seed, shuffles, workers)

            def test(pair: tuple[int, int]) -> TestedDifference:
                return TestedDifference(resampled.difference(*pair), shuffled.p_value(*pair))

            estimates = list(map(resampled.estimate, range(len(systems))))
            return _PartResult(part.group, estimates, dict(zip(pairs, workers.map(test, pairs), strict=True)))

        self._results = list(map(result_of, grouping.parts(figures.of, systems[0].shape[1])))

    def __repr__(self) -> str:
        return as_text(*self._shown_table()).rstrip("\n")

    def _repr_html_(self) -> str:
        return as_html(*self._shown_table())

    @property
    def results(self) -> list[SystemResult]:
        """Returns a result for each system, metric, group and baseline, as `multimert compare --json` does."""
        return list(self._system_results())

    def table(self, format: str = "text") -> str:
        """Returns a row for each system, as `multimert compare --table` does.

        Args:
            format: "text", "markdown", "latex" or "tsv".
        """
        signatures = full_signatures(self._figures.objective, self._reference_count)
        return as_table(self._system_table(), parse_choice(format, *TABLE_FORMATS), signatures)

    def _shown_table(self) -> tuple[list[list[str]], int]:
        """Returns the rows, and how many of their columns are labels."""
        if self._all_pairs:
            return self._system_table(), 1
        rows = self._test_table()
        return rows, rows[0].index("score")

    def _test_table(self) -> list[list[str]]:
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

    def _system_table(self) -> list[list[str]]:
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

    def _system_results(self) -> Iterator[SystemResult]:
        signatures = list(map(quoted_signature, self._figures.objective.members))
        for system, column, result in self._cells():
            score, interval = _value_and_interval(result.estimates[system], column)
            untested = SystemResult(
                system=self._names[system],
                metric=self._figures.names[column],
                group=result.group,
                score=score,
                interval=interval,
                signature=signatures[column],
                cluster=self._clusters(result, column)[system] if self._all_pairs else None,
            )
            if system == 0:
                yield untested
            for baseline in range(system):
                if test := result.tests.get((baseline, system)):
                    difference, interval = _value_and_interval(test.difference, column)
                    yield replace(
                        untested,
                        baseline=self._names[baseline],
                        difference=difference,
                        difference_interval=interval,
                        p_value=float(test.p_value[column]),
                    )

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


def _value_and_interval(estimate: Estimate, column: int) -> tuple[float, tuple[float, float]]:
    return float(estimate.value[column]), (float(estimate.low[column]), float(estimate.high[column]))

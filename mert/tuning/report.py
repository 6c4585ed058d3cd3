"""What the command and the API tell of a tuning's result."""

from collections.abc import Iterator

import numpy as np

from extractor.arrays import Doubles
from extractor.metrics.merge import Merge
from extractor.objective.objective import Objective
from mert.optimize.base import Problem, chosen_statistics
from mert.optimize.evidence import gain_of
from mert.optimize.oracle import oracle_totals
from mert.optimize.rescaling import with_rescaled_features
from mert.optimize.space import WeightSpace
from mert.optimize.starts import best_single_feature
from mert.reporting.figures import Figures, heading_of
from mert.reranking.model import Reranker
from mert.significance import difference
from mert.tuning.pool_builder import ScoredLists
from mert.tuning.spec import TuningSpec
from mert.tuning.tuner import Validation


def weight_table(reranker: Reranker) -> list[list[str]]:
    """Returns a row for each dense feature."""
    return [["feature", "weight"], *([name, f"{weight:z.6g}"] for name, weight in reranker.weights.items())]


def score_table(objective: Objective, totals: Doubles) -> list[list[str]]:
    """Returns a row for each member, with its quoted figure."""
    table = [["metric", "score"]]
    metric = objective.metric()
    for position, member in enumerate(objective.members):
        figures = Figures([member])
        table.append([heading_of(member.label), *figures.row(figures.of(totals[metric.columns_of(position)]))])
    return table


class Report:
    """Compares tuned weights with what needs no tuning: the lists' own order, and the feature that does best alone."""

    def __init__(self, spec: TuningSpec, lists: ScoredLists, best: Validation) -> None:
        self._spec = spec
        self._lists = lists
        self._best = best
        self._metric = spec.objective.metric()
        size = len(lists.pool.feature_names)
        problem = Problem(lists.pool, self._metric, [np.zeros(size)], WeightSpace.unconstrained(size), seed=0)
        self._alone = with_rescaled_features(problem, best_single_feature)
        by_one_feature = chosen_statistics(lists.pool, self._alone.weights)
        self._feature_beats_order = gain_of(self._metric, lists.first_statistics, by_one_feature) > 0
        self._baseline = by_one_feature if self._feature_beats_order else lists.first_statistics

    def gain_interval(self, held_out: Doubles) -> tuple[float, float]:
        """Returns the 95% interval of the objective's gain over the better of the order and the best feature."""
        before = self._lists.units(self._baseline)
        after = self._lists.units(held_out)
        gain = difference(before, after, lambda totals: self._metric.scores(totals)[..., None], self._spec.seed)
        return gain.low.item(), gain.high.item()

    def remarks(self) -> Iterator[str]:
        """Yields the log's lines about what the table does not show."""
        pool = self._lists.pool
        weights = self._best.weights
        if np.count_nonzero(self._alone.weights) == 1:
            column = np.abs(self._alone.weights).argmax()
            negated = ", negated" if self._alone.weights[column] < 0 else ""
            yield f"The best single feature is {pool.feature_names[column]}{negated}"
        if self._feature_beats_order and self._best.held_out is not None:
            yield "That feature beats the lists' own order, so the change is measured from it"
        if not weights.any():
            yield "No weights clearly beat the lists' own order, so all weights are 0, which keeps it"
        elif np.array_equal(self._best.totals, pool.first_totals()):
            yield "No weights clearly beat the lists' own order, so the weights keep it"
        elif pool.sparse.names and len(weights) == len(pool.feature_names):
            yield "This optimizer leaves the sparse features at 0; the default one tunes them"

    def table(self) -> list[list[str]]:
        """Returns a row for each member. Its oracle is its own, in the direction that the objective wants."""
        lists = self._lists
        objective = self._spec.objective
        held_out = self._best.held_out
        validation = [] if held_out is None else ["held out", "change", "95% interval"]
        table = [["metric", "before", "best feature", "tuned", *validation, "oracle"]]
        totals = [lists.first_statistics.sum(axis=0), self._alone.totals, self._best.totals]
        if held_out is not None:
            totals.append(held_out.sum(axis=0))
        for position, (member, weight) in enumerate(zip(objective.members, objective.weights, strict=True)):
            columns = objective.metric().columns_of(position)
            figures = Figures([member])
            row = [heading_of(member.label), *(figures.shown(0, figures.of(sums[columns])[0]) for sums in totals)]
            if held_out is not None:
                before = lists.units(self._baseline[:, columns])
                after = lists.units(held_out[:, columns])
                row += figures.cells(0, difference(before, after, figures.of, self._spec.seed), "+")
            directed = Merge([member.metric()], [-1 if weight < 0 else 1])
            oracle = oracle_totals(lists.pool.with_statistics(columns), directed)
            table.append([*row, figures.shown(0, figures.of(oracle)[0])])
        return table

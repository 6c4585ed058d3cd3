"""What `multimert tune` tells of its result."""

from collections.abc import Iterator

import numpy as np

from extractor.arrays import Doubles
from extractor.metrics.merge import Merge
from mert.optimize.base import Outcome, Problem, chosen_statistics
from mert.optimize.list_order import is_arbitrary
from mert.optimize.oracle import oracle_totals
from mert.optimize.rescaling import with_rescaled_features
from mert.optimize.space import WeightSpace
from mert.optimize.starts import best_single_feature
from mert.reporting.figures import Figures
from mert.reranking.building import ScoredLists
from mert.significance import difference
from mert.tuning.tuner import Validation

LEAST_TO_TELL = 30  # sentences, before an order counts as arbitrary


def best_feature(lists: ScoredLists) -> Outcome:
    """Returns the outcome of the feature that does best alone."""
    size = len(lists.pool.feature_names)
    problem = Problem(lists.pool, lists.objective.metric(), [np.zeros(size)], WeightSpace.unconstrained(size), seed=0)
    return with_rescaled_features(problem, best_single_feature)


def baseline_statistics(lists: ScoredLists) -> Doubles:
    """Returns what a gain is measured from: the first hypotheses, or without an order the best single feature's."""
    if _has_no_order(lists):
        return chosen_statistics(lists.pool, best_feature(lists).weights)
    return lists.pool.first_statistics()


def _has_no_order(lists: ScoredLists) -> bool:
    return lists.pool.sentence_count >= LEAST_TO_TELL and is_arbitrary(lists.pool, lists.objective.metric())


def remarks(lists: ScoredLists, best: Validation, alone: Outcome) -> Iterator[str]:
    """Yields the log's lines about what the table does not show."""
    names = lists.pool.feature_names
    if np.count_nonzero(alone.weights) == 1:
        column = np.abs(alone.weights).argmax()
        negated = ", negated" if alone.weights[column] < 0 else ""
        yield f"The best single feature is {names[column]}{negated}"
    if _has_no_order(lists):
        yield "The candidates are in no meaningful order, so the change is measured from the best single feature"
    if not best.weights.any():
        yield "No weights clearly beat the lists' own order, so all weights are 0, which keeps it"
    elif np.array_equal(best.totals, lists.pool.first_totals()):
        yield "No weights clearly beat the lists' own order, so the weights keep it"
    elif lists.pool.sparse.names and len(best.weights) == len(names):
        yield "This optimizer leaves the sparse features at 0; the default one tunes them"


def score_table(lists: ScoredLists, best: Validation, alone: Outcome, seed: int) -> list[list[str]]:
    """Returns a row for each member. Its oracle is its own, in the direction that the objective wants."""
    pool = lists.pool
    objective = lists.objective
    baseline = baseline_statistics(lists)
    held_out = [] if best.held_out is None else ["held out", "change", "95% interval"]
    table = [["metric", "before", "best feature", "tuned", *held_out, "oracle"]]
    for position, (member, weight) in enumerate(zip(objective.members, objective.weights, strict=True)):
        columns = objective.metric().columns_of(position)
        figures = Figures([member])
        totals = [pool.first_totals(), alone.totals, best.totals]
        if best.held_out is not None:
            totals.append(best.held_out.sum(axis=0))
        scores = [figures.of(sums[columns])[0] for sums in totals]
        row = [member.label, *(figures.shown(0, score) for score in scores)]
        if best.held_out is not None:
            before = lists.units(baseline[:, columns])
            after = lists.units(best.held_out[:, columns])
            row += figures.cells(0, difference(before, after, figures.of, seed), "+")
        directed = Merge([member.metric()], [-1 if weight < 0 else 1])
        oracle = oracle_totals(pool.with_statistics(columns), directed)
        table.append([*row, figures.shown(0, figures.of(oracle)[0])])
    return table

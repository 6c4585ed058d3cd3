"""What `multimert tune` tells of its result."""

from collections.abc import Iterator

import numpy as np

from extractor.metrics.merge import Merge
from mert.optimize.base import Outcome, Problem
from mert.optimize.oracle import oracle_totals
from mert.optimize.rescaling import in_own_scale
from mert.optimize.space import WeightSpace
from mert.optimize.starts import best_single_feature
from mert.optimize.validated import Validation
from mert.reporting.figures import Figures
from mert.reporting.significance import difference
from mert.reranking.building import ScoredLists


def best_feature(lists: ScoredLists) -> Outcome:
    size = len(lists.pool.feature_names)
    problem = Problem(lists.pool, lists.objective.metric(), [np.zeros(size)], WeightSpace.unconstrained(size), seed=0)
    return in_own_scale(problem, best_single_feature)


def remarks(lists: ScoredLists, best: Validation, alone: Outcome, has_fixed: bool) -> Iterator[str]:
    names = lists.pool.feature_names
    if np.count_nonzero(alone.weights) == 1:
        column = np.abs(alone.weights).argmax()
        yield f"The best single feature is {names[column]}{', negated' if alone.weights[column] < 0 else ''}"
    if not best.weights.any():
        yield "With too little evidence that tuning gains, all weights are 0, which keeps the lists' order"
    elif not best.share:
        is_as_before = np.array_equal(best.totals, lists.pool.first_totals())
        own = "the lists' own order" if is_as_before else "the best order that the lists' own weights give"
        kept = "the best order that the fixed weights allow" if has_fixed else own
        yield f"With too little evidence that tuning gains, the weights keep {kept}"
    if best.share and lists.pool.sparse.names and len(best.weights) == len(names):
        yield "This optimizer leaves the sparse features at 0; the default one tunes them"


def score_table(lists: ScoredLists, best: Validation, alone: Outcome, seed: int) -> list[list[str]]:
    """A row for each member. Its oracle is its own, in the direction that the objective wants."""
    pool, objective = lists.pool, lists.objective
    held_out = [] if best.held_out is None else ["held out", "change", "95% interval"]
    table = [["metric", "before", "best feature", "tuned", *held_out, "oracle"]]
    for position, (member, weight) in enumerate(zip(objective.members, objective.weights, strict=True)):
        columns, figures = objective.metric().columns_of(position), Figures([member])
        totals = [pool.first_totals(), alone.totals, best.totals]
        totals += [] if best.held_out is None else [best.held_out.sum(axis=0)]
        row = [member.label, *(figures.shown(0, figures.of(sums[columns])[0]) for sums in totals)]
        if best.held_out is not None:
            before, after = pool.first_statistics()[None, :, columns], best.held_out[None, :, columns]
            row += figures.cells(0, difference(before, after, figures.of, seed), "+")
        oracle = oracle_totals(pool.with_statistics(columns), Merge([member.metric()], [-1 if weight < 0 else 1]))
        table.append([*row, figures.shown(0, figures.of(oracle)[0])])
    return table

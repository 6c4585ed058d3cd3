"""One run's searches on the lists so far."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from extractor.errors import InputError
from extractor.objective.objective import Objective
from extractor.pool import Pool
from mert.loop.features import FeatureList
from mert.loop.history import History
from mert.loop.plan import Plan
from mert.moses.tuning import Search
from mert.moses.weight_files import Starts
from mert.weights import Weights, sparse_vector

FIRST_INTERPOLATED_RUN = 4  # as in Moses' script


def optimise(
    pool: Pool,
    runs: range,
    starts: Sequence[Weights],
    plan: Plan,
    features: FeatureList,
    objective: Objective,
    history: History,
    round_number: int = 0,
) -> tuple[Weights, float]:
    """Returns the best weights for the pool of these runs' lists, and the last search's score.

    MIRA and PRO use only the first of the `starts`. Each round on a run's search graphs has a seed of its own.
    """
    run = runs[-1]
    if plan.historic_bests:
        starts = [*starts, *(history.weights[number - 1] for number in reversed(runs))]
    distinct_starts = {id(weights): weights for weights in starts}.values()
    # Optimisers expect a norm of about 1, which a fixed part keeps the weights from having. A power of two is exact.
    factor = 2.0 ** -round(math.log2(history.weights[0].size())) if features.has_fixed_part else 1
    first_start, *other_starts = (weights.scaled(factor) for weights in distinct_starts)
    low, high = features.ranges(plan.ranges)

    results = [first_start]  # the latest first, since each search starts from the result of the one before
    for search in plan.searches:
        if search.seed is None:
            search = replace(search, seed=history.seed + 1000 * run + round_number)
        start = results[0]
        dense_starts = Starts([weights.dense for weights in [*results, *other_starts]], low, high)
        searched, search_starts = _prepared(search, pool, start, dense_starts, plan)
        with history.search_log(runs, search, start, search_starts) as log:
            best = search.run(search.problem(searched, objective, search_starts, log), objective)

        if search.optimiser.tunes_sparse:
            weights = start.updated(best.weights, pool.sparse.names)
            history.add_search_result(search, weights)
            if not search.free:  # then all weights are free, and their scale means nothing
                weights = weights.normalised()
        else:
            dense, sparse_factor = np.split(best.weights, [len(start.dense)])
            weights = Weights(dense, start.scaled(float(sparse_factor.sum())).sparse)
        results.insert(0, weights)

    if plan.interpolation and run >= FIRST_INTERPOLATED_RUN:
        weights = weights.scaled(plan.interpolation) + first_start.scaled(1 - plan.interpolation)
    return weights.scaled(1 / factor), best.score


def _prepared(search: Search, pool: Pool, start: Weights, dense_starts: Starts, plan: Plan) -> tuple[Pool, Starts]:
    """Returns the pool and the starts for one search, which depend on whether it can tune sparse features."""
    low, high = dense_starts.low, dense_starts.high
    if search.optimiser.tunes_sparse:
        return pool, Starts([start.as_vector(pool.sparse.names)], low, high)
    if start.sparse:  # as in Moses, they become one more feature, and are scaled together by its weight
        folded = pool.with_sparse_folded(sparse_vector(start.sparse, pool.sparse.names))
        points = [np.append(point, 1) for point in dense_starts.points]
        return folded, Starts(points, np.append(low, 0), np.append(high, 1))
    if pool.sparse.names and plan.must_tune_sparse:
        cause = f"the lists have sparse features such as {pool.sparse.names[0]}"
        raise InputError(f"{cause}; name an optimizer, such as mira")
    return pool, dense_starts

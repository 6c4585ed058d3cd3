"""One run's searches on the lists so far."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from extractor.errors import InputError
from extractor.objective.objective import Objective
from extractor.pool import Pool
from mert.loop.features import FeatureList
from mert.loop.history import History
from mert.loop.plan import Plan
from mert.moses.weight_files import Starts
from mert.weights import Weights, sparse_vector

FIRST_INTERPOLATED_RUN = 4


def optimise(
    pool: Pool,
    runs: range,
    start_runs: Sequence[int],
    plan: Plan,
    features: FeatureList,
    objective: Objective,
    history: History,
) -> tuple[Weights, float]:
    """Returns the best weights for the pool of these runs' lists, and the last search's score.

    The searches start from the weights of `start_runs`. MIRA and PRO use only the first.
    """
    run = runs[-1]
    start_runs = list(dict.fromkeys([*start_runs, *(reversed(runs) if plan.historic_bests else [])]))
    first_start, *earlier = (history.weights[start_run - 1] for start_run in start_runs)
    ranges, results = features.ranges(plan.ranges), [first_start]
    for search in plan.searches:
        search = replace(search, seed=history.seed + 1000 * run if search.seed is None else search.seed)
        first, tunes_sparse = results[0], search.optimiser.tunes_sparse
        searched, starts = pool, Starts([start.dense for start in [*results, *earlier]], *ranges)
        if tunes_sparse:
            starts = Starts([first.as_vector(pool.sparse.names)], *ranges)
        elif first.sparse:  # as in Moses, they become one more feature, and are scaled together by its weight
            searched = pool.with_sparse_folded(sparse_vector(first.sparse, pool.sparse.names))
            points = [np.append(point, 1) for point in starts.points]
            starts = Starts(points, np.append(starts.low, 0), np.append(starts.high, 1))
        elif pool.sparse.names and plan.must_tune_sparse:
            cause = f"the lists have sparse features such as {pool.sparse.names[0]}"
            raise InputError(f"{cause}; name an optimizer, such as mira")
        with history.search_log(runs, search, first, starts) as log:
            best = search.run(search.problem(searched, objective, starts, log), objective)
        if tunes_sparse:
            history.add_search_result(search, weights := first.updated(best.weights, pool.sparse.names))
            results.insert(0, weights if search.free else weights.normalised())
        else:
            dense, factor = np.split(best.weights, [len(first.dense)])
            results.insert(0, Weights(dense, first.scaled(float(factor.sum())).sparse))
    if plan.interpolation and run >= FIRST_INTERPOLATED_RUN:
        return results[0].scaled(plan.interpolation) + results[-1].scaled(1 - plan.interpolation), best.score
    return results[0], best.score

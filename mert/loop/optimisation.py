"""One run's searches on the lists so far."""

from dataclasses import replace

import numpy as np

from extractor.errors import InputError
from extractor.objective.objective import Objective
from extractor.pool import Pool
from mert.loop.features import FeatureList
from mert.loop.history import MOSES_SCHEDULE, History
from mert.loop.settings import Plan
from mert.moses.weight_files import Starts
from mert.weights import Weights, sparse_vector

FIRST_INTERPOLATED_RUN = 4


def optimise(
    pool: Pool, runs: range, plan: Plan, features: FeatureList, objective: Objective, history: History
) -> tuple[Weights, float]:
    """The best weights for the pool of these runs' lists, and the last search's score."""
    run = runs[-1]
    earlier = [history.weights[other - 1] for other in runs[-2::-1]] if plan.historic_bests else []
    if history.schedule != MOSES_SCHEDULE and run > 1 and not earlier:  # so that a step that failed is no trap
        best_run = 1 + objective.metric().scores(np.array(history.decoder_totals)).argmax()
        earlier = [history.weights[best_run - 1]] if best_run < run else []
    ranges, results = features.ranges(plan.ranges), [history.weights[run - 1]]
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

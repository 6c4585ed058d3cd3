"""The trade-off between two metrics on the tuning set.

Each point tunes one metric under a bound on the other, which also finds the points that no weighted mean prefers.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from extractor.arrays import Doubles
from extractor.metrics.bounded import Bounded
from extractor.objective.objective import Objective
from mert.optimize.base import evaluate
from mert.optimize.och import Och
from mert.study.cells import Tuned
from mert.study.on_lists import ListExperiment
from mert.study.spec import FrontSpec, Wish
from mert.study.store import key_of
from mert.weights import Weights

STARTS_PER_POINT = 4
SLACK = 1e-12  # so that rounding cannot put the best start outside its own bound


@dataclass(frozen=True)
class Point:
    name: str
    tuned: Tuned


class FrontTracer:
    """Searches from the study's own results, which makes each point a short climb."""

    def __init__(self, experiment: ListExperiment, results: Sequence[Tuned], threads: int) -> None:
        self._experiment, self._threads = experiment, threads
        self._figures = experiment.study.figures()
        self._pool_key = experiment.pool_key(experiment.study.sets[0])
        self._pool = experiment.store.load_pool(self._pool_key)
        self._known = [(result, self._values(result)) for result in results]

    def front(self, spec: FrontSpec) -> list[Point]:
        """The points that none beats on both metrics, from the first metric's best to the second's."""
        first, second = spec.columns
        ends = [self._best(first, second, -np.inf), self._best(second, first, -np.inf)]
        highest, lowest = (self._values(end)[first] for end in ends)
        for floor in np.linspace(highest, lowest, spec.points)[1:-1]:
            self._best(second, first, floor)
        kept, best_second = [], -np.inf
        for result, values in sorted(self._known, key=lambda known: (-known[1][first], -known[1][second])):
            if values[second] > best_second:
                kept.append(result)
                best_second = values[second]
        return [Point(f"front{number}", result) for number, result in enumerate(kept, 1)]

    def grant(self, wish: Wish, baseline: Sequence[Tuned]) -> Tuned:
        """A loss is measured from the baseline's mean on the tuning set."""
        allowance = wish.allowance / (100 if self._figures.metric.members[wish.guard].in_percent else 1)
        return self._best(
            wish.goal, wish.guard, np.mean([self._values(run)[wish.guard] for run in baseline]) - allowance
        )

    def _values(self, result: Tuned) -> list[float]:
        totals = evaluate(self._pool, self._figures.metric, result.weights.as_vector(self._pool.sparse.names)).totals
        return self._figures.metric.member_scores(totals)

    def _best(self, goal: int, guard: int, floor: float) -> Tuned:
        figures, store = self._figures, self._experiment.store
        ranked = sorted(self._known, key=lambda known: (known[1][guard] < floor - SLACK, -known[1][goal]))
        starts: list[Doubles] = [result.weights.dense for result, _ in ranked[:STARTS_PER_POINT]]
        key = key_of(self._pool_key, goal, guard, float(floor), np.array(starts).tolist())
        if not store.has("point", key):
            pair = Objective((figures.objective.members[goal], figures.objective.members[guard]))
            metric = Bounded(figures.metric.members[goal], figures.metric.members[guard], floor - SLACK)
            search = Och(self._experiment.space, seed=1, restarts=0, threads=self._threads)
            dense = search.optimise(self._pool.with_statistics(figures.statistic_columns(pair)), metric, starts).weights
            store.save_record("point", key, Tuned(key, self._pool.feature_names, Weights(dense)).to_record())
        found = Tuned.from_record(key, store.load_record("point", key))
        self._known.append((found, self._values(found)))
        # The climb has no sparse weights, so a start that has them may be better still.
        return min([self._known[-1], ranked[0]], key=lambda known: (known[1][guard] < floor - SLACK, -known[1][goal]))[
            0
        ]

"""The trade-off between two metrics on the tuning set.

Each point tunes one metric under a bound on the other, which also finds the points that no weighted mean prefers.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from extractor.metrics.bounded import Bounded
from mert.optimize.base import Problem, evaluate
from mert.optimize.och import Och
from mert.optimize.space import WeightSpace
from mert.study.on_lists import ListExperiment
from mert.study.spec import FrontSpec, Wish
from mert.study.store import cache_key
from mert.study.tuning_runs import Tuned
from mert.weights import Weights

STARTS_PER_POINT = 4
SLACK = 1e-12  # so that rounding cannot put the best start outside its own bound


@dataclass(frozen=True)
class Point:
    """Holds one named point of the trade-off between two metrics."""

    name: str
    tuned: Tuned


class FrontTracer:
    """Searches from the study's own results, which makes each point a short climb."""

    def __init__(self, experiment: ListExperiment, results: Sequence[Tuned], threads: int) -> None:
        self._experiment = experiment
        self._threads = threads
        self._figures = experiment.study.tuning.figures
        self._pool_key = experiment.pool_key(experiment.study.tuning)
        self._pool = experiment.store.load_pool(self._pool_key)
        self._known = [(result, self._values(result)) for result in results]

    def trace(self, spec: FrontSpec, baseline: Sequence[Tuned]) -> tuple[list[Point], list[Point]]:
        """Returns the front and the wishes. All searches come first, so that nothing that is known beats a choice."""
        first, second = spec.columns
        self._search(first, second, -np.inf)
        self._search(second, first, -np.inf)
        _, at_best_first = self._ranked(first, second, -np.inf)[0]
        _, at_best_second = self._ranked(second, first, -np.inf)[0]
        highest = at_best_first[first]
        lowest = at_best_second[first]
        for floor in np.linspace(highest, lowest, spec.points)[1:-1]:
            self._search(second, first, floor)
        bounds = [(wish.goal, wish.guard, self._floor(wish, baseline)) for wish in spec.wishes]
        for bound in bounds:
            self._search(*bound)

        front: list[Point] = []
        best_second = -np.inf
        for result, values in self._ranked(first, second, -np.inf):
            if values[second] > best_second:
                front.append(Point(f"front{len(front) + 1}", result))
                best_second = values[second]
        granted = [self._ranked(*bound)[0][0] for bound in bounds]
        return front, list(map(Point, (wish.text for wish in spec.wishes), granted))

    def _floor(self, wish: Wish, baseline: Sequence[Tuned]) -> float:
        """Returns the least value of the guard that the wish allows. It is measured from the baseline's mean."""
        allowance = wish.allowance / (100 if self._figures.metric.members[wish.guard].in_percent else 1)
        baseline_values = [self._values(run)[wish.guard] for run in baseline]
        return float(np.mean(baseline_values) - allowance)

    def _ranked(self, goal: int, guard: int, floor: float) -> list[tuple[Tuned, list[float]]]:
        """Returns the known results, those whose guard reaches the floor first, by their goal and then their guard."""

        def rank(point: tuple[Tuned, list[float]]) -> tuple[bool, float, float]:
            _, values = point
            return values[guard] < floor - SLACK, -values[goal], -values[guard]

        return sorted(self._known, key=rank)

    def _values(self, result: Tuned) -> list[float]:
        weights = result.weights.as_vector(self._pool.sparse.names)
        totals = evaluate(self._pool, self._figures.metric, weights).totals
        return self._figures.metric.member_scores(totals)

    def _search(self, goal: int, guard: int, floor: float) -> None:
        figures = self._figures
        store = self._experiment.store
        starts = [result.weights.dense for result, _ in self._ranked(goal, guard, floor)[:STARTS_PER_POINT]]
        key = cache_key(self._pool_key, goal, guard, float(floor), np.array(starts).tolist())
        point = store.load("point", key)
        if not point:
            pool = self._pool.with_statistics(figures.statistic_columns([figures.names[goal], figures.names[guard]]))
            metric = Bounded(figures.metric.members[goal], figures.metric.members[guard], floor - SLACK)
            space = WeightSpace.unconstrained(len(pool.feature_names))
            best = Och(restarts=0).optimise(Problem(pool, metric, starts, space, seed=1, threads=self._threads))
            point = Tuned(key, self._experiment.feature_names, Weights(best.weights))
            store.save("point", point)
        self._known.append((point, self._values(point)))

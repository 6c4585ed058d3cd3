"""Runs a study, and holds what it found."""

import math
import os
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cached_property

import numpy as np

from extractor.arrays import Doubles
from extractor.io.log import Log
from extractor.parallel.clusters import Cluster
from extractor.parallel.threads import Workers
from mert.optimize.registry import FOR_SPARSE_FEATURES
from mert.reporting.comparison import of_equal_length
from mert.reporting.figures import Figures
from mert.significance import Estimate, TestedDifference, compare, estimate
from mert.study.front import FrontTracer, Point
from mert.study.on_lists import ListExperiment
from mert.study.spec import DataSet, Study
from mert.study.store import Store
from mert.study.tuning_runs import UNTUNED, Experiment, Tuned, TuningRun, tuning_runs_of
from mert.study.with_decoder import DecoderExperiment

System = tuple[str, str]  # an objective and an optimiser
TEST_SEED = 1


@dataclass(frozen=True)
class SetResults:
    """Holds every system's statistics on one set."""

    data: DataSet
    figures: Figures
    runs: Mapping[System, Doubles]  # (seeds, sentences, statistics); the first system is the baseline
    points: Mapping[str, Doubles]  # the figures of the untuned system, the front's points and the wishes, by name

    def scores(self, system: System) -> Doubles:
        """Returns the scores as an array (seeds, columns)."""
        return self.figures.of(self.runs[system].sum(axis=1))

    @cached_property
    def estimates(self) -> dict[System, Estimate]:
        """Returns each system's mean figures, with their intervals."""
        return {system: estimate(runs, self.figures.of, TEST_SEED) for system, runs in self.runs.items()}

    @cached_property
    def comparisons(self) -> dict[System, TestedDifference]:
        """Returns each system's test against the baseline."""
        (_, baseline), *others = self.runs.items()
        return {system: compare(baseline, runs, self.figures.of, TEST_SEED) for system, runs in others}


@dataclass(frozen=True)
class Results:
    """Holds all that a study found."""

    study: Study
    experiment: Experiment
    tuned: Mapping[TuningRun, Tuned]
    sets: Sequence[SetResults]
    front: Sequence[Point]
    wishes: Sequence[Point]

    @property
    def systems(self) -> list[System]:
        """Returns each pair of an objective and an optimiser, the baseline first."""
        return list(self.sets[0].runs)

    def name_of(self, system: System) -> str:
        """Returns the system's name in tables."""
        return system[0] if len(self.study.optimisers) == 1 else f"{system[0]} ({system[1]})"

    def runs_of(self, system: System) -> list[Tuned]:
        """Returns the system's weights for each seed."""
        return [self.tuned[TuningRun(*system, seed)] for seed in self.study.seeds]


def run_study(study: Study, folder: str, cluster: Cluster, workers: Workers, threads: int, log: Log) -> Results:
    """Runs the study, with `threads` for each tuning run. Those that DIR/cache holds are not repeated."""
    store = Store(os.path.join(os.path.abspath(folder), "cache"))
    experiment: Experiment
    if study.decoder:
        experiment = DecoderExperiment(study, study.decoder, store, workers)
    else:
        experiment = ListExperiment(study, store, workers, log)
        if study.has_default_optimiser and store.load_pool(experiment.pool_key(study.tuning)).sparse.names:
            study = replace(study, optimisers=[FOR_SPARSE_FEATURES])
    tuning_runs = list(tuning_runs_of(study))
    jobs = {run: job for run in [*tuning_runs, UNTUNED] if (job := experiment.job(run, threads))}
    log.say(f"Making {len(jobs.keys() - {UNTUNED})} of {len(tuning_runs)} tuning runs")
    if study.decoder:
        _run_loops(jobs, cluster, log)
    else:
        list(log.tracked(cluster.run(list(jobs.values())), "Tuning", "runs", len(jobs)))
    tuned = {run: experiment.tuned(run) for run in tuning_runs}

    front: list[Point] = []
    wishes: list[Point] = []
    if study.front and isinstance(experiment, ListExperiment):
        log.say("Tracing the front")
        runs = list(tuned.values())
        tracer = FrontTracer(experiment, runs, workers.threads)
        front, wishes = tracer.trace(study.front, baseline=runs[: len(study.seeds)])
    points = [Point(str(UNTUNED), experiment.tuned(UNTUNED)), *front, *wishes]
    sets = [_score(experiment, data, tuned, points) for data in study.sets]
    return Results(study, experiment, tuned, sets, front, wishes)


def _run_loops(jobs: Mapping[TuningRun, Callable[[], None]], cluster: Cluster, log: Log) -> None:
    """Runs the jobs, and logs a line as each ends, since all of them may take days."""
    runs = list(jobs)
    started = time.monotonic()
    for done, (position, _) in enumerate(cluster.run(list(jobs.values())), 1):
        elapsed = time.monotonic() - started
        at_once = cluster.size()
        left = elapsed / math.ceil(done / at_once) * math.ceil((len(jobs) - done) / at_once)
        times = f"after {timedelta(seconds=round(elapsed))}, with about {timedelta(seconds=round(left))} left"
        log.say(f"Finished {runs[position]} ({done} of {len(jobs)}) {times}")


def _score(
    experiment: Experiment, data: DataSet, tuned: Mapping[TuningRun, Tuned], points: Sequence[Point]
) -> SetResults:
    statistics = of_equal_length(experiment.statistics(data, [*tuned.values(), *(point.tuned for point in points)]))
    runs: dict[System, list[Doubles]] = {}
    for run, rows in zip(tuned, statistics, strict=False):
        runs.setdefault((run.objective, run.optimiser), []).append(rows)
    figures = data.figures.of(statistics[len(tuned) :].sum(axis=1))
    of_points = {point.name: of_point for point, of_point in zip(points, figures, strict=True)}
    return SetResults(data, data.figures, {system: np.array(rows) for system, rows in runs.items()}, of_points)

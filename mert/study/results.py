"""Runs a study, and holds what it found."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from extractor.arrays import Doubles
from extractor.native.workers import Workers
from mert.cluster import Cluster
from mert.reporting.figures import Figures
from mert.reporting.significance import Comparison, Estimate, compare, estimate
from mert.study.cells import Cell, Experiment, Tuned, cells_of
from mert.study.front import FrontTracer, Point
from mert.study.on_lists import ListExperiment
from mert.study.spec import DataSet, Study
from mert.study.store import Store
from mert.study.with_decoder import DecoderExperiment

System = tuple[str, str]  # an objective and an optimiser
Progress = Callable[[str, str, int], AbstractContextManager[Callable[[int], object]]]
TEST_SEED = 1


@dataclass(frozen=True)
class SetResults:
    data: DataSet
    figures: Figures
    runs: Mapping[System, Doubles]  # (seeds, sentences, statistics); the first system is the baseline
    points: Mapping[str, Doubles]  # the figures of the front's points and the wishes, by name

    def scores(self, system: System) -> Doubles:
        """(seeds, columns)."""
        return self.figures.of(self.runs[system].sum(axis=1))

    @cached_property
    def estimates(self) -> dict[System, Estimate]:
        return {system: estimate(runs, self.figures.of, TEST_SEED) for system, runs in self.runs.items()}

    @cached_property
    def comparisons(self) -> dict[System, Comparison]:
        (_, baseline), *others = self.runs.items()
        return {system: compare(baseline, runs, self.figures.of, TEST_SEED) for system, runs in others}


@dataclass(frozen=True)
class Results:
    study: Study
    experiment: Experiment
    tuned: Mapping[Cell, Tuned]
    sets: Sequence[SetResults]
    front: Sequence[Point]
    wishes: Sequence[Point]

    @property
    def systems(self) -> list[System]:
        return list(self.sets[0].runs)

    def name_of(self, system: System) -> str:
        return system[0] if len(self.study.optimisers) == 1 else f"{system[0]} ({system[1]})"

    def runs_of(self, system: System) -> list[Tuned]:
        return [self.tuned[Cell(*system, seed)] for seed in self.study.seeds]


def run_study(
    study: Study,
    folder: str,
    cluster: Cluster,
    workers: Workers,
    threads: int,
    say: Callable[[str], None],
    progress: Progress,
) -> Results:
    """`threads` is for each cell. Cells that DIR/cache holds are not tuned again."""
    store = Store(os.path.join(os.path.abspath(folder), "cache"))
    experiment = (
        DecoderExperiment(study, study.decoder, store, workers)
        if study.decoder
        else ListExperiment(study, store, workers, say)
    )
    cells = list(cells_of(study))
    jobs = [job for cell in cells if (job := experiment.job(cell, threads))]
    say(f"Tuning {len(jobs)} of {len(cells)} cells")
    with progress("Tuning", "cells", len(jobs)) as advance:
        for _ in cluster.run(jobs):
            advance(1)
    tuned = {cell: experiment.tuned(cell) for cell in cells}

    front, wishes = [], []
    if study.front and isinstance(experiment, ListExperiment):
        say("Tracing the front")
        tracer = FrontTracer(experiment, list(tuned.values()), workers.threads)
        baseline = list(tuned.values())[: len(study.seeds)]
        wishes = [Point(wish.text, tracer.grant(wish, baseline)) for wish in study.front.wishes]
        front = tracer.front(study.front)
    sets = [_score(study, experiment, data, tuned, [*front, *wishes]) for data in study.sets]
    return Results(study, experiment, tuned, sets, front, wishes)


def _score(
    study: Study, experiment: Experiment, data: DataSet, tuned: Mapping[Cell, Tuned], points: Sequence[Point]
) -> SetResults:
    statistics = experiment.statistics(data, [*tuned.values(), *(point.tuned for point in points)])
    sentences = max(map(len, statistics))  # a blank end on both sides is left out, and counts 0
    padded = [np.pad(rows.astype(np.float64), ((0, sentences - len(rows)), (0, 0))) for rows in statistics]
    runs: dict[System, list[Doubles]] = {}
    for cell, rows in zip(tuned, padded, strict=False):
        runs.setdefault((cell.objective, cell.optimiser), []).append(rows)
    figures = study.figures(data)
    of_points = {
        point.name: figures.of(rows.sum(axis=0)) for point, rows in zip(points, padded[len(tuned) :], strict=True)
    }
    return SetResults(data, figures, {system: np.array(rows) for system, rows in runs.items()}, of_points)

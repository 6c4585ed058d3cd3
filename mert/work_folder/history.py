"""The loop's history in its work folder, in Moses' files, so that a user can repeat each step there."""

import os
import shlex
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import timedelta

import numpy as np

from extractor.io.log import Log
from extractor.moses.loading import StoredStatistics
from extractor.moses.merge_init import MERGE_INIT, format_merge_init
from extractor.moses.pool_files import MERGE, FilePair, write_pool
from extractor.moses.provenance import Provenance
from extractor.objective.objective import Objective
from extractor.objective.words import Settings
from extractor.parallel.threads import Workers
from extractor.pool import Pool
from mert.loop.history import GRAPH_SCHEDULE, Step
from mert.moses.tuning import Search
from mert.moses.weight_files import Starts, format_init, format_numbered_weights, format_sparse_weights, format_weights
from mert.reporting.scores import format_score, value_labels
from mert.weights import Weights
from mert.work_folder.files import FINISHED_STEP
from mert.work_folder.settings import LoopSettings
from mert.work_folder.state import State


class Transcript(Log):
    """Keeps the log's lines as text."""

    def __init__(self) -> None:
        self.text = ""

    def say(self, message: str) -> None:
        self.text += f"{message}\n"


@dataclass(kw_only=True)
class FolderHistory(State):
    """Keeps the loop's history in its work folder, in Moses' files."""

    settings: LoopSettings
    workers: Workers
    log: Log
    provenance: Sequence[Provenance] = ()
    _clock: float = field(default_factory=time.monotonic)

    def start_clock(self) -> None:
        self._clock = time.monotonic()

    def count_time(self) -> None:
        """Adds the time since the last count to the unfinished run's. A run may span several processes."""
        earlier = self.seconds[self.finished :] or [0]
        self.seconds[self.finished :] = [round((earlier[0] or 0) + time.monotonic() - self._clock, 3)]
        self.start_clock()

    def write_weights(self, weights: Weights, name: str) -> str:
        """Writes the tuneable dense weights, and returns their text."""
        text = format_weights(weights.dense[: len(self.feature_names)])
        self.folder.write(f"{text}\n", name)
        return text

    def has_statistics(self, run: int) -> bool:
        names = (name for label in ["", *self._members] for name in _data_files(run, label))
        return super().has_statistics(run) and all(os.path.exists(self.folder / name) for name in names)

    def add_lists(self, run: int, pool: Pool) -> None:
        def write(part: Pool, objective: Objective, provenance: Sequence[Provenance], label: str = "") -> None:
            write_pool(part, objective, provenance, self._paths(run, label), self.workers, self.settings.binary)

        write(pool, self.objective, self.provenance)
        for at, label in enumerate(self._members):
            part = pool.with_statistics(self.objective.metric().columns_of(at))
            write(part, Objective.side_by_side([self.objective.members[at]]), [self.provenance[at]], label)
        self.folder.write(f"Wrote {pool}\n", f"run{run}.extract.err")
        self.save()

    def _gather(self, runs: range) -> Pool:
        """Reads the pool from the files each time, so that the memory is free while the decoder runs."""
        groups = []
        for label in self._members or [""]:
            groups.append([FilePair(*self._paths(run, label), self.workers) for run in runs])
        return StoredStatistics(self.objective, groups, bool(self._members), Settings(), origins=()).pool()

    @contextmanager
    def search_log(self, runs: range, search: Search, first: Weights, starts: Starts) -> Iterator[Log]:
        run = runs[-1]
        arguments = [*self._write_lists(runs), *self._write_starts(run, search, first, starts)]
        command = [*search.command[:1], *arguments, *search.command[1:]]
        if self.schedule != GRAPH_SCHEDULE:  # whose many searches come before the run's files are written
            self.log.say(f"({run}) {shlex.join(command)}")
        transcript = Transcript()
        yield transcript
        self.folder.write(transcript.text, f"{self._stem(search)}.log")

    def add_search_result(self, search: Search, weights: Weights) -> None:
        self.folder.write(format_numbered_weights(weights), f"{self._stem(search)}.out")

    def add_result(self, step: Step) -> None:
        self.count_time()
        super().add_result(step)
        run = self.finished
        weights = self.write_weights(step.weights, f"run{run}.weights.txt")
        self.save_sparse_weights()
        self.write_progress()  # first, since a finished_step.txt that lags behind loop.json asks for a rollback
        self.save()
        self.log.say(f"({run}) BEST at {run}: {weights}=> {format_score(step.score)}")
        self.log.say(f"({run}) The run took {timedelta(seconds=round(self.seconds[-1] or 0))}")

    def write_progress(self) -> None:
        """Writes weights.txt and progress.tsv."""
        metric = self.objective.metric()
        rows = [["run", *value_labels(self.objective), "objective", "seconds", "tuned"]]
        runs = zip(np.array(self.decoder_totals), self.seconds, self.tuned_scores, strict=False)
        for run, (totals, seconds, tuned) in enumerate(runs, 1):
            scores = map(format_score, [*metric.member_scores(totals), metric.score(totals)])
            duration = "" if seconds is None else f"{seconds:.1f}"
            rows.append([str(run), *scores, duration, "" if tuned is None else format_score(tuned)])
        self.folder.write("".join("\t".join(row) + "\n" for row in rows), "progress.tsv")
        self.folder.write(f"{self.finished}\n", FINISHED_STEP)
        self.write_weights(self.weights[-1], "weights.txt")

    @property
    def _members(self) -> Sequence[str]:
        return self.objective.labels if self.settings.files_by_member else ()

    def _paths(self, run: int, label: str) -> tuple[str, str]:
        features, scores = _data_files(run, label)
        return self.folder / features, self.folder / scores

    def _stem(self, search: Search) -> str:
        is_last = search.optimiser is self.settings.plan.searches[-1].optimiser
        name = "mert" if is_last else "pro"  # as Moses' script names them, whatever the optimiser
        return f"run{self.finished + 1}.{name}"

    def _write_lists(self, runs: range) -> list[str]:
        """Writes any merge.init that the search's command would read, and returns the arguments that name its lists."""
        if not self._members:
            features, scores = zip(*map(_data_files, runs), strict=True)
            return ["--ffile", ",".join(features), "--scfile", ",".join(scores)]
        files = [[_data_files(run, label) for run in runs] for label in self._members]
        self.folder.write(format_merge_init(self.objective, files), f"run{runs[-1]}.{MERGE_INIT}", MERGE_INIT)
        return ["--sctype", MERGE]

    def _write_starts(self, run: int, search: Search, first: Weights, starts: Starts) -> list[str]:
        """Writes the start weights that the search's command would read, and returns the arguments that name them."""
        size = len(first.dense)
        init = f"run{run}.init.opt"
        seed = str(search.seed)
        self.folder.write(format_init(first.dense, starts.low[:size], starts.high[:size]), init, "init.opt")
        if search.optimiser.tunes_sparse:
            sparse = ["--sparse-init", f"run{run}.sparse-weights"] if first.sparse else []
            output = "--weights-file" if "pro" in search.command[:1] else "--output-file"
            return ["--dense-init", init, *sparse, "--random-seed", seed, output, f"{self._stem(search)}.out"]
        names = [init]
        sparse = []
        if first.sparse or starts.points[1:]:
            names = [f"run{run}.start{number}.opt" for number in range(1, len(starts.points) + 1)]
            for name, point in zip(names, starts.points, strict=True):
                self.folder.write(format_init(point, starts.low, starts.high), name)
        if first.sparse:
            sparse = ["--sparse-weights", f"run{run}.merge-weights"]
            self.folder.write(format_sparse_weights(first.sparse), sparse[1])
        return [*sparse, "-d", str(size), "--ifile", ",".join(names), "--rseed", seed]


def _data_files(run: int, label: str = "") -> tuple[str, str]:
    """Returns the names of a run's feature and score files: one member's, or all members' side by side."""
    suffix = f".{label}" if label else ""
    return f"run{run}.features.dat{suffix}", f"run{run}.scores.dat{suffix}"

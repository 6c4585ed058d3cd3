"""What the loop remembers of its runs."""

import pickle
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from io import SEEK_END, BytesIO
from typing import IO, NamedTuple

import numpy as np

from extractor.arrays import Doubles
from extractor.io.log import SILENT, Log
from extractor.pool import Pool
from mert.moses.tuning import Search
from mert.moses.weight_files import Starts
from mert.weights import Weights

SCHEDULES = CAREFUL_SCHEDULE, MOSES_SCHEDULE = "careful", "moses"


class Step(NamedTuple):
    """What a run has found."""

    weights: Weights  # for the next run
    score: float  # theirs, on the lists
    ending: str = ""  # why no further run should decode them
    # The careful schedule's own; see History.
    kept_run: int = 0
    radius: float = 0.0
    is_whole: bool = True


@dataclass
class History:
    """This one lasts for one process. FolderHistory stores each step, so that a run can be resumed.

    Attributes:
        seed: Run N searches with this plus 1000 N.
        schedule: How far each run steps, and when the loop stops; see schedule.py.
        weights: Those that each run starts from, and then the next run's.
        decoder_totals: For each run that was scored, the summed statistics of the decoder's choices.
        underived: For each run that was scored, the sentences for which the decoder found no derivation.
        tuned_scores: The score on the lists of each finished run's new weights; None if Moses' script made that run.
        ending: Why the loop stopped by itself, for people; empty until then.
        kept_runs: For each finished run, the run that its step started from; 0 unless the schedule was careful.
        radii: Likewise, the radius of that step's trust region.
        whole_steps: Likewise, whether that step went all the way to the optimiser's weights.
        scratch: Holds each run's rows. A temporary file keeps them out of memory.
    """

    seed: int
    schedule: str = CAREFUL_SCHEDULE
    weights: list[Weights] = field(default_factory=list)
    decoder_totals: list[list[float]] = field(default_factory=list)
    underived: list[list[int]] = field(default_factory=list)
    tuned_scores: list[float | None] = field(default_factory=list)
    ending: str = ""
    kept_runs: list[int] = field(default_factory=list)
    radii: list[float] = field(default_factory=list)
    whole_steps: list[bool] = field(default_factory=list)
    scratch: IO[bytes] = field(default_factory=BytesIO)
    _offsets: list[int] = field(default_factory=list, init=False)

    @property
    def finished(self) -> int:
        """Returns the number of runs that were decoded and tuned."""
        return len(self.tuned_scores)

    def kept_run(self, scores: Doubles) -> int:
        """Returns the run that the careful schedule kept last, or else the best of the finished runs' scores."""
        return self.kept_runs[-1] or 1 + int(scores.argmax())

    def has_statistics(self, run: int) -> bool:
        """Returns whether this run's lists have been scored."""
        return len(self.decoder_totals) >= run

    def add_statistics(self, run: int, pool: Pool, underived: Sequence[int] = ()) -> None:
        """Adds a run's statistics.

        Each sentence without a derivation has one row in the pool, an empty translation whose features are 0.
        """
        self.decoder_totals[run - 1 : run] = [pool.first_totals().tolist()]
        self.underived[run - 1 : run] = [list(underived)]
        self._keep(run, pool)

    def pool_of(self, runs: range) -> Pool:
        """Returns the pool without the empty translation of a sentence that another run derived, since no weights can
        choose it.
        """
        pool, lacking = self._gather(runs), [set(self.underived[run - 1]) for run in runs]
        if not (derived_at_times := set.union(*lacking) - set.intersection(*lacking)):
            return pool
        return pool.without(np.isin(pool.as_rows().sentence_ids, list(derived_at_times)) & ~pool.features.any(axis=1))

    def _keep(self, run: int, pool: Pool) -> None:
        self._offsets.append(self.scratch.seek(0, SEEK_END))
        pickle.dump(pool.as_rows(), self.scratch)

    def _gather(self, runs: range) -> Pool:
        self.scratch.seek(self._offsets[runs[0] - 1])
        return Pool.gather(pickle.load(self.scratch) for _ in runs)

    @contextmanager
    def search_log(self, runs: range, search: Search, first: Weights, starts: Starts) -> Iterator[Log]:
        """Returns the log to which a search over these runs' lists reports.

        `first` is its first start, with the sparse weights.
        """
        yield SILENT

    def add_search_result(self, search: Search, weights: Weights) -> None:
        """Records what one optimiser found. Only a work folder keeps that."""

    def add_result(self, step: Step) -> None:
        """Records the step that ends a run."""
        self.weights[self.finished + 1 :] = [step.weights]
        self.tuned_scores.append(step.score)
        self.kept_runs.append(step.kept_run)
        self.radii.append(step.radius)
        self.whole_steps.append(step.is_whole)
        self.ending = step.ending

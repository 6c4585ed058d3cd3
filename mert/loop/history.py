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

SCHEDULES = GRAPH_SCHEDULE, CAREFUL_SCHEDULE, MOSES_SCHEDULE = "graph", "careful", "moses"

NO_RUN = 0  # runs count from 1


class Step(NamedTuple):
    """The result of one run: the weights to decode next, and how the schedule chose them.

    Attributes:
        weights: The weights for the next run.
        score: Their score on the lists.
        ending: Why decoding them is not worthwhile, or "" if it is; see stopping.py.
        kept_run: The run from whose weights the careful schedule stepped. Moses' schedule keeps NO_RUN.
        radius: The radius of the step's trust region, or 0 under Moses' schedule.
        is_whole: Whether the step went all the way to the optimiser's weights.
        is_final: On search graphs, whether the weights need only a check, which is a decoding without graphs.
        follows_failure: Whether the run that it ends decoded so badly that the step to that run has failed.
    """

    weights: Weights
    score: float
    ending: str = ""
    kept_run: int = NO_RUN
    radius: float = 0.0
    is_whole: bool = True
    is_final: bool = False
    follows_failure: bool = False


@dataclass
class History:
    """Keeps the loop's runs for the life of the process. Its subclass FolderHistory stores them in a work folder.

    Attributes:
        seed: The loop's seed. Run N searches with `seed + 1000 * N`.
        schedule: One of SCHEDULES, which sets how far each run steps and when the loop stops.
        weights: The weights that each run decoded with, and then those for the next run.
        decoder_totals: For each run that was scored, the summed statistics of the decoder's translations.
        underived: For each run that was scored, the sentences for which the decoder found no derivation.
        tuned_scores: The score on the lists of each finished run's new weights; None if Moses' script made that run.
        ending: The last step's `ending`.
        kept_runs: Each finished run's `Step.kept_run`.
        radii: Each finished run's `Step.radius`.
        whole_steps: Each finished run's `Step.is_whole`.
        final_steps: Each finished run's `Step.is_final`.
        keeps_scale: Whether the weights' scale changes the decoder's choices, so that the start's scale must stay.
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
    final_steps: list[bool] = field(default_factory=list)
    keeps_scale: bool = False
    scratch: IO[bytes] = field(default_factory=BytesIO)
    _offsets: list[int] = field(default_factory=list, init=False)

    @property
    def finished(self) -> int:
        """Returns the number of runs that were decoded and tuned."""
        return len(self.tuned_scores)

    def last_kept_run(self, scores: Doubles) -> int:
        """Returns the kept run, from which the last step started.

        Moses' schedule keeps no run. So if the user has switched from it, the run with the best of `scores` stands in.
        """
        if self.kept_runs[-1] == NO_RUN:
            return 1 + int(scores.argmax())
        return self.kept_runs[-1]

    def has_statistics(self, run: int) -> bool:
        """Returns whether this run's lists have been scored."""
        return len(self.decoder_totals) >= run

    def add_score(self, run: int, decoder_totals: Doubles, underived: Sequence[int]) -> None:
        """Records what the run's translations score.

        Each sentence without a derivation has one row in the run's lists, an empty translation whose features are 0.
        """
        self.decoder_totals[run - 1 : run] = [decoder_totals.tolist()]
        self.underived[run - 1 : run] = [list(underived)]

    def pool_of(self, runs: range, latest: Pool | None = None) -> Pool:
        """Returns the pool of these runs' lists. `latest` holds the last run's, if they have not been added yet.

        A sentence that only some runs could not derive loses its empty translation, which no weights can choose.
        """
        if latest is None:
            pool = self._gather(runs)
        else:
            pool = Pool.gather([self._gather(runs[:-1]).as_rows(), latest.as_rows()]) if runs[:-1] else latest
        underived = [set(self.underived[run - 1]) for run in runs]
        derived_at_times = set.union(*underived) - set.intersection(*underived)
        if not derived_at_times:
            return pool
        is_of_such_sentence = np.isin(pool.as_rows().sentence_ids, list(derived_at_times))
        is_empty_translation = ~pool.features.any(axis=1)
        return pool.without(is_of_such_sentence & is_empty_translation)

    def add_lists(self, run: int, pool: Pool) -> None:
        """Keeps the statistics of the run's lists."""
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
        """Records the weights that one optimiser found. Only a work folder keeps them."""

    def add_result(self, step: Step) -> None:
        """Records the step that ends a run."""
        self.weights[self.finished + 1 :] = [step.weights]
        self.tuned_scores.append(step.score)
        self.kept_runs.append(step.kept_run)
        self.radii.append(step.radius)
        self.whole_steps.append(step.is_whole)
        self.final_steps.append(step.is_final)
        self.ending = step.ending

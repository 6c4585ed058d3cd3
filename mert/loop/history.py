"""What the loop remembers of its runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from extractor.io.log import SILENT, Log
from extractor.pool import Pool, Rows
from mert.moses.tuning import Search
from mert.moses.weight_files import Starts
from mert.weights import Weights


@dataclass
class History:
    """This one lives in memory. FolderHistory also stores each step, so that a run can be resumed.

    Attributes:
        seed: Run N searches with this plus 1000 N.
        weights: Those that each run starts from, and then the next run's.
        decoder_totals: For each run that was scored, the summed statistics of the decoder's choices.
        tuned_scores: The optimiser's score in each finished run; None if Moses' script made that run.
    """

    seed: int
    weights: list[Weights] = field(default_factory=list)
    decoder_totals: list[list[float]] = field(default_factory=list)
    tuned_scores: list[float | None] = field(default_factory=list)
    converged: bool = False
    _rows: list[Rows] = field(default_factory=list, init=False)

    @property
    def finished(self) -> int:
        return len(self.tuned_scores)

    def has_statistics(self, run: int) -> bool:
        return len(self.decoder_totals) >= run

    def add_statistics(self, run: int, pool: Pool) -> None:
        self.decoder_totals[run - 1 : run] = [pool.first_totals().tolist()]
        self._keep(run, pool)

    def _keep(self, run: int, pool: Pool) -> None:
        self._rows.append(pool.as_rows())

    def pool_of(self, runs: range) -> Pool:
        return Pool.gather(self._rows[run - 1] for run in runs)

    @contextmanager
    def search_log(self, runs: range, search: Search, first: Weights, starts: Starts) -> Iterator[Log]:
        """Where a search over these runs' lists reports. `first` is its first start, with the sparse weights."""
        yield SILENT

    def add_search_result(self, search: Search, weights: Weights) -> None:
        pass

    def add_result(self, weights: Weights, score: float, converged: bool) -> None:
        self.weights[self.finished + 1 :] = [weights]
        self.tuned_scores.append(score)
        self.converged = converged

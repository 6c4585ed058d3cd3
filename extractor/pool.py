"""The candidate pool. Only this module drops duplicates or joins rows, so features and statistics stay together."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, zip_longest

import numpy as np

from extractor.arrays import Doubles, Floats, Ids, Mask, Offsets
from extractor.errors import InputError, counted
from extractor.native.row_store import RowStore, reorder_rows
from extractor.sparse import SparseRows, gather_ranges

FOLDED_SPARSE = "sparse"  # the name of the column that `with_sparse_folded` adds
ROWS_PER_JOB = 16_384


@dataclass(frozen=True)
class Rows:
    """Holds hypotheses on their way into a pool, in any order."""

    origin: str  # the file that the features came from, for messages
    feature_names: tuple[str, ...]
    sentence_ids: Ids  # (rows,)
    features: Floats  # (rows, features)
    statistics: Floats  # (rows, statistics)
    sparse: SparseRows

    def __len__(self) -> int:
        return len(self.sentence_ids)


@dataclass(frozen=True)
class Pool:
    """Holds hypotheses by sentence. Sentence `s` has the id `sentence_ids[s]` and the rows `offsets[s:s + 2]`."""

    feature_names: tuple[str, ...]
    sentence_ids: Ids  # (sentences,)
    offsets: Offsets  # (sentences + 1,), strictly rising
    features: Floats  # (rows, features)
    statistics: Floats  # (rows, statistics)
    sparse: SparseRows

    @classmethod
    def gather(cls, parts: Iterable[Rows], *, keep_duplicates: bool = False) -> Pool:
        """Returns the pool of these rows. Sentences come in order of appearance, and their rows keep their order.

        A row that repeats an earlier one of its sentence is dropped on arrival, so memory follows the distinct rows.
        """
        gatherer = _Gatherer(keep_duplicates)
        for part in parts:
            gatherer.add(part)
        return gatherer.finish()

    @classmethod
    def join(cls, members: Iterable[Iterable[Rows]]) -> Pool:
        """Puts the statistics of several members side by side, matching rows by sentence and features.

        Of a member's rows with equal features the first counts, as no weights can prefer a later one.
        """
        gatherer = _Gatherer(keep_duplicates=False)
        first_name = ""
        columns: list[Floats] = []
        for parts in members:
            numbers = []
            statistics = []
            origins: dict[str, None] = {}
            for part in parts:
                origins[part.origin] = None
                numbers.append(gatherer.add(replace(part, statistics=part.statistics[:, :0])))
                statistics.append(part.statistics)
            name = ",".join(origins)
            present, first_rows = np.unique(np.concatenate(numbers), return_index=True)
            if not columns:
                first_name = name
            elif gatherer.count > len(columns[0]):
                raise gatherer.unmatched(len(columns[0]), holder=name, lacking=first_name)
            elif len(present) < gatherer.count:
                absent = np.setdiff1d(np.arange(gatherer.count), present)
                raise gatherer.unmatched(absent[0], holder=first_name, lacking=name)
            columns.append(np.concatenate(statistics)[first_rows])
        return gatherer.finish(np.hstack(columns))

    @property
    def sentence_count(self) -> int:
        """Returns the number of sentences."""
        return len(self.sentence_ids)

    @property
    def row_count(self) -> int:
        """Returns the number of hypotheses."""
        return len(self.features)

    def __str__(self) -> str:
        sparse = f" and {len(self.sparse.names)} sparse" if self.sparse.names else ""
        sizes = f"{counted(self.row_count, 'hypothesis', 'hypotheses')} of {counted(self.sentence_count, 'sentence')}"
        return f"{sizes}, with {counted(len(self.feature_names), 'feature')}{sparse}"

    def as_rows(self) -> Rows:
        """Returns the pool's rows, for gathering into another pool."""
        ids = np.repeat(self.sentence_ids, np.diff(self.offsets))
        return Rows("an earlier pool", self.feature_names, ids, self.features, self.statistics, self.sparse)

    def first_statistics(self) -> Doubles:
        """Returns the statistics of each sentence's first hypothesis, which its list ranked best."""
        return self.statistics[self.offsets[:-1]].astype(np.float64)

    def first_totals(self) -> Doubles:
        """Returns the summed statistics of each sentence's first hypothesis."""
        totals: Doubles = self.first_statistics().sum(axis=0)
        return totals

    def jobs(self) -> Iterator[range]:
        """Returns runs of whole sentences, each with enough rows to be worth a thread's while."""
        cuts = np.searchsorted(self.offsets, np.arange(0, self.row_count, ROWS_PER_JOB)).tolist()
        return (range(start, end) for start, end in pairwise([*cuts, self.sentence_count]) if start < end)

    def take_sentences(self, positions: Offsets) -> Pool:
        """Returns the pool of the sentences at these positions, which may repeat."""
        return self._take(self.sentence_ids[positions], *gather_ranges(self.offsets, positions))

    def sample(self, row_count: int) -> Pool:
        """Returns the pool of evenly spaced sentences that have about this many rows, or fewer."""
        stride = self.row_count // row_count + 1
        return self if stride == 1 else self.take_sentences(np.arange(0, self.sentence_count, stride))

    def without(self, unwanted: Mask) -> Pool:
        """Returns the pool less these rows. A sentence that has no others keeps them."""
        sizes = np.diff(self.offsets)
        starts = self.offsets[:-1]
        is_kept = ~unwanted | np.repeat(np.logical_and.reduceat(unwanted, starts), sizes)
        offsets = np.append(0, np.add.reduceat(is_kept, starts, dtype=np.int64).cumsum())
        return self._take(self.sentence_ids, offsets, np.flatnonzero(is_kept))

    def shuffled(self, seed: int) -> Pool:
        """Returns the pool with each sentence's rows in a random order."""
        sentence_of_row = np.repeat(np.arange(self.sentence_count), np.diff(self.offsets))
        rows = np.lexsort((np.random.default_rng(seed).random(self.row_count), sentence_of_row))
        return self._take(self.sentence_ids, self.offsets, rows)

    def _take(self, sentence_ids: Ids, offsets: Offsets, rows: Offsets) -> Pool:
        features = self.features.take(rows, axis=0)
        statistics = self.statistics.take(rows, axis=0)
        return Pool(self.feature_names, sentence_ids, offsets, features, statistics, self.sparse.take(rows))

    def with_columns(self, columns: Mapping[str, Floats]) -> Pool:
        """Returns the pool with other values for these dense features."""
        features = self.features.copy() if columns else self.features
        for name, values in columns.items():
            features[:, self.feature_names.index(name)] = values
        return replace(self, features=features)

    def without_feature(self, name: str) -> Pool:
        """Returns the pool less one dense feature."""
        return self.with_features([column for column, other in enumerate(self.feature_names) if other != name])

    def with_features(self, columns: Sequence[int]) -> Pool:
        """Returns the pool with only these columns of dense features."""
        names = tuple(self.feature_names[column] for column in columns)
        return replace(self, feature_names=names, features=self.features.take(columns, axis=1))

    def with_statistics(self, columns: Sequence[int]) -> Pool:
        """Returns the pool with only these columns of statistics."""
        return replace(self, statistics=self.statistics.take(columns, axis=1))

    def with_sparse_folded(self, weights: Doubles) -> Pool:
        """Returns the pool with the sparse features' weighted sum as one more dense feature."""
        folded = self.sparse.dot(weights)
        if not (np.abs(folded) <= np.finfo(np.float32).max).all():
            raise InputError("the weighted sum of the sparse features is too large for a 32-bit float")
        names = (*self.feature_names, FOLDED_SPARSE)
        sparse = SparseRows.empty(self.row_count)
        features = np.column_stack((self.features, folded.astype(np.float32)))
        return replace(self, feature_names=names, features=features, sparse=sparse)


class _Gatherer:
    """Collects rows of the same features, then groups them by sentence."""

    _store: RowStore

    def __init__(self, keep_duplicates: bool) -> None:
        self._keep_duplicates = keep_duplicates
        self._origin: str | None = None
        self._feature_names: tuple[str, ...] = ()
        self._sparse_columns: dict[str, int] = {}

    @property
    def count(self) -> int:
        return self._store.count

    def add(self, rows: Rows) -> Ids:
        """Returns the number that each row, or the earlier row that it repeats, is stored under."""
        if self._origin is None:
            self._origin = rows.origin
            self._feature_names = rows.feature_names
            self._store = RowStore(len(rows.feature_names), rows.statistics.shape[1], self._keep_duplicates)
        for column, (name, expected) in enumerate(zip_longest(rows.feature_names, self._feature_names), 1):
            if name != expected:
                cause = f"feature {column} is {name or 'absent'} here, but {expected or 'absent'} in {self._origin}"
                raise InputError(cause, rows.origin)
        entries = rows.sparse.renumbered(self._sparse_columns)
        return self._store.add(rows.sentence_ids, rows.features, rows.statistics, rows.sparse.offsets, entries)

    def unmatched(self, number: int, holder: str, lacking: str) -> InputError:
        sentence_ids, features, *_ = self._store.take_arrays()
        values = " ".join(map(str, features[number]))
        cause = f"sentence {sentence_ids[number]} has no row with the features {values}, which {holder} has"
        return InputError(f"{cause}; extract every metric from the same lists", lacking)

    def finish(self, joined_statistics: Floats | None = None) -> Pool:
        if self._origin is None:
            raise InputError("there are no hypotheses")
        row_ids, features, statistics, sparse_offsets, sparse_entries = self._store.take_arrays()
        if joined_statistics is not None:
            statistics = joined_statistics
        sparse = SparseRows(tuple(self._sparse_columns), sparse_offsets, sparse_entries)

        # Rows come in runs of one sentence, and it is far quicker to sort the runs.
        run_offsets = np.concatenate(([0], np.flatnonzero(np.diff(row_ids)) + 1, [len(row_ids)]))
        run_ids = row_ids[run_offsets[:-1]]
        del row_ids, sparse_offsets  # the copies below are the peak of a run's memory
        ids, first_runs, sentence_of_run = np.unique(run_ids, return_index=True, return_inverse=True)
        if len(ids) == len(run_ids):
            return Pool(self._feature_names, run_ids, run_offsets, features, statistics, sparse)
        run_order = np.argsort(first_runs[sentence_of_run], kind="stable")
        run_offsets, rows = gather_ranges(run_offsets, run_order)
        opens_sentence = np.flatnonzero(np.isin(run_order, first_runs))
        for values in (features, statistics):
            reorder_rows(values, rows)
        offsets = np.append(run_offsets[opens_sentence], len(rows))
        return Pool(self._feature_names, run_ids[np.sort(first_runs)], offsets, features, statistics, sparse.take(rows))

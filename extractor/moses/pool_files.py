"""A feature file and a score file, read and written as a pair."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import zip_longest

import numpy as np

from extractor.arrays import Floats
from extractor.errors import InputError, counted
from extractor.io.outputs import write_together
from extractor.moses.blocks import FEATURES, SCORES, Block, BlockReader, print_blocks
from extractor.native.workers import Workers
from extractor.objective.objective import MERGE, Objective
from extractor.objective.resolve import Config
from extractor.pool import Pool, Rows
from extractor.sparse import SparseRows


class FilePair:
    """The two files, opened. Each is read once, so either may be a pipe."""

    def __init__(self, feature_path: str, score_path: str, workers: Workers, *, either_order: bool = False) -> None:
        self.features, self.scores = BlockReader(feature_path, workers), BlockReader(score_path, workers)
        if either_order and self.features.kind == SCORES:
            self.features, self.scores = self.scores, self.features
        if self.features.kind != FEATURES:
            raise InputError("this is a score file, where a feature file belongs", self.features.path, 1)
        if self.scores.kind != SCORES:
            raise InputError("this is a feature file, where a score file belongs", self.scores.path, 1)

    @property
    def is_pasted(self) -> bool:
        """Whether the score file's type is MERGE, which leaves it to merge.init to name its metrics."""
        return self.scores.title.upper() == MERGE

    def stored_objective(self) -> Objective:
        try:
            return Objective.parse(self.scores.title)
        except InputError as error:
            raise InputError(f"in the header: {error.cause}", self.scores.path, 1) from None

    def rows(self, objective: Objective, config: Config) -> Iterator[Rows]:
        """The rows, with the statistics of the objective's members in the objective's order."""
        statistics = self._statistics(objective, config)
        sizes = [block.rows for block in self.scores.blocks]
        sentence_ids = np.repeat(np.array([block.sentence_id for block in self.scores.blocks], np.int32), sizes)
        if not len(sentence_ids):
            raise InputError("the file has no rows", self.scores.path)
        start, names = 0, None
        for features, sparse in self.features.parts:
            rows = slice(start, start + len(features))
            start = rows.stop
            if len(features) and rows.stop <= len(sentence_ids):
                names = names or self._feature_names()
                yield Rows(self.features.path, names, sentence_ids[rows], features, statistics[rows], sparse)
        for ours, theirs in zip_longest(self.features.blocks, self.scores.blocks):
            if ours is None or theirs is None or ours[:2] != theirs[:2]:
                cause = f"has {_describe(theirs)} where {self.features.path} has {_describe(ours)}"
                raise InputError(f"{cause}; the two are not a pair", self.scores.path, theirs and theirs.line)

    def _feature_names(self) -> tuple[str, ...]:
        columns = self.features.columns
        names = tuple(self.features.title.split() or (f"_{column}" for column in range(columns)))
        if len(names) != columns:
            raise InputError(
                f"the header has {counted(len(names), 'name')} for {columns} columns", self.features.path, 1
            )
        return names

    def _statistics(self, objective: Objective, config: Config) -> Floats:
        path = self.scores.path
        stored = objective if self.is_pasted else self.stored_objective()
        layout = config.metric(stored)
        if layout.width != self.scores.columns:
            raise InputError(f"has {self.scores.columns} columns, but {stored.labels} has {layout.width}", path, 1)
        positions = objective.positions_in(stored)
        if positions is None:
            cause = f"holds statistics for {stored.labels}, not {objective.labels}; extract with that --sctype"
            raise InputError(cause, path, 1)
        columns = [column for position in positions for column in layout.columns_of(position)]
        statistics = np.concatenate([values.take(columns, axis=1) for values, _ in self.scores.parts])
        impossible = config.metric(objective).first_impossible(statistics)
        if impossible is not None:
            cause = f"a row holds numbers that cannot be statistics of {objective.labels}"
            raise InputError(cause, path, self.scores.line_of_row(impossible))
        return statistics


def pair_up(feature_paths: Sequence[str], score_paths: Sequence[str]) -> list[tuple[str, str]]:
    if len(feature_paths) != len(score_paths):
        features, scores = counted(len(feature_paths), "feature file"), counted(len(score_paths), "score file")
        raise InputError(f"{features} but {scores}; they come in pairs")
    return list(zip(feature_paths, score_paths, strict=True))


def write_pool(
    pool: Pool, objective: Objective, feature_path: str, score_path: str, workers: Workers, *, binary: bool = False
) -> None:
    if binary and len(pool.sparse.entries):
        name = pool.sparse.names[pool.sparse.entries["column"][0]]
        raise InputError(f"a binary file cannot hold sparse features such as {name}; leave out -b", feature_path)
    names = "".join(f"{name} " for name in pool.feature_names)
    no_sparse = SparseRows.empty(pool.row_count)
    write_together(
        (feature_path, print_blocks(FEATURES, names, pool, pool.features, pool.sparse, binary, workers)),
        (score_path, print_blocks(SCORES, str(objective), pool, pool.statistics, no_sparse, binary, workers)),
    )


def _describe(block: Block | None) -> str:
    return "no more blocks" if block is None else f"{counted(block.rows, 'row')} of sentence {block.sentence_id}"

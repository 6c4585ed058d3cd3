"""From `--sctype` and files of statistics to an objective and its pool."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from extractor.errors import InputError
from extractor.moses.merge_init import MergeInit, read_merge_init
from extractor.moses.pool_files import FilePair
from extractor.native.workers import Workers
from extractor.objective.objective import MERGE, Member, Objective
from extractor.objective.resolve import Config
from extractor.pool import Rows


def is_merge(sctype: str | None) -> bool:
    return sctype is not None and sctype.strip().upper() == MERGE


def objective_named(sctype: str, config: Config) -> Objective:
    return config.weighted(read_merge_init().objective if is_merge(sctype) else Objective.parse(sctype))


class StoredRows:
    """SegmentPairs of feature and score files, and the objective to read them for: `sctype`, or else the one they record."""

    def __init__(self, paths: Sequence[tuple[str, str]], sctype: str | None, config: Config, workers: Workers) -> None:
        self._paths, self._config, self._workers = paths, config, workers
        self._first = FilePair(*paths[0], workers)
        self._follows_header = sctype is None and not self._first.is_pasted
        self._follows_merge_init = is_merge(sctype) or (sctype is None and self._first.is_pasted)
        if self._follows_header:
            self.objective = config.weighted(self._first.stored_objective().as_default())
        else:
            self.objective = objective_named(sctype or MERGE, config)

    def holds_objective(self) -> bool:
        return self._first.is_pasted or self.objective.positions_in(self._first.stored_objective()) is not None

    def __iter__(self) -> Iterator[Rows]:
        for position, paths in enumerate(self._paths):
            pair = FilePair(*paths, self._workers) if position else self._first
            if pair.is_pasted and not self._follows_merge_init:
                cause = "its type is MERGE, so only merge.init can name its columns; pass --sctype MERGE"
                raise InputError(cause, pair.scores.path, 1)
            if self._follows_header and pair.stored_objective() != self._first.stored_objective():
                first = self._first.scores
                cause = f"is for {pair.scores.title}, but {first.path} is for {first.title}; choose with --sctype"
                raise InputError(cause, pair.scores.path, 1)
            yield from pair.rows(self.objective, self._config)


def members_rows(merge_init: MergeInit, config: Config, workers: Workers) -> Iterator[Iterator[Rows]]:
    """Each member's rows from the files that merge.init names, for `Pool.join`."""

    def rows_of(member: Member, paths: Sequence[tuple[str, str]]) -> Iterator[Rows]:
        if not paths:
            raise InputError(f"names no files for {member.label}; add them, or pass -F and -S", merge_init.path)
        for both in paths:
            yield from FilePair(*both, workers, either_order=True).rows(Objective((member.unweighted(),)), config)

    return map(rows_of, merge_init.objective.members, merge_init.files)

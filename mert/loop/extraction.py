"""The loop's extraction: one reading of a list checks it, scores the decoder, and writes every member's files."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from extractor.arrays import Doubles
from extractor.errors import InputError
from extractor.io.inputs import digest_of
from extractor.moses.pool_files import write_pool
from extractor.native.workers import Workers
from extractor.objective.objective import Member, Objective
from extractor.pool import Pool
from extractor.readers.candidates import Candidates
from extractor.scoring import Scorer
from extractor.sparse import SparseRows
from extractor.text.segments import Segments
from mert.loop.corpus import Corpus
from mert.loop.folder import WorkFolder
from mert.loop.settings import ExtractionSettings


def data_files(run: int, member: Member | None = None) -> tuple[str, str]:
    """The names of a run's feature and score files: one member's, or all members' side by side."""
    suffix = f".{member.label}" if member else ""
    return f"run{run}.features.dat{suffix}", f"run{run}.scores.dat{suffix}"


class Extraction:
    def __init__(self, settings: ExtractionSettings, corpus: Corpus, workers: Workers) -> None:
        self._settings, self._corpus, self._workers = settings, corpus, workers
        objective = settings.objective
        if len({member.label for member in objective.members}) < len(objective.members):
            raise InputError(f"members of {objective.labels} would share files; name them, as in BLEU@first")
        settings.config.check_members(objective)
        self.metric = settings.config.metric(objective, settings.factors, settings.filters)
        if any(field.is_file for field in self.metric.fields()):
            raise InputError("no file can hold scores for lists that are yet to be decoded; use field:NAME")
        self._scorer = Scorer(self.metric, corpus.references, workers, settings.config.encoding)

    def setup(self) -> dict[str, str]:
        settings = self._settings
        return {
            "the objective": str(settings.objective),
            "the settings": settings.config.extraction_settings(),
            "the factors": settings.factors,
            "the filter": settings.filters,
            "the metrics' files": ",".join(digest_of(path)[:12] for path in self.metric.files()),
        }

    def is_done(self, run: int, folder: WorkFolder) -> bool:
        return all(
            os.path.exists(folder / name) for member in [None, *self._members] for name in data_files(run, member)
        )

    def extract(self, run: int, folder: WorkFolder, feature_names: Sequence[str]) -> Doubles:
        """Writes the run's files. Returns the summed statistics of the decoder's choices, each list's first."""
        path = folder.packed_list(run)
        batches = _checked(self._scorer.read_lists([path]), feature_names)
        pool = Pool.gather(self._scorer.rows_of(batches), keep_duplicates=self._settings.keep_duplicates)
        if absent := np.setxor1d(pool.sentence_ids, np.arange(self._corpus.sentence_count)).tolist():
            cause = f"the list and the input differ in sentence {absent[0]}: each input line needs a hypothesis"
            raise InputError(f"{cause} (ids count from 0)", path)
        self._write(pool, run, folder)
        folder.write(f"Wrote {pool.row_count} hypotheses of {pool.sentence_count} sentences\n", f"run{run}.extract.err")
        totals: Doubles = pool.statistics[pool.offsets[:-1]].sum(axis=0, dtype=np.float64)
        return totals

    def dry_run(self, folder: WorkFolder, feature_names: Sequence[str]) -> None:
        """Writes run 1's files for a list of one empty hypothesis a sentence."""
        count = self._corpus.sentence_count
        blank = Segments.of_lines("a trial list", [b""] * count)
        features = np.zeros((count, len(feature_names)), np.float32)
        batch = Candidates(
            blank.path,
            blank.line_numbers,
            blank.sentence_ids,
            blank.text,
            tuple(feature_names),
            features,
            SparseRows.empty(count),
        )
        batch.fields = dict.fromkeys(self.metric.fields(), np.zeros(count, np.float32))
        self._write(Pool.gather(self._scorer.rows_of([batch])), 1, folder)

    @property
    def _members(self) -> Sequence[Member]:
        return self._settings.objective.members if self._settings.files_by_member else ()

    def _write(self, pool: Pool, run: int, folder: WorkFolder) -> None:
        def write(part: Pool, objective: Objective, member: Member | None) -> None:
            features, scores = (folder / name for name in data_files(run, member))
            write_pool(part, objective, features, scores, self._workers, binary=self._settings.binary)

        write(pool, self._settings.objective, None)
        for position, member in enumerate(self._members):
            write(pool.with_statistics(self.metric.columns_of(position)), Objective((member.unweighted(),)), member)


def _checked(batches: Iterable[Candidates], names: Sequence[str]) -> Iterator[Candidates]:
    """The batches, with their columns in the order of the decoder's weights."""
    has_words = False
    for batch in batches:
        if sorted(batch.feature_names) != sorted(names):
            cause = f"has the features {' '.join(batch.feature_names)}, but -show-weights has {' '.join(names)}"
            raise InputError(cause, batch.path)
        has_words = has_words or not batch.text.isspace()
        yield batch.with_features(names)
    if not has_words:
        raise InputError("every hypothesis is empty; check the decoder's model and input", batch.path)

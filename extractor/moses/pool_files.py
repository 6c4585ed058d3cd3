"""A feature file and a score file, read and written as a pair."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest

import numpy as np

from extractor.arrays import Floats
from extractor.errors import InputError, counted
from extractor.io.outputs import write_together
from extractor.metrics.merge import Merge
from extractor.moses.blocks import FEATURES, SCORES, Block, BlockReader, print_blocks
from extractor.moses.provenance import Provenance, format_provenance, read_provenance, write_beside
from extractor.objective.objective import Objective
from extractor.objective.registry import setting_of
from extractor.objective.resolve import STORED_STATISTICS, resolve_objective
from extractor.objective.words import MetricList, Settings
from extractor.parallel.threads import Workers
from extractor.pool import Pool, Rows

MERGE = "MERGE"  # stands for the metrics in merge.init
MOSES_METRICS = ("BLEU", "PER", "WER", "CDER", "M2SCORER")
MOSES_KEYS = ("case", "reflen")
MOSES_TITLES = {"M2SCORER": "M2Scorer"}


class FilePair:
    """Opens a feature file and its score file. Each is read once, so either may be a pipe."""

    def __init__(self, feature_path: str, score_path: str, workers: Workers, *, either_order: bool = False) -> None:
        self.features = BlockReader(feature_path, workers)
        self.scores = BlockReader(score_path, workers)
        if either_order and self.features.kind == SCORES:
            self.features, self.scores = self.scores, self.features
        if self.features.kind != FEATURES:
            raise InputError("this is a score file, where a feature file belongs", self.features.path, 1)
        if self.scores.kind != SCORES:
            raise InputError("this is a feature file, where a score file belongs", self.scores.path, 1)

    @property
    def is_pasted(self) -> bool:
        """Returns whether the score file's type is MERGE, which leaves it to merge.init to name its metrics."""
        return self.scores.title.upper() == MERGE

    def metrics(self) -> MetricList:
        """Returns the header's metrics. Its weights are defaults, which give way to the user's."""
        try:
            return replace(MetricList.parse(self.scores.title), has_weights=False)
        except InputError as error:
            raise error.at(self.scores.path, 1, "in the header: ") from None

    def provenance_of(self, labels: tuple[str, ...]) -> list[Provenance | None]:
        """Returns each member's recorded provenance, or None if the header was edited to name other metrics."""
        recorded = read_provenance(self.scores.path, self.scores.provenance)
        if self.is_pasted or tuple(provenance.member.label for provenance in recorded) != self.metrics().labels:
            return [None] * len(labels)
        return [recorded[position] for position in self._positions_of(labels)]

    def _positions_of(self, labels: tuple[str, ...]) -> list[int]:
        positions = self.metrics().positions_of(labels)
        if positions is None:
            cause = f"holds statistics for {','.join(self.metrics().labels)}, not {','.join(labels)}"
            raise InputError(f"{cause}; extract with that --sctype", self.scores.path, 1)
        return positions

    def rows(self, objective: Objective, settings: Settings) -> Iterator[Rows]:
        """Yields the rows, with the statistics of the objective's members in the objective's order."""
        statistics = self._statistics(objective, settings)
        sizes = [block.rows for block in self.scores.blocks]
        sentence_ids = np.repeat(np.array([block.sentence_id for block in self.scores.blocks], np.int32), sizes)
        if not len(sentence_ids):
            raise InputError("the file has no rows", self.scores.path)
        start = 0
        names = None
        for features, sparse in self.features.parts:
            rows = slice(start, start + len(features))
            start = rows.stop
            if len(features) and rows.stop <= len(sentence_ids):
                names = names or self._feature_names()
                yield Rows(self.features.path, names, sentence_ids[rows], features, statistics[rows].copy(), sparse)
        for ours, theirs in zip_longest(self.features.blocks, self.scores.blocks):
            if ours is None or theirs is None or ours[:2] != theirs[:2]:
                cause = f"has {_describe(theirs)} where {self.features.path} has {_describe(ours)}"
                raise InputError(f"{cause}; the two are not a pair", self.scores.path, theirs and theirs.line)

    def _feature_names(self) -> tuple[str, ...]:
        columns = self.features.columns
        names = tuple(self.features.title.split() or (f"_{column}" for column in range(columns)))
        if len(names) != columns:
            cause = f"the header has {counted(len(names), 'name')} for {columns} columns"
            raise InputError(cause, self.features.path, 1)
        return names

    def _statistics(self, objective: Objective, settings: Settings) -> Floats:
        path = self.scores.path
        labels = objective.labels if self.is_pasted else self.metrics().labels
        positions = range(len(labels)) if self.is_pasted else self._positions_of(objective.labels)
        # The members that are left out matter only for their widths.
        known = dict(enumerate(provenance and provenance.member for provenance in self.provenance_of(labels)))
        known |= zip(positions, objective.members, strict=True)
        others = Settings(tuple(item for item in settings.assignments if item.key != "weights"))
        members = [
            known[at] or resolve_objective(label, others, STORED_STATISTICS).members[0]
            for at, label in enumerate(labels)
        ]
        layout = Merge([member.metric() for member in members], [1] * len(members))
        if layout.width != self.scores.columns:
            raise InputError(f"has {self.scores.columns} columns, but {','.join(labels)} has {layout.width}", path, 1)
        columns = [column for position in positions for column in layout.columns_of(position)]
        data = bytearray()  # it grows in place, where joining the parts would hold them twice
        for values, _ in self.scores.parts:
            data += values.take(columns, axis=1).data
        statistics = np.frombuffer(data, np.float32).reshape(-1, len(columns))
        impossible = objective.metric().first_impossible(statistics)
        if impossible is not None:
            cause = f"a row holds numbers that cannot be statistics of {','.join(objective.labels)}"
            raise InputError(cause, path, self.scores.line_of_row(impossible))
        return statistics


def pair_up(feature_paths: Sequence[str], score_paths: Sequence[str]) -> list[tuple[str, str]]:
    """Pairs each feature file with its score file."""
    if len(feature_paths) != len(score_paths):
        features = counted(len(feature_paths), "feature file")
        scores = counted(len(score_paths), "score file")
        raise InputError(f"{features} but {scores}; they come in pairs")
    return list(zip(feature_paths, score_paths, strict=True))


def write_pool(
    pool: Pool,
    objective: Objective,
    provenance: Sequence[Provenance],
    paths: tuple[str, str],
    workers: Workers,
    binary: bool,
) -> None:
    """Writes a feature file and a score file. `provenance` is empty where it is not known."""
    feature_path, score_path = paths
    if binary and len(pool.sparse.entries):
        name = pool.sparse.names[pool.sparse.entries["column"][0]]
        raise InputError(f"a binary file cannot hold sparse features such as {name}; leave out -b", feature_path)
    names = "".join(f"{name} " for name in pool.feature_names)
    title = MOSES_TITLES.get(str(objective), str(objective))
    in_header = format_provenance(provenance) if provenance and not _moses_could_write(objective) else ""
    write_together(
        (feature_path, print_blocks(FEATURES, names, pool, binary, workers)),
        (score_path, print_blocks(SCORES, title, pool, binary, workers, in_header)),
    )
    if provenance and not in_header:
        write_beside(score_path, provenance)


def _moses_could_write(objective: Objective) -> bool:
    """Returns whether Moses has this objective. Its score file must then stay Moses' byte for byte."""
    label = str(objective)
    if label not in MOSES_METRICS:
        return False
    settings = objective.members[0].settings
    return all(key in MOSES_KEYS or value == setting_of(label, key).default for key, value in settings)


def _describe(block: Block | None) -> str:
    return "no more blocks" if block is None else f"{counted(block.rows, 'row')} of sentence {block.sentence_id}"

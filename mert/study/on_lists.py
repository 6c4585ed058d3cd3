"""A study on fixed lists: it tunes on one pool, and reranks the others."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from extractor.arrays import Doubles, Floats
from extractor.errors import InputError
from extractor.native.workers import Workers
from extractor.objective.objective import Objective
from extractor.objective.resolve import Config
from extractor.pool import Pool
from extractor.readers.candidates import with_same_features
from extractor.readers.nbest import read_nbest
from extractor.readers.text_files import read_references
from extractor.scoring import Scorer
from mert.decoders.reranker import best_texts
from mert.moses.weight_files import read_starts
from mert.optimize.line_search.smoothing import Smoothing
from mert.optimize.ranking import FeatureMatrix
from mert.optimize.registry import optimiser_named, restarts_of
from mert.optimize.space import WeightSpace
from mert.study.cells import Cell, Tuned
from mert.study.spec import DataSet, Study
from mert.study.store import Store, digests, key_of, metric_key
from mert.weights import Weights


class ListExperiment:
    """Each set's statistics are computed once, for all metrics, and stored as a pool."""

    def __init__(self, study: Study, store: Store, workers: Workers, say: Callable[[str], None]) -> None:
        self.study, self.store, self._workers = study, store, workers
        tuning = study.sets[0]
        self.feature_names = next(
            read_nbest(tuning.lists[0], workers, tuning.config.encoding, _fields(study, tuning))
        ).feature_names
        self.start, self.space = _start_and_space(study.start, len(self.feature_names))
        scorers = {data.name: self._scorer(data) for data in study.sets}  # every reference is read before any work
        self._content = {data.name: self._content_key(data) for data in study.sets}
        for data in study.sets:
            if not store.has("pool", self.pool_key(data)):
                say(f"Scoring the lists of {data.name}")
                store.save_pool(self.pool_key(data), self._extract(data, scorers[data.name]))

    def pool_key(self, data: DataSet) -> str:
        signature = metric_key(self.study.figures(data).objective, data.config)
        return key_of(self._content[data.name], signature, self.feature_names)

    def job(self, cell: Cell, threads: int) -> Callable[[], None] | None:
        study, key, tuning = self.study, self._cell_key(cell), self.study.sets[0]
        if self.store.has("cell", key):
            return None
        objective = study.objectives[cell.objective]
        columns = study.figures().statistic_columns(objective)
        pool = self.pool_key(tuning)
        return _Tuning(
            self.store,
            pool,
            key,
            columns,
            objective,
            tuning.config,
            cell,
            self.start,
            self.space,
            study.restarts,
            threads,
        )

    def tuned(self, cell: Cell) -> Tuned:
        key = self._cell_key(cell)
        return Tuned.from_record(key, self.store.load_record("cell", key))

    def statistics(self, data: DataSet, tuned: Sequence[Tuned]) -> list[Floats]:
        pool = self.store.load_pool(self.pool_key(data))
        features, by_id = FeatureMatrix(pool.features, pool.sparse), np.argsort(pool.sentence_ids)
        vectors = (result.weights.as_vector(pool.sparse.names) for result in tuned)
        return [pool.statistics[features.best_rows(pool.offsets, vector)[by_id]] for vector in vectors]

    def outputs(self, data: DataSet, tuned: Sequence[Tuned]) -> list[list[bytes]]:
        batches = (batch.with_features(self.feature_names) for batch in self._scorer(data).read_lists(data.lists))
        return [[texts[at] for at in sorted(texts)] for texts in best_texts(batches, [t.weights for t in tuned])]

    def _scorer(self, data: DataSet) -> Scorer:
        references = read_references(data.references, data.config.encoding)
        return Scorer(self.study.figures(data).metric, references, self._workers, data.config.encoding)

    def _content_key(self, data: DataSet) -> str:
        score_files = [field.name for field in self.study.figures(data).metric.fields() if field.is_file]
        return key_of(digests(data.lists), digests(data.references), digests(score_files), data.config.encoding)

    def _extract(self, data: DataSet, scorer: Scorer) -> Pool:
        pool = Pool.gather(scorer.rows_of(with_same_features(scorer.read_lists(data.lists), self.feature_names)))
        scorer.check_complete(pool.sentence_ids.tolist(), ",".join(data.lists))
        return pool

    def _cell_key(self, cell: Cell) -> str:
        """The other metrics of the study are not in it, so adding one redoes no cell."""
        objective, tuning = self.study.objectives[cell.objective], self.study.sets[0]
        settings = [
            metric_key(objective, tuning.config),
            tuning.config.regtype,
            tuning.config.regwin,
            restarts_of(cell.optimiser, self.study.restarts),
        ]
        start = np.array([self.start, self.space.low, self.space.high]).tolist()
        return key_of(
            self._content[tuning.name],
            self.feature_names,
            objective.weights,
            settings,
            start,
            cell.optimiser,
            cell.seed,
        )


def _fields(study: Study, data: DataSet) -> list[str]:
    return [field.name for field in study.figures(data).metric.fields() if not field.is_file]


def _start_and_space(path: str | None, dimensions: int) -> tuple[Doubles, WeightSpace]:
    space = WeightSpace.unconstrained(dimensions)
    if not dimensions:
        raise InputError("the lists have no dense features")
    if path is None:
        return np.full(dimensions, 1 / dimensions), replace(space, low=-space.high)
    (start,), low, high = read_starts([path], dimensions)
    return start, replace(space, low=low, high=high)


@dataclass(frozen=True)
class _Tuning:
    store: Store
    pool_key: str
    key: str
    columns: Sequence[int]
    objective: Objective
    config: Config
    cell: Cell
    start: Doubles
    space: WeightSpace
    restarts: int | None
    threads: int

    def __call__(self) -> None:
        pool = self.store.load_pool(self.pool_key).with_statistics(self.columns)
        smoothing = Smoothing(self.config.regtype, self.config.regwin)
        optimiser = optimiser_named(
            self.cell.optimiser, self.space, self.cell.seed, self.restarts, self.threads, smoothing
        )
        vector = optimiser.optimise(pool, self.config.metric(self.objective), [self.space.scaled(self.start)]).weights
        weights = Weights(self.start).updated(
            FeatureMatrix(pool.features, pool.sparse).padded(vector), pool.sparse.names
        )
        self.store.save_record("cell", self.key, Tuned(self.key, pool.feature_names, weights).to_record())

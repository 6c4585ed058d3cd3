"""A study on fixed lists: it tunes on one pool, and reranks the others."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from extractor.arrays import Doubles, Floats
from extractor.errors import InputError
from extractor.io.log import Log
from extractor.native.workers import Workers
from extractor.objective.objective import Objective
from extractor.pool import Pool
from extractor.readers.candidates import Candidates, with_same_features
from extractor.readers.lists import read_list
from extractor.readers.nbest import moses_names
from mert.decoders.reranker import best_texts
from mert.moses.weight_files import read_starts
from mert.optimize.base import Optimiser, Problem
from mert.optimize.ranking import FeatureMatrix
from mert.optimize.space import WeightSpace
from mert.study.cells import UNTUNED, Cell, Tuned, search_key
from mert.study.spec import DataSet, Study
from mert.study.store import Store, digests, key_of, metric_key
from mert.weights import Weights


class ListExperiment:
    """Each set's statistics are computed once, for all metrics, and stored as a pool."""

    def __init__(self, study: Study, store: Store, workers: Workers, log: Log) -> None:
        self.study, self.store = study, store
        self._scorers = {data.name: data.scorer(workers) for data in study.sets}  # all references before any work
        first_list = self._scorers[study.tuning.name].read_lists(study.tuning.lists[:1], read_list)
        self._plain_names = next(iter(first_list)).feature_names
        self.feature_names = moses_names(self._plain_names)  # as the weights are for a moses.ini
        self.start, self.space = _start_and_space(study.start, len(self.feature_names))
        self._content = {data.name: _content_key(data) for data in study.sets}
        for data in study.sets:
            if not store.has_pool(self.pool_key(data)):
                log.say(f"Scoring the lists of {data.name}")
                pool = Pool.gather(self._scorers[data.name].rows_of(self._batches(data)))
                self._scorers[data.name].check_complete(pool.sentence_ids.tolist(), ",".join(data.lists))
                store.save_pool(self.pool_key(data), pool)

    def pool_key(self, data: DataSet) -> str:
        return key_of(self._content[data.name], metric_key(data.figures.objective), self.feature_names)

    def job(self, cell: Cell, threads: int) -> Callable[[], None] | None:
        if cell == UNTUNED or self.store.load("cell", key := self._cell_key(cell)):
            return None
        tuning, optimiser = self.study.tuning, self.study.optimiser(cell.optimiser)
        objective = tuning.objectives[cell.objective]
        columns = tuning.figures.statistic_columns(objective.labels)
        search = objective, optimiser, self.start, self.space, cell.seed, threads
        return _Tuning(self.store, self.pool_key(tuning), key, columns, *search)

    def tuned(self, cell: Cell) -> Tuned:
        if cell == UNTUNED:  # under weights of 0 all hypotheses tie, and the first wins
            return Tuned("", self.feature_names, Weights(self.start if self.study.start else np.zeros_like(self.start)))
        return self.store.cell(self._cell_key(cell))

    def statistics(self, data: DataSet, tuned: Sequence[Tuned]) -> list[Floats]:
        pool = self.store.load_pool(self.pool_key(data))
        features, by_id = FeatureMatrix(pool.features, pool.sparse), np.argsort(pool.sentence_ids)
        vectors = (result.weights.as_vector(pool.sparse.names) for result in tuned)
        return [pool.statistics[features.best_rows(pool.offsets, vector)[by_id]] for vector in vectors]

    def outputs(self, data: DataSet, tuned: Sequence[Tuned]) -> list[list[bytes]]:
        best = best_texts(self._batches(data), [result.weights for result in tuned])
        return [[texts[at] for at in sorted(texts)] for texts in best]

    def _batches(self, data: DataSet) -> Iterator[Candidates]:
        batches = with_same_features(self._scorers[data.name].read_lists(data.lists, read_list), self._plain_names)
        return (replace(batch, feature_names=self.feature_names) for batch in batches)

    def _cell_key(self, cell: Cell) -> str:
        """The other metrics of the study are not in it, so adding one redoes no cell."""
        objective, content = self.study.tuning.objectives[cell.objective], self._content[self.study.tuning.name]
        settings = [metric_key(objective), *search_key(self.study, cell)]
        start = np.array([self.start, self.space.low, self.space.high]).tolist()
        return key_of(content, self.feature_names, objective.weights, settings, start, cell.optimiser, cell.seed)


def _content_key(data: DataSet) -> str:
    score_files = [field.name for field in data.figures.metric.fields() if field.is_file]
    return key_of(digests(data.lists), digests(data.references), digests(score_files), data.settings.encoding)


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
    """One cell's job, for any worker."""

    store: Store
    pool_key: str
    key: str
    columns: Sequence[int]
    objective: Objective
    optimiser: Optimiser
    start: Doubles
    space: WeightSpace
    seed: int
    threads: int

    def __call__(self) -> None:
        pool = self.store.load_pool(self.pool_key).with_statistics(self.columns)
        starts = [self.space.scaled(self.start)]
        problem = Problem(pool, self.objective.metric(), starts, self.space, self.seed, self.threads)
        vector = FeatureMatrix(pool.features, pool.sparse).padded(self.optimiser.optimise(problem).weights)
        weights = Weights(self.start).updated(vector, pool.sparse.names)
        self.store.save("cell", Tuned(self.key, pool.feature_names, weights))

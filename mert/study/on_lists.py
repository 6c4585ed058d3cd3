"""A study on fixed lists: it tunes on one pool, and reranks the others."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from extractor.arrays import Doubles, Floats
from extractor.errors import InputError
from extractor.io.log import SILENT, Log
from extractor.objective.objective import Objective
from extractor.parallel.threads import Workers
from extractor.readers.candidates import Candidates
from extractor.readers.lists import files_of_lists
from extractor.readers.nbest import moses_names
from extractor.scoring import list_fields
from extractor.text.references import References
from mert.decoders.reranker import best_texts
from mert.moses.weight_files import read_starts
from mert.optimize.base import Optimiser, Problem
from mert.optimize.ranking import FeatureMatrix
from mert.optimize.space import WeightSpace
from mert.optimize.starts import starts_from_order
from mert.optimize.validated import Validated
from mert.reranking.training import scored_pool, tuning_batches
from mert.study.cells import UNTUNED, Cell, Tuned, search_key
from mert.study.spec import DataSet, Study
from mert.study.store import Store, digests, key_of, metric_key
from mert.weights import Weights


class ListExperiment:
    """Each set's statistics are computed once, for all metrics, and stored as a pool."""

    def __init__(self, study: Study, store: Store, workers: Workers, log: Log) -> None:
        self.study, self.store = study, store
        self._lists = {  # all references before any work
            data.name: data.files.joined(data.settings.reading(), list_fields(data.figures.metric), workers)
            for data in study.sets
        }
        for data in study.sets:
            if not self.references(data):
                raise InputError(f"the set {data.name} needs `references`, since its lists hold none")
        self._plain_names = next(iter(self._lists[study.tuning.name].read())).feature_names
        self.feature_names = moses_names(self._plain_names)  # as the weights are for a moses.ini
        self.start, self.space = _start_and_space(study.start, len(self.feature_names))
        self._content = {data.name: _content_key(data) for data in study.sets}
        for data in study.sets:
            if not store.has_pool(self.pool_key(data)):
                log.say(f"Scoring the lists of {data.name}")
                lists, objective = self._lists[data.name], data.figures.objective
                batches = self._batches(data)
                if data is study.tuning:
                    batches = self._renamed(tuning_batches(lists, data.files.options, objective, workers))
                pool = scored_pool(lists, batches, objective, data.settings, workers, SILENT)
                store.save_pool(self.pool_key(data), pool)

    def references(self, data: DataSet) -> References | None:
        return self._lists[data.name].references

    def pool_key(self, data: DataSet) -> str:
        return key_of(self._content[data.name], metric_key(data.figures.objective), self.feature_names)

    def job(self, cell: Cell, threads: int) -> Callable[[], None] | None:
        if cell == UNTUNED or self.store.load("cell", key := self._cell_key(cell)):
            return None
        tuning, optimiser = self.study.tuning, self.study.optimiser(cell.optimiser)
        objective = tuning.objectives[cell.objective]
        columns = tuning.figures.statistic_columns(objective.labels)
        start = self.tuned(UNTUNED).weights.dense if isinstance(optimiser, Validated) else self.start
        search = objective, optimiser, start, self.space, cell.seed, threads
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
        return self._renamed(self._lists[data.name].batches(self._plain_names))

    def _renamed(self, batches: Iterator[Candidates]) -> Iterator[Candidates]:
        return (replace(batch, feature_names=self.feature_names) for batch in batches)

    def _cell_key(self, cell: Cell) -> str:
        """The other metrics of the study are not in it, so adding one redoes no cell."""
        objective, content = self.study.tuning.objectives[cell.objective], self._content[self.study.tuning.name]
        settings = [metric_key(objective), *search_key(self.study, cell)]
        start = np.array([self.start, self.space.low, self.space.high]).tolist()
        return key_of(content, self.feature_names, objective.weights, settings, start, cell.optimiser, cell.seed)


def _content_key(data: DataSet) -> str:
    score_files = [field.name for field in data.figures.metric.fields() if field.is_file]
    files, options = data.files, data.files.options
    parts = digests(files_of_lists(files.paths)), digests(files.references), digests(score_files), options.encoding
    # Choices are part of the key only where there are any, as in the first caches.
    added = dict(zip(options.added, digests(options.added.values()), strict=True))
    manifest, text_format = digests(filter(None, [files.manifest])), "".join(data.settings.reading().formats)
    choices = (
        options.format,
        options.columns,
        options.choice.features,
        options.choice.exclude,
        added,
        manifest,
        text_format,
    )
    return key_of(*parts, *(choices if any(choices) else ()))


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
        if not self.start.any() and isinstance(self.optimiser, Validated):
            starts = starts_from_order(pool, self.start, self.space.free)
        problem = Problem(pool, self.objective.metric(), starts, self.space, self.seed, self.threads)
        vector = FeatureMatrix(pool.features, pool.sparse).padded(self.optimiser.optimise(problem).weights)
        weights = Weights(self.start).updated(vector, pool.sparse.names)
        self.store.save("cell", Tuned(self.key, pool.feature_names, weights))

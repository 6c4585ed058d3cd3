"""A study on fixed lists: it tunes on one pool as `multimert tune` does, and reranks the others."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from extractor.arrays import Floats
from extractor.corpus.candidates import Candidates
from extractor.corpus.references import References
from extractor.errors import InputError
from extractor.io.log import Log
from extractor.parallel.threads import Workers
from extractor.pool import Pool
from extractor.readers.formats.nbest import moses_names
from extractor.readers.lists import files_of_lists
from mert.optimize.base import chosen_statistics
from mert.optimize.ranking import FeatureMatrix
from mert.reranking.choosing import best_texts
from mert.reranking.model import Reranker
from mert.study.spec import DataSet, Study
from mert.study.store import Store, cache_key, digests, metric_key
from mert.study.tuning_runs import UNTUNED, Tuned, TuningRun, search_key
from mert.tuning.pipeline import UNKNOWN_TO_DECODERS, read_start, tune
from mert.tuning.pool_builder import ScoredLists, build_scored_lists, layout_of, scored_pool
from mert.tuning.spec import TuningSpec
from mert.weights import Weights

METHOD_VERSION = 6  # in every key, so that no study mixes runs that were tuned in different ways


class ListExperiment:
    """Tunes and reranks fixed lists. Each set's statistics are computed once, for all metrics, and stored."""

    def __init__(self, study: Study, store: Store, workers: Workers, log: Log) -> None:
        self.study = study
        self.store = store
        self._workers = workers
        self._lists = {}
        for data in study.sets:  # all references before any work
            options = replace(data.files.options, reading=data.files.options.reading._replace(log=log))
            files = replace(data.files, options=options)
            self._lists[data.name] = files.open(workers)
            if not self.references(data):
                raise InputError(f"the set {data.name} needs `references`, since its lists hold none")
        self._content = {data.name: _content_key(data) for data in study.sets}

        tuning, *tests = study.sets
        if not store.has_pool(self.pool_key(tuning)):
            log.say(f"Scoring the lists of {tuning.name}")
            scored = build_scored_lists(tuning.spec, self._lists[tuning.name], workers, log)
            store.save_pool(self.pool_key(tuning), scored)
        scored = store.load_lists(self.pool_key(tuning))
        self._derived = scored.derived
        self._layout = layout_of(self._lists[tuning.name], scored.pool)
        self._plain_names = scored.pool.feature_names
        if not self._plain_names:
            raise InputError("the lists have no dense features")
        self.feature_names = moses_names(self._plain_names)  # as the weights are for a moses.ini
        self._start = read_start(study.start, self._plain_names) if study.start else None
        for data in tests:
            if not store.has_pool(self.pool_key(data)):
                log.say(f"Scoring the lists of {data.name}")
                pool = scored_pool(data.spec, self._lists[data.name], self._batches(data), workers, log)
                store.save_pool(self.pool_key(data), ScoredLists(pool, pool.first_statistics()))

    def references(self, data: DataSet) -> References | None:
        """Returns the set's references."""
        return self._lists[data.name].references

    def pool_key(self, data: DataSet) -> str:
        """Returns the key of a set's pool. A test set's pool has the features of the tuning set's."""
        features: list[object]
        if data is self.study.tuning:
            features = [self.study.lexical, bool(self.study.start)]
        else:
            features = [self._plain_names, self._derived.to_json()]
        return cache_key(METHOD_VERSION, self._content[data.name], metric_key(data.figures.objective), features)

    def job(self, run: TuningRun, threads: int) -> Callable[[], None] | None:
        """Returns the job that makes this tuning run, or None if it is stored already."""
        if run == UNTUNED:
            return None
        key = self._key_of(run)
        if self.store.load("cell", key):
            return None
        tuning = self.study.tuning
        spec = replace(self.study.spec(run.objective, run.optimiser, run.seed), threads=threads)
        columns = tuning.figures.statistic_columns(spec.objective.labels)
        return _Tuning(self.store, self.pool_key(tuning), key, columns, spec)

    def tuned(self, run: TuningRun) -> Tuned:
        """Returns the result of a tuning run that has finished."""
        if run != UNTUNED:
            return self.store.tuning_run(self._key_of(run))
        # Under weights of 0 all hypotheses tie, and the first wins.
        weights = self._start.points[0] if self._start else np.zeros(len(self.feature_names))
        return Tuned("", self.feature_names, Weights(weights))

    def statistics(self, data: DataSet, tuned: Sequence[Tuned]) -> list[Floats]:
        """Returns the statistics of each sentence's best candidate under each of these weights."""
        lists = self.store.load_lists(self.pool_key(data))
        by_id = np.argsort(lists.pool.sentence_ids)
        statistics = []
        for result in tuned:
            vector = result.weights.as_vector(lists.pool.sparse.names)
            chosen = chosen_statistics(lists.pool, vector) if vector.any() else lists.first_statistics
            statistics.append(chosen[by_id].astype(np.float32))
        return statistics

    def outputs(self, data: DataSet, tuned: Sequence[Tuned]) -> list[list[bytes]]:
        """Returns each sentence's best candidate under each of these weights."""
        best = best_texts(self._batches(data), [result.weights for result in tuned])
        outputs = []
        for texts in best:
            outputs.append([text.encode(errors="surrogateescape") for _, text in sorted(texts.items())])
        return outputs

    def reranker(self, tuned: Tuned) -> Reranker:
        """Returns the reranker that applies these weights to other lists, as the study does to its test sets."""
        named = dict(zip(self._plain_names, tuned.weights.dense.tolist(), strict=True))
        return Reranker(named, tuned.weights.sparse, self._derived, self._layout)

    def _batches(self, data: DataSet) -> Iterable[Candidates]:
        own_names = [name for name in self._plain_names if name not in UNKNOWN_TO_DECODERS]
        batches = self._lists[data.name].batches(own_names)
        return self._derived.added_to(batches, self._workers)

    def _key_of(self, run: TuningRun) -> str:
        """Returns a tuning run's key. The study's other metrics are not in it, so adding one repeats no run."""
        objective = self.study.tuning.objectives[run.objective]
        content = self._content[self.study.tuning.name]
        settings = [metric_key(objective), *search_key(self.study, run)]
        start = self._start and np.array([*self._start.points, self._start.low, self._start.high]).tolist()
        return cache_key(
            METHOD_VERSION, content, objective.weights, settings, start, self.study.lexical, run.optimiser, run.seed
        )


def _content_key(data: DataSet) -> str:
    files = data.files
    options = data.files.options
    score_files = [field.name for field in data.figures.metric.fields() if field.is_file]
    paths = [*files_of_lists(files.paths), *files.references, *score_files, *options.added.values()]
    if options.manifest:
        paths.append(options.manifest)
    reading = options.encoding, options.reading.formats, options.format, options.columns
    return cache_key(
        digests(paths),
        len(files.references),
        reading,
        options.choice.features,
        options.choice.exclude,
        data.spec.keep,
        list(options.added),
    )


@dataclass(frozen=True)
class _Tuning:
    """Makes one tuning run, on any worker."""

    store: Store
    pool_key: str
    key: str
    columns: Sequence[int]
    spec: TuningSpec

    def __call__(self) -> None:
        lists = self.store.load_lists(self.pool_key)
        rows = lists.pool.with_statistics(self.columns).as_rows()
        pool = Pool.gather([rows])  # some rows differed only in another objective's statistics
        best = tune(self.spec, replace(lists, pool=pool, first_statistics=lists.first_statistics[:, self.columns]))
        vector = FeatureMatrix(pool.features, pool.sparse).padded(best.weights)
        weights = Weights(np.zeros(len(pool.feature_names))).updated(vector, pool.sparse.names)
        self.store.save("cell", Tuned(self.key, moses_names(pool.feature_names), weights))

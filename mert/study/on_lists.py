"""A study on fixed lists: it tunes on one pool as `multimert tune` does, and reranks the others."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from extractor.arrays import Floats
from extractor.corpus.candidates import Candidates
from extractor.corpus.references import References
from extractor.errors import InputError
from extractor.io.log import Log
from extractor.objective.objective import Objective
from extractor.parallel.threads import Workers
from extractor.pool import Pool
from extractor.readers.lists import files_of_lists
from extractor.readers.nbest import moses_names
from extractor.scoring import list_fields
from mert.moses.weight_files import Starts, read_starts
from mert.optimize.line_search.smoothing import NO_SMOOTHING, Smoothing
from mert.optimize.ranking import FeatureMatrix
from mert.reranking.building import build_pool, layout_of, scored_pool
from mert.reranking.choosing import best_texts
from mert.reranking.derived import RANK, TOTAL, DerivedFeatures
from mert.reranking.lexical import LEXICAL, Lexicon
from mert.reranking.model import Reranker
from mert.study.spec import DataSet, Study
from mert.study.store import Store, cache_key, digests, metric_key
from mert.study.tuning_runs import UNTUNED, Tuned, TuningRun, search_key
from mert.tuning.tuner import Tuner
from mert.weights import Weights

METHOD_VERSION = 4  # in every key, so that no study mixes runs that were tuned in different ways
DERIVED = TOTAL, RANK, LEXICAL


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
            self._lists[data.name] = files.joined(list_fields(data.figures.metric), workers)
            if not self.references(data):
                raise InputError(f"the set {data.name} needs `references`, since its lists hold none")
        self._content = {data.name: _content_key(data) for data in study.sets}

        tuning, *tests = study.sets
        if not store.has_pool(self.pool_key(tuning)):
            log.say(f"Scoring the lists of {tuning.name}")
            lists = self._lists[tuning.name]
            derived = DerivedFeatures(lexicon=Lexicon({}) if study.lexical else None)
            objective = tuning.figures.objective
            scored = build_pool(lists, objective, tuning.settings, derived, workers, log, has_start=bool(study.start))
            store.save_pool(self.pool_key(tuning), scored.pool, scored.list_weights, scored.derived)
        self._derived = store.load_derived(self.pool_key(tuning))
        tuning_pool = store.load_pool(self.pool_key(tuning))
        self._layout = layout_of(self._lists[tuning.name], tuning_pool)
        self._plain_names = tuning_pool.feature_names
        if not self._plain_names:
            raise InputError("the lists have no dense features")
        self.feature_names = moses_names(self._plain_names)  # as the weights are for a moses.ini
        self._start = _read_start(study.start, self._plain_names) if study.start else None
        for data in tests:
            if not store.has_pool(self.pool_key(data)):
                log.say(f"Scoring the lists of {data.name}")
                lists = self._lists[data.name]
                batches = self._batches(data)
                pool = scored_pool(lists, batches, data.figures.objective, data.settings, workers)
                store.save_pool(self.pool_key(data), pool)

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
        study = self.study
        tuning = self.study.tuning
        objective = tuning.objectives[run.objective]
        columns = tuning.figures.statistic_columns(objective.labels)
        smooths = hasattr(study.optimiser(run.optimiser), "smoothing")
        smoothing = Smoothing(*tuning.settings.smoothing) if smooths else NO_SMOOTHING
        tuner = Tuner(
            run.optimiser, run.seed, study.restarts, folds=0, threads=threads, smoothing=smoothing, start=self._start
        )
        return _Tuning(self.store, self.pool_key(tuning), key, columns, objective, tuner)

    def tuned(self, run: TuningRun) -> Tuned:
        """Returns the result of a tuning run that has finished."""
        if run != UNTUNED:
            return self.store.tuning_run(self._key_of(run))
        # Under weights of 0 all hypotheses tie, and the first wins.
        weights = self._start.points[0] if self._start else np.zeros(len(self.feature_names))
        return Tuned("", self.feature_names, Weights(weights))

    def statistics(self, data: DataSet, tuned: Sequence[Tuned]) -> list[Floats]:
        """Returns the statistics of each sentence's best candidate under each of these weights."""
        pool = self.store.load_pool(self.pool_key(data))
        features = FeatureMatrix(pool.features, pool.sparse)
        by_id = np.argsort(pool.sentence_ids)
        vectors = (result.weights.as_vector(pool.sparse.names) for result in tuned)
        return [pool.statistics[features.best_rows(pool.offsets, vector)[by_id]] for vector in vectors]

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
        batches = self._lists[data.name].batches([name for name in self._plain_names if name not in DERIVED])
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


def _read_start(path: str, names: Sequence[str]) -> Starts:
    """Reads an init.opt, which knows only the lists' own features. Derived ones start at 0."""
    derived_count = sum(name in DERIVED for name in names)
    start = read_starts([path], len(names) - derived_count)
    padding = 0, derived_count
    points = [np.pad(point, padding) for point in start.points]
    return Starts(points, np.pad(start.low, padding), np.pad(start.high, padding))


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
        list(options.added),
    )


@dataclass(frozen=True)
class _Tuning:
    """Makes one tuning run, on any worker."""

    store: Store
    pool_key: str
    key: str
    columns: Sequence[int]
    objective: Objective
    tuner: Tuner

    def __call__(self) -> None:
        pool = self.store.load_pool(self.pool_key).with_statistics(self.columns)
        pool = Pool.gather([pool.as_rows()])  # some rows differed only in another objective's statistics
        best = self.tuner.tune(pool, self.objective.metric(), self.store.load_list_weights(self.pool_key))
        vector = FeatureMatrix(pool.features, pool.sparse).padded(best.weights)
        weights = Weights(np.zeros(len(pool.feature_names))).updated(vector, pool.sparse.names)
        self.store.save("cell", Tuned(self.key, moses_names(pool.feature_names), weights))

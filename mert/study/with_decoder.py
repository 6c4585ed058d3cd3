"""A study with a decoder: each tuning run is a whole loop, after which every set is decoded."""

import glob
import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import repeat
from pathlib import Path

import numpy as np

from extractor.arrays import Floats
from extractor.corpus.references import References
from extractor.io.inputs import read_byte_lines
from extractor.io.outputs import write_together
from extractor.parallel.threads import Workers
from extractor.readers.texts import read_references, segments_of_lines
from extractor.scoring import Scorer
from mert.loop.history import MOSES_SCHEDULE
from mert.loop.plan import Plan
from mert.moses.ini import CANDIDATES
from mert.moses.tuning import Search
from mert.reranking.lexical import LEXICAL
from mert.study.migrations import compress_translations
from mert.study.spec import DataSet, DecoderSpec, Study
from mert.study.store import Store, cache_key, digests, metric_key
from mert.study.tuning_runs import UNTUNED, Tuned, TuningRun, search_key, tuning_runs_of
from mert.weights import Weights
from mert.work_folder.corpus import Corpus
from mert.work_folder.decoder_program import DecoderProgram
from mert.work_folder.files import FINAL_CONFIG, WorkFolder
from mert.work_folder.filtering import filter_model
from mert.work_folder.run import run_loop
from mert.work_folder.settings import DecoderSettings, LoopSettings

SEED_SPACING = 10**6  # the loop adds 1000 to its seed for each run


class DecoderExperiment:
    """Runs the whole loop for each tuning run, and then decodes every set."""

    def __init__(self, study: Study, decoder: DecoderSpec, store: Store, workers: Workers) -> None:
        self._study = study
        self._decoder = decoder
        self._store = store
        compress_translations(store.folder)
        settings = decoder.settings
        for data in study.sets:
            Corpus.read(self._loop_settings(next(tuning_runs_of(study)), "", 1, data))
        self._scorers = {data.name: _scorer(data, workers) for data in study.sets}
        self._inputs = {data.name: digests([str(data.input), *data.files.paths]) for data in study.sets}
        files = [
            settings.program,
            settings.config,
            *sorted(set(files_named_in(settings))),
            *study.tuning.files.references,
        ]
        options = [settings.flags, settings.nbest, settings.filter_command, settings.transform]
        options += [decoder.max_runs, decoder.return_best]
        self._system = cache_key(digests(files), options, self._inputs[study.tuning.name])

    def job(self, run: TuningRun, threads: int) -> Callable[[], None] | None:
        """Returns the job that makes this tuning run and its translations, or None if they are stored."""
        key = self._key_of(run)
        outputs = [(self._settings_for(data), self._output_path(key, data)) for data in self._study.sets]
        is_tuned = run == UNTUNED or self._store.load("cell", key)
        if is_tuned and all(os.path.exists(path) for _, path in outputs):
            return None
        if run == UNTUNED:
            return _Decoding(self._store, key, None, outputs)
        settings = self._loop_settings(run, self._loop_key(run), threads, self._study.tuning)
        return _Decoding(self._store, key, settings, outputs)

    def tuned(self, run: TuningRun) -> Tuned:
        """Returns the result of a tuning run that has finished."""
        key = self._key_of(run)
        if run == UNTUNED:
            return Tuned(key, (), Weights(np.empty(0)))
        return self._store.tuning_run(key)

    def statistics(self, data: DataSet, tuned: Sequence[Tuned]) -> list[Floats]:
        """Returns the statistics of the set's translation under each of these weights."""
        scorer = self._scorers[data.name]
        paths = (self._output_path(result.key, data) for result in tuned)
        assert scorer.references
        batches = map(segments_of_lines, paths, self.outputs(data, tuned), repeat(scorer.references))
        return [scorer.by_sentence(scorer.with_score_files(of_run)) for of_run in batches]

    def references(self, data: DataSet) -> References | None:
        """Returns the set's references."""
        return self._scorers[data.name].references

    def outputs(self, data: DataSet, tuned: Sequence[Tuned]) -> list[list[bytes]]:
        """Returns the set's translation under each of these weights."""
        return [read_byte_lines(self._output_path(result.key, data), data.settings.encoding) for result in tuned]

    def _key_of(self, run: TuningRun) -> str:
        if run == UNTUNED:
            return self._system
        return cache_key(self._loop_key(run), LEXICAL) if self._study.lexical else self._loop_key(run)

    def _loop_key(self, run: TuningRun) -> str:
        """Returns the key of the loop's folder, which the lexical feature does not change."""
        objective = self._study.tuning.objectives[run.objective]
        settings = [metric_key(objective), self._study.tuning.settings.encoding, *search_key(self._study, run)]
        if self._decoder.schedule != MOSES_SCHEDULE:  # the keys of cache version 1 name no schedule
            settings.append(self._decoder.schedule)
        return cache_key(self._system, objective.weights, settings, run.optimiser, run.seed)

    def _output_path(self, key: str, data: DataSet) -> str:
        """Returns the path of a translation, which is compressed since gzip notices damage."""
        return self._store.path("output", cache_key(key, self._inputs[data.name]), ".txt.gz")

    def _settings_for(self, data: DataSet) -> DecoderSettings:
        """Returns the decoder's settings for a set. Its lists, if any, are the candidates of multimert-decode."""
        settings = self._decoder.settings
        flags = list(settings.flags)
        if data.files.paths:
            flags += [f"-{CANDIDATES}", *data.files.paths]
        return replace(settings, input=str(data.input), flags=flags)

    def _loop_settings(self, run: TuningRun, key: str, threads: int, data: DataSet) -> LoopSettings:
        study = self._study
        decoder = self._decoder
        search = Search(study.optimiser(run.optimiser), threads=threads)
        plan = Plan([search], decoder.settings.nbest, decoder.max_runs, return_best=decoder.return_best)
        plan = replace(plan, must_tune_sparse=study.has_default_optimiser)
        folder = os.path.join(self._store.folder, f"loop-{key}")
        objective = data.objectives[run.objective]
        program = self._settings_for(data)
        reading = data.settings.reading(is_moses_command=True)
        settings = LoopSettings(folder, program, data.files.references, objective, plan, reading)
        settings = replace(settings, lexical=study.lexical)
        return replace(settings, seed=SEED_SPACING * run.seed, schedule=decoder.schedule, resume=True, threads=threads)


def _scorer(data: DataSet, workers: Workers) -> Scorer:
    references = read_references(data.files.references, data.settings.reading(is_moses_command=True))
    return Scorer(data.figures.metric, references, workers, data.settings.encoding)


def files_named_in(settings: DecoderSettings) -> Iterator[str]:
    """Yields the files of the model and of the commands.

    Moses names a binary table by its files' prefix, or their folder.
    """
    for name in settings.named_paths():
        path = glob.escape(os.path.join(os.path.dirname(settings.config), name))
        for suffix in ("", ".*", "/**"):
            yield from filter(os.path.isfile, glob.glob(path + suffix, recursive=True))


@dataclass(frozen=True)
class _Decoding:
    """Runs one loop on any worker, unless `settings` is None, and then translates each set."""

    store: Store
    key: str
    settings: LoopSettings | None
    outputs: Sequence[tuple[DecoderSettings, str]]

    def __call__(self) -> None:
        if not self.settings:
            for decoder, path in self.outputs:
                self._translate(decoder, path)
            return
        result = run_loop(self.settings)
        folder = WorkFolder(self.settings.folder, self.settings.decoder.nbest)
        for decoder, path in self.outputs:
            if decoder == self.settings.decoder and result.is_decoded:  # the loop has translated its own set
                translation = [Path(folder / f"run{result.run}.out").read_bytes()]
                write_together((path, DecoderProgram(decoder, folder).transformed(translation)))
            self._translate(replace(decoder, config=folder / FINAL_CONFIG), path)

        names = result.feature_names
        weights = result.weights
        if self.settings.lexical:
            names += (f"{LEXICAL}_0",)
            weights = Weights(np.append(weights.dense, result.lexical_weight), weights.sparse)
        self.store.save("cell", Tuned(self.key, names, weights, result.decoder_totals))

    def _translate(self, settings: DecoderSettings, path: str) -> None:
        if os.path.exists(path):
            return
        folder = WorkFolder(f"{path}.work", settings.nbest)
        with folder.locked():
            decoder = DecoderProgram(settings, folder)
            if settings.filter_command:
                decoder.config = filter_model(settings, folder, folder.free_name_for_filtered())
            decoder.translate(path)
            if settings.filter_command:  # a study would keep one for each set and tuning run
                shutil.rmtree(os.path.dirname(decoder.config))

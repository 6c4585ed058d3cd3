"""A study with a decoder: each cell runs the whole loop, and then decodes every set."""

from __future__ import annotations

import glob
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from extractor.arrays import Floats
from extractor.io.inputs import read_byte_lines
from extractor.native.workers import Workers
from extractor.readers.text_files import read_references
from extractor.scoring import Scorer
from mert.loop.corpus import Corpus
from mert.loop.decoder_program import DecoderProgram
from mert.loop.folder import FINAL_CONFIG, WorkFolder
from mert.loop.loop import run_loop
from mert.loop.settings import MERT, DecoderSettings, ExtractionSettings, LoopSettings, OptimiserSettings
from mert.moses.ini import CANDIDATES, MosesIni
from mert.optimize.registry import STEADY, mert_flags, restarts_of
from mert.study.cells import Cell, Tuned
from mert.study.spec import DataSet, DecoderSpec, Study
from mert.study.store import Store, digests, key_of, metric_key

SEED_SPACING = 10**6  # the loop adds 1000 to its seed for each run


class DecoderExperiment:
    def __init__(self, study: Study, decoder: DecoderSpec, store: Store, workers: Workers) -> None:
        self._study, self._decoder, self._store, self._workers = study, decoder, store, workers
        settings = decoder.settings
        for data in study.sets:
            Corpus.read(self._loop_settings(Cell(next(iter(study.objectives)), "mert", 0), "", 1, data))
        self._scorers = {data.name: self._scorer(data) for data in study.sets}
        self._inputs = {data.name: digests([str(data.input), *data.lists]) for data in study.sets}
        self._system = key_of(
            digests(
                [
                    settings.program,
                    settings.config,
                    *sorted(set(_files_named_in(settings))),
                    *study.sets[0].references,
                ]
            ),
            [
                settings.flags,
                settings.nbest,
                settings.filter_command,
                settings.transform,
                decoder.max_runs,
                decoder.return_best,
            ],
            self._inputs[study.sets[0].name],
        )

    def job(self, cell: Cell, threads: int) -> Callable[[], None] | None:
        key = self._cell_key(cell)
        outputs = [(self._settings_for(data), self._output_path(key, data)) for data in self._study.sets]
        if self._store.has("cell", key) and all(os.path.exists(path) for _, path in outputs):
            return None
        return _Loop(self._store, key, self._loop_settings(cell, key, threads, self._study.sets[0]), outputs)

    def tuned(self, cell: Cell) -> Tuned:
        key = self._cell_key(cell)
        return Tuned.from_record(key, self._store.load_record("cell", key))

    def statistics(self, data: DataSet, tuned: Sequence[Tuned]) -> list[Floats]:
        scorer = self._scorers[data.name]
        return [scorer.by_sentence(scorer.read_translations(self._output_path(result.key, data))) for result in tuned]

    def outputs(self, data: DataSet, tuned: Sequence[Tuned]) -> list[list[bytes]]:
        return [read_byte_lines(self._output_path(result.key, data), data.config.encoding) for result in tuned]

    def _scorer(self, data: DataSet) -> Scorer:
        references = read_references(data.references, data.config.encoding)
        return Scorer(self._study.figures(data).metric, references, self._workers, data.config.encoding)

    def _cell_key(self, cell: Cell) -> str:
        objective, config = self._study.objectives[cell.objective], self._study.sets[0].config
        restarts = restarts_of(cell.optimiser, self._study.restarts)
        settings = [metric_key(objective, config), config.encoding, config.regtype, config.regwin, restarts]
        return key_of(self._system, objective.weights, settings, cell.optimiser, cell.seed)

    def _output_path(self, key: str, data: DataSet) -> str:
        return self._store.path("output", key_of(key, self._inputs[data.name]), ".txt")

    def _settings_for(self, data: DataSet) -> DecoderSettings:
        """A set's lists, if it has any, are the candidates of multimert-decode."""
        settings = self._decoder.settings
        flags = [*settings.flags, *([f"-{CANDIDATES}", *data.lists] if data.lists else [])]
        return replace(settings, input=str(data.input), flags=flags)

    def _optimiser_settings(self, name: str) -> OptimiserSettings:
        return OptimiserSettings(MERT if name == STEADY else name, {"mert": mert_flags(name, self._study.restarts)})

    def _loop_settings(self, cell: Cell, key: str, threads: int, data: DataSet) -> LoopSettings:
        return LoopSettings(
            os.path.join(self._store.folder, f"loop-{key}"),
            self._settings_for(data),
            ExtractionSettings(data.references, self._study.objectives[cell.objective], data.config),
            self._optimiser_settings(cell.optimiser),
            seed=SEED_SPACING * cell.seed,
            max_runs=self._decoder.max_runs,
            resume=True,
            return_best=self._decoder.return_best,
            threads=threads,
        )


def _files_named_in(settings: DecoderSettings) -> Iterator[str]:
    """The files of the model and of the commands. Moses names a binary table by its files' prefix, or their folder."""
    lines = [line for _, line in MosesIni.read(settings.config).lines if not line.startswith("#")]
    lines += [*settings.flags, *settings.filter_command, settings.transform]
    words = (word.strip("'\"").rpartition("=")[2] for line in lines for word in line.split())
    for name in {*lines, *words}:
        if name.strip("./"):
            path = glob.escape(os.path.join(os.path.dirname(settings.config), name))
            for suffix in ("", ".*", "/**"):
                yield from filter(os.path.isfile, glob.glob(path + suffix, recursive=True))


@dataclass(frozen=True)
class _Loop:
    store: Store
    key: str
    settings: LoopSettings
    outputs: Sequence[tuple[DecoderSettings, str]]

    def __call__(self) -> None:
        result = run_loop(self.settings)
        for settings, path in self.outputs:
            if not os.path.exists(path):
                self._translate(replace(settings, config=os.path.join(self.settings.folder, FINAL_CONFIG)), path)
        tuned = Tuned(self.key, result.feature_names, result.weights, result.decoder_totals)
        self.store.save_record("cell", self.key, tuned.to_record())

    def _translate(self, settings: DecoderSettings, path: str) -> None:
        folder = WorkFolder(f"{path}.work", settings.nbest)
        with folder.locked():
            decoder = DecoderProgram(settings, folder)
            if settings.filter_command:
                decoder.filter_model()
            decoder.translate(path)

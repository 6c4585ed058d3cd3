"""The loop itself."""

from __future__ import annotations

import os
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from extractor.errors import InputError, counted
from extractor.native.workers import Workers
from mert.cluster import Cluster, open_cluster
from mert.loop.adoption import adopt, is_adoptable
from mert.loop.configs import configured_sparse_weights, tuned_config
from mert.loop.corpus import CONFUSION_NETWORKS, Corpus, digest
from mert.loop.decoder_program import DecoderProgram
from mert.loop.extraction import Extraction
from mert.loop.features import FeatureList
from mert.loop.folder import FINAL_CONFIG, FINISHED_STEP, WorkFolder
from mert.loop.optimisation import Optimisation
from mert.loop.parallel_decoding import decode_in_shards, remove_shards
from mert.loop.programs import ProgramError, shown
from mert.loop.settings import LoopSettings
from mert.loop.state import State
from mert.moses.ini import MosesIni
from mert.moses.weight_files import format_dense_weights, format_weights
from mert.reporting.scores import describe_scores, format_score, value_labels
from mert.weights import Weights

MIN_CHANGE = 1e-5  # the loop has converged when no weight moves this far


@dataclass(frozen=True)
class LoopResult:
    config: str  # the path of the tuned moses.ini
    feature_names: tuple[str, ...]
    weights: Weights
    decoder_totals: list[list[float]]  # each run's summed statistics


def run_loop(settings: LoopSettings, say: Callable[[str], None] = lambda _: None) -> LoopResult:
    """Tunes, or goes on tuning. Whatever can be checked is checked before the first decoding."""
    with Workers(settings.threads) as workers, open_cluster(settings.jobs or 1, settings.scheduler) as cluster:
        loop = _Loop(settings, workers, cluster, say)
        with loop.folder.locked():
            loop.prepare()
            return loop.tune()


class _Loop:
    state: State
    features: FeatureList

    def __init__(self, settings: LoopSettings, workers: Workers, cluster: Cluster, say: Callable[[str], None]) -> None:
        self.settings, self.cluster, self.say = settings, cluster, say
        self.is_sharded = bool(settings.scheduler) or (settings.jobs or 1) > 1
        if self.is_sharded and settings.decoder.input_type == CONFUSION_NETWORKS:
            raise InputError("--jobs splits the input by lines, and a confusion network has several")
        self.folder = WorkFolder(os.path.abspath(settings.folder), settings.decoder.nbest)
        self.filters = bool(settings.decoder.filter_command)
        self.folder.check_holds_none_of(
            [settings.decoder.config, settings.decoder.input, *settings.extraction.references], self.filters
        )
        self.ini = MosesIni.read(settings.decoder.config)
        self.ini.weights()  # or a fault in them would show only when the result is written
        self.decoder = DecoderProgram(settings.decoder, self.folder)
        self.corpus = Corpus.read(settings)
        self.extraction = Extraction(settings.extraction, self.corpus, workers)

    def prepare(self) -> None:
        """Settles the state and the features. An earlier run is moved aside as late as possible."""
        settings, folder = self.settings, self.folder
        setup = self.extraction.setup() | self.corpus.setup()
        setup |= {"--nbest": str(folder.nbest), "--transform-decoded-file": settings.decoder.transform}
        resumes = settings.resume and not folder.is_being_cleared()
        stored = State.load(folder) if resumes else None
        adopts = resumes and stored is None and is_adoptable(folder)
        if stored and stored.decoded:
            stored.check_setup(setup, folder)
        seed = time.time_ns() % 10**9 if settings.seed is None else settings.seed
        self.state = replace(stored, setup=setup) if stored else State(seed, setup)
        sparse = configured_sparse_weights(self.ini, folder)
        self.decoder.check_transform()

        answer = "" if self.filters else self._inspect(sparse)
        if not (stored or adopts):
            if settings.resume:
                self.say(f"There is no run to continue in {folder.path}, so a new one starts")
            self._start_afresh()
        if self.filters:
            self._filter_model(trusts_folder=adopts)
            answer = self._inspect(sparse)

        names = list(self.features.names)
        if self.state.decoded and names != self.state.feature_names:
            now, before = " ".join(names), " ".join(self.state.feature_names)
            raise InputError(f"cannot continue with the features {now}, as this run had {before}", folder.path)
        self.state.feature_names = names
        if adopts:
            self.say("Taking over from Moses' script: its lists will be extracted again")
            adopt(self.state, folder, names)
        if not self.state.decoded or not self.state.dense_weights:
            self.state.set_weights(1, Weights(self.features.start, sparse), folder)
        if settings.skip_decoder and not self.state.converged:
            self._check_list_exists(self.state.finished + 1)
            self.state.decoded = self.state.finished + 1
        folder.write(answer, "features.list")
        self.state.save(folder)

    def _inspect(self, sparse: dict[str, float]) -> str:
        """Asks the decoder for its features, and tries the optimiser's options on a made-up list."""
        answer = self.decoder.show_weights()
        self.features = FeatureList.parse(answer.splitlines())
        with tempfile.TemporaryDirectory() as path:
            stage, trial = replace(self.folder, path=path), State(0, {})
            trial.set_weights(1, Weights(self.features.start, sparse), stage)
            self.extraction.dry_run(stage, self.features.names)
            try:
                Optimisation(
                    self.settings, self.features, stage, 1, 0, lambda run: trial.weights(run, stage), lambda _: None
                ).optimise()
            except ProgramError as error:
                raise InputError(error.last_words) from None
        return answer

    def _start_afresh(self) -> None:
        if self.settings.skip_decoder:
            self._check_list_exists(1)
        keep = (self.folder.raw_list(1), self.folder.packed_list(1)) if self.settings.skip_decoder else ()
        if aside := self.folder.set_aside(self.filters, keep):
            self.say(f"Moved the earlier run to {aside}")
        self.state.save(self.folder)

    def _filter_model(self, trusts_folder: bool) -> None:
        decoder = self.settings.decoder
        sources = Path(decoder.config).read_bytes() + Path(decoder.filter_input or decoder.input).read_bytes()
        made_from = digest(sources + os.fsencode(shown(decoder.filter_command)))
        if not (os.path.exists(self.decoder.config) and (trusts_folder or self.state.filtered_from == made_from)):
            self.say("Filtering the model for the input")
            self._note_filtered("", trusts_folder)
            self.decoder.filter_model()
        self._note_filtered(made_from, trusts_folder)

    def _note_filtered(self, made_from: str, is_being_adopted: bool) -> None:
        self.state.filtered_from = made_from
        if not is_being_adopted:  # a state without Moses' runs would hide them from the next --continue
            self.state.save(self.folder)

    def _check_list_exists(self, run: int) -> None:
        if not any(map(os.path.exists, (self.folder.raw_list(run), self.folder.packed_list(run)))):
            raise InputError("--skip-decoder needs this list", self.folder.packed_list(run))

    def tune(self) -> LoopResult:
        state, max_runs = self.state, self.settings.max_runs
        self.say(f"Tuning {self.settings.extraction.objective} in {self.folder.path} with the seed {state.seed}")
        self.say(f"The references are {', '.join(self.settings.extraction.references)}")
        for caution in self.settings.extraction.config.cautions(self.settings.extraction.objective):
            self.say(caution)
        for run in range(1, state.finished + 1):
            self._extract(run)
        while not state.converged and (max_runs is None or state.finished < max_runs):
            run = state.finished + 1
            self._decode(run)
            self._extract(run)
            self._optimise(run)
        self.say(f"Converged in run {state.finished}" if state.converged else "Reached --maximum-iterations")
        return self._finish()

    def _decoding_weights(self, run: int) -> Weights:
        weights = self.state.weights(run, self.folder)
        if run > 1 or self.settings.config_weights_first or weights.sparse:  # run 1's sparse weights set a scale
            return weights
        return weights.normalised()

    def _config(self, ini: MosesIni, run: int, note: str) -> str:
        return tuned_config(ini, self.decoder.switches, self.features, self._decoding_weights(run), self.folder, note)

    def _decode(self, run: int) -> None:
        folder, weights = self.folder, self._decoding_weights(run)
        folder.write(
            self._config(MosesIni.read(self.decoder.config), run, f"the weights of run {run}"), f"run{run}.moses.ini"
        )
        folder.write(format_dense_weights(self.features.names, weights.dense), f"run{run}.dense")
        if self.state.decoded >= run and any(map(os.path.exists, (folder.raw_list(run), folder.packed_list(run)))):
            return
        switches = []
        if run > 1 or not self.settings.config_weights_first:
            switches = ["-weight-overwrite", self.features.overwrite(weights.dense)]
            if weights.sparse or self.ini.entries("weight-file"):
                Path(folder.sparse_weights(run)).touch()
                switches += ["-weight-file", folder.sparse_weights(run)]
        command_for = partial(self.decoder.command, switches)
        command = command_for(os.path.basename(folder.raw_list(run)), self.corpus.input_for_decoder(folder))
        shards = self.settings.jobs or self.cluster.size()
        self.say(f"({run}) {shown(command)}" + (f"  # in {counted(shards, 'shard')}" if self.is_sharded else ""))
        self._forget(run)
        for stale in (folder.raw_list(run), folder.packed_list(run)):
            Path(stale).unlink(missing_ok=True)
        if self.is_sharded:
            decode_in_shards(run, command_for, self.corpus.lines, shards, folder, self.cluster)
        else:
            self.decoder.decode(run, command)
        self.state.decoded = run
        self.state.save(folder)
        remove_shards(folder, run)

    def _forget(self, run: int) -> None:
        """From here on, the run's list counts as not decoded."""
        self.state.decoded = run - 1
        del self.state.decoder_totals[run - 1 :]
        self.state.save(self.folder)

    def _extract(self, run: int) -> None:
        state, folder = self.state, self.folder
        if len(state.decoder_totals) >= run and self.extraction.is_done(run, folder):
            return
        self.decoder.pack_list(run)
        try:
            totals = self.extraction.extract(run, folder, self.features.names)
        except InputError as error:
            if error.path == folder.packed_list(run) and run > state.finished:
                self._forget(run)  # so that --continue decodes again, once the decoder is mended
            raise
        state.decoder_totals[run - 1 : run] = [totals.tolist()]
        state.save(folder)
        self.say(
            f"({run}) Decoder: {describe_scores(self.settings.extraction.objective, self.extraction.metric, totals)}"
        )

    def _optimise(self, run: int) -> None:
        state, folder = self.state, self.folder
        weights, score = Optimisation(
            self.settings,
            self.features,
            folder,
            run,
            state.seed + 1000 * run,
            lambda run: state.weights(run, folder),
            self.say,
        ).optimise()
        starts = (state.weights(run, folder), self._decoding_weights(run))
        state.converged = min(map(weights.largest_change, starts)) < MIN_CHANGE
        state.set_weights(run + 1, weights, folder)
        state.tuned_scores.append(score)
        state.save(folder)
        self._write_progress()
        self.say(f"({run}) BEST at {run}: {format_weights(weights.dense)}=> {format_score(score)}")

    def _write_progress(self) -> None:
        metric, state = self.extraction.metric, self.state
        rows = [["run", *value_labels(self.settings.extraction.objective, metric), "objective", "tuned"]]
        for run, (totals, tuned) in enumerate(zip(np.array(state.decoder_totals), state.tuned_scores, strict=False), 1):
            scores = map(format_score, [*metric.member_scores(totals), metric.score(totals)])
            rows.append([str(run), *scores, "" if tuned is None else format_score(tuned)])
        self.folder.write("".join("\t".join(row) + "\n" for row in rows), "progress.tsv")
        self.folder.write(f"{state.finished}\n", FINISHED_STEP)
        self.folder.write(format_weights(np.array(state.dense_weights[-1])) + "\n", "weights.txt")

    def _finish(self) -> LoopResult:
        metric, objective = self.extraction.metric, self.settings.extraction.objective
        totals = np.array(self.state.decoder_totals)
        run, note = self.state.finished + 1, f"{objective}, after run {self.state.finished}"
        if self.settings.return_best:
            run = 1 + int(np.argmax([metric.score(row) for row in totals]))
            note = f"the weights of run {run}, which decoded to {describe_scores(objective, metric, totals[run - 1])}"
        self._write_progress()
        self.folder.write(self._config(self.ini, run, note), FINAL_CONFIG)
        self.say(f"Wrote {self.folder / FINAL_CONFIG}: {note}")
        return LoopResult(self.folder / FINAL_CONFIG, self.features.names, self._decoding_weights(run), totals.tolist())

"""What mert-moses.multi.pl does: it sets up or resumes a work folder, and runs the loop there on a decoder program."""

import os
import shlex
from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path

from extractor.errors import InputError
from extractor.io.inputs import digest_of
from extractor.io.log import SILENT, Log
from extractor.moses.provenance import Provenance
from extractor.objective.registry import SHIPPED_MODELS
from extractor.parallel.clusters import open_cluster
from extractor.parallel.threads import Workers
from extractor.pool import Pool
from extractor.scoring import Scorer
from mert.loop.features import FeatureList
from mert.loop.history import MOSES_SCHEDULE, History
from mert.loop.loop import Loop, LoopResult, empty_translations
from mert.loop.optimisation import optimise
from mert.loop.stopping import has_converged
from mert.moses.ini import MosesIni
from mert.moses.weight_files import format_weights
from mert.seeds import seed_from_clock
from mert.weights import Weights
from mert.work_folder.adoption import adopt, is_adoptable
from mert.work_folder.configs import ConfigWriter, Origin, named_files, start_weights
from mert.work_folder.corpus import Corpus, digest
from mert.work_folder.decoder import FolderDecoder
from mert.work_folder.decoder_program import DecoderProgram
from mert.work_folder.files import FINAL_CONFIG, FINISHED_STEP, STATE, WorkFolder
from mert.work_folder.history import FolderHistory
from mert.work_folder.settings import LoopSettings

METRIC_FILES = "the metrics' files"


def run_loop(settings: LoopSettings, log: Log = SILENT) -> LoopResult:
    """Tunes, or goes on tuning. Whatever can be checked is checked before the first decoding."""
    with Workers(settings.threads) as workers, open_cluster(settings.jobs or 1, settings.scheduler, log) as cluster:
        setup = _Setup(settings, workers, log)
        folder = setup.folder
        history = setup.history
        with folder.locked():
            features = setup.prepare()
            log.say(f"Tuning {history.objective} in {folder.path} with the seed {history.seed}")
            log.say(f"The references are {', '.join(settings.references)}")
            sparse_names = history.weights[0].sparse
            configs = ConfigWriter(setup.program.switches, features, sparse_names, folder, setup.corpus.path)
            decoder = FolderDecoder(setup.program, features, configs, setup.corpus, setup.scorer, history, cluster)
            sentences = setup.corpus.sentence_count
            loop = Loop(decoder, history.objective, setup.scorer, sentences, settings.plan, history, log)
            try:
                result = loop.run()
            except InputError as error:
                if error.path == folder.packed_list(history.finished + 1):
                    decoder.forget(history.finished + 1)  # so that --continue decodes again, once the decoder is mended
                raise
            history.write_progress()
            if history.schedule != MOSES_SCHEDULE:
                folder.write(format_weights(result.weights.dense) + "\n", "weights.txt")
            configs.write(setup.ini, result.weights, Origin(result.note, result.run, result.score), FINAL_CONFIG)
            if switches := configs.left_out():
                log.say(f"No moses.ini can hold {switches}, so give the decoder that on its command line")
            if history.ending:
                log.say(f"To go on anyway, add --continue --minimum-iterations {history.finished + 1} or more")
            log.say(f"Wrote {folder / FINAL_CONFIG}: {result.note}")
            return result


class _Setup:
    """Checks the inputs, and settles the history. An earlier run is moved aside as late as possible."""

    def __init__(self, settings: LoopSettings, workers: Workers, log: Log) -> None:
        labels = settings.objective.labels
        if len(set(labels)) < len(labels):
            raise InputError(f"members of {','.join(labels)} would share files; name them, as in BLEU@first")
        self.settings = settings
        self.log = log
        self.filters = bool(settings.decoder.filter_command)
        self.folder = WorkFolder(os.path.abspath(settings.folder), settings.decoder.nbest)
        self.ini = MosesIni.read(settings.decoder.config)
        self.ini.weights()  # or a fault in them would show only when the result is written
        self.program = DecoderProgram(settings.decoder, self.folder)
        self.corpus = Corpus.read(settings)
        seed = seed_from_clock() if settings.seed is None else settings.seed
        self.history = FolderHistory(
            seed, folder=self.folder, objective=settings.objective, settings=settings, workers=workers, log=log
        )

    def prepare(self) -> FeatureList:
        """Starts, resumes or adopts a run in the locked folder, and returns the decoder's features."""
        settings = self.settings
        folder = self.folder
        history = self.history
        resumes = settings.resume and not folder.is_being_cleared()
        is_stored = resumes and os.path.exists(folder / STATE)
        adopts = resumes and not is_stored and is_adoptable(folder)
        if is_stored:
            history.load()
        self._settle_objective()
        self.program.check_transform()

        if not self.filters:
            answer, features, start = self._inspect()
        if not (is_stored or adopts):
            self._start_afresh()
        if self.filters:
            self._filter_model(trusts_folder=adopts)
            answer, features, start = self._inspect()

        if history.decoded and list(features.names) != history.feature_names:
            now = " ".join(features.names)
            before = " ".join(history.feature_names)
            raise InputError(f"cannot continue with the features {now}, as this run had {before}", folder.path)
        history.feature_names = list(features.names)
        if adopts:
            self.log.say("Taking over from Moses' script: its lists will be extracted again")
            adopt(history, features.names)
        elif is_stored:
            self._roll_back_if_asked()
        if settings.schedule not in (None, history.schedule):
            history.schedule = str(settings.schedule)
            history.ending = ""
        if not history.decoded or not history.weights:
            history.weights = [start]
        history.save_sparse_weights()
        if settings.skip_decoder and not has_converged(settings.plan, history):
            self._check_list_exists(history.finished + 1)
            history.decoded = history.finished + 1
        folder.write(answer, "features.list")
        history.save()
        return features

    def _roll_back_if_asked(self) -> None:
        step = self.folder.finished_step()
        if step is not None and step < self.history.finished:
            self.log.say(f"Going back to the end of run {step}, as {FINISHED_STEP} says")
            self.history.roll_back(step)

    def _settle_objective(self) -> None:
        settings = self.settings
        history = self.history
        decoder = self.settings.decoder
        objective = settings.objective.with_former_defaults_of(history.objective)
        metric = objective.metric()
        references = self.corpus.references
        if any(field.is_file for field in metric.fields()):
            raise InputError("no file can hold scores for lists that are yet to be decoded; use field:NAME")
        programs = [decoder.program, decoder.transform, *decoder.filter_command[:1], decoder.filter_input or ""]
        inputs = [decoder.config, decoder.input, *programs, *named_files(self.ini, self.folder), *settings.references]
        self.folder.check_holds_none_of([*filter(os.path.isfile, inputs), *metric.files()], self.filters)
        setup = {
            METRIC_FILES: ",".join(digest_of(path)[:12] for path in metric.files()),
            "the encoding": settings.reading.encoding,
            **self.corpus.setup(),
            "--nbest": str(decoder.nbest),
            "--transform-decoded-file": decoder.transform,
        }
        if history.decoded:
            self._accept_newer_models(metric.files(), setup[METRIC_FILES])
            history.check_setup(objective, setup)
        self.scorer = Scorer(metric, references, history.workers, settings.reading.encoding)
        history.objective = objective
        history.setup = setup
        history.provenance = [Provenance.of(member, references) for member in objective.members]

    def _accept_newer_models(self, paths: Sequence[str], digests: str) -> None:
        """Has the stored lists scored again if a release has changed a model that we ship, and nothing else."""
        stored_digests = self.history.setup.get(METRIC_FILES, "")
        pairs = zip_longest(paths, digests.split(","), stored_digests.split(","), fillvalue="")
        changed = [path for path, digest, stored_digest in pairs if digest != stored_digest]
        if changed and all(os.path.dirname(path) == SHIPPED_MODELS for path in changed):
            self.log.say("This release has a newer model for the metric, so the lists will be scored again")
            self.history.setup[METRIC_FILES] = digests
            self.history.decoder_totals.clear()

    def _inspect(self) -> tuple[str, FeatureList, Weights]:
        """Asks the decoder for its features, and tries the metric and the search on one empty hypothesis a sentence."""
        answer = self.program.show_weights()
        objective = self.history.objective
        features = FeatureList.parse(answer.splitlines())
        start = start_weights(self.ini, features, self.folder)
        trial = History(seed=0, weights=[start])
        batch = empty_translations(range(self.corpus.sentence_count), features.names, objective)
        pool = Pool.gather(self.scorer.rows_of([batch]))
        optimise(pool, range(1, 2), [1], self.settings.plan, features, objective, trial)
        return answer, features, start

    def _start_afresh(self) -> None:
        if self.settings.resume:
            self.log.say(f"There is no run to continue in {self.folder.path}, so a new one starts")
        if self.settings.skip_decoder:
            self._check_list_exists(1)
        keep = (self.folder.raw_list(1), self.folder.packed_list(1)) if self.settings.skip_decoder else ()
        if aside := self.folder.set_aside(self.filters, keep):
            self.log.say(f"Moved the earlier run to {aside}")
        self.history.save()

    def _filter_model(self, trusts_folder: bool) -> None:
        decoder = self.settings.decoder
        sources = Path(decoder.config).read_bytes() + Path(decoder.filter_input or decoder.input).read_bytes()
        made_from = digest(sources + os.fsencode(shlex.join(decoder.filter_command)))
        is_up_to_date = trusts_folder or self.history.filtered_from == made_from
        if not (is_up_to_date and os.path.exists(self.program.config)):
            self.log.say("Filtering the model for the input")
            self._note_filtered("", trusts_folder)
            self.program.filter_model()
        self._note_filtered(made_from, trusts_folder)

    def _note_filtered(self, made_from: str, is_being_adopted: bool) -> None:
        self.history.filtered_from = made_from
        if not is_being_adopted:  # a state without Moses' runs would hide them from the next --continue
            self.history.save()

    def _check_list_exists(self, run: int) -> None:
        if not self.folder.has_list(run):
            raise InputError("--skip-decoder needs this list", self.folder.packed_list(run))

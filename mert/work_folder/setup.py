"""Checks a loop's inputs, and starts, resumes or adopts its work folder."""

import os
import shlex
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path

from extractor.errors import InputError
from extractor.io.inputs import digest_of
from extractor.io.log import Log
from extractor.moses.provenance import Provenance
from extractor.objective.registry import SHIPPED_MODELS
from extractor.parallel.threads import Workers
from extractor.pool import Pool
from extractor.scoring import Scorer
from mert.graphs.reading import GraphLayout
from mert.loop.features import FeatureList
from mert.loop.graph_schedule import NoGraphError
from mert.loop.history import CAREFUL_SCHEDULE, GRAPH_SCHEDULE, History
from mert.loop.lists import empty_translations
from mert.loop.optimisation import optimise
from mert.loop.plan import Plan
from mert.loop.stopping import has_converged
from mert.moses.ini import MosesIni
from mert.moses.lexical_model import LABEL, lexical_model_of, without_lexical_model
from mert.seeds import seed_from_clock
from mert.weights import Weights
from mert.work_folder.adoption import adopt, is_adoptable
from mert.work_folder.configs import check_format, check_lexical_model_fits, named_files, start_weights
from mert.work_folder.corpus import Corpus, digest
from mert.work_folder.decoder_program import DecoderProgram, ShownWeights
from mert.work_folder.files import BASE_CONFIG, FILTERED, FINAL_CONFIG, FINISHED_STEP, STATE, WorkFolder
from mert.work_folder.filtering import filter_command, filter_model
from mert.work_folder.graph_support import graph_layout
from mert.work_folder.history import FolderHistory
from mert.work_folder.settings import LoopSettings
from mert.work_folder.state import State

METRIC_FILES = "the metrics' files"


class Setup:
    """Checks the inputs, and settles the history. An earlier run is moved aside as late as possible."""

    def __init__(self, settings: LoopSettings, workers: Workers, log: Log) -> None:
        labels = settings.objective.labels
        if len(set(labels)) < len(labels):
            raise InputError(f"members of {','.join(labels)} would share files; name them, as in BLEU@first")
        self.settings = settings
        self.log = log
        self.filters = bool(filter_command(settings.decoder))
        self.folder = WorkFolder(os.path.abspath(settings.folder), settings.decoder.nbest)
        self.ini = MosesIni.read(settings.decoder.config)
        check_format(self.ini)
        self.program = DecoderProgram(settings.decoder, self.folder)
        self.corpus = Corpus.read(settings)
        self.graph_layout: GraphLayout | None = None
        self._given_config = settings.decoder.config
        seed = seed_from_clock() if settings.seed is None else settings.seed
        self.history = FolderHistory(
            seed, folder=self.folder, objective=settings.objective, settings=settings, workers=workers, log=log
        )

    def prepare(self) -> FeatureList:
        """Starts, resumes or adopts a run in the locked folder, and returns the decoder's features."""
        self._leave_out_lexical_model()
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
            shown, features, start = self._inspect()
        if not (is_stored or adopts):
            self._start_afresh()
        if self.filters:
            self._filter_model(trusts_folder=adopts)
            shown, features, start = self._inspect()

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
        self._settle_schedule(features, shown.messages)
        if not history.decoded or not history.weights:
            history.weights = [start]
            history.keeps_scale = features.has_fixed_part or settings.decoder.is_mbr_decoding()
        features = self._as_begun(features)
        history.save_sparse_weights()
        if settings.skip_decoder and not has_converged(settings.plan, history):
            self._check_list_exists(history.finished + 1)
            history.decoded = history.finished + 1
        folder.write(shown.answer, "features.list")
        history.save()
        return features

    def _leave_out_lexical_model(self) -> None:
        """Starts from CONFIG without an earlier loop's word values, which on their own set would get a high weight."""
        model_path = lexical_model_of(self.ini)
        if model_path is None:
            return
        self.log.say(f"The values of CONFIG's {LABEL} may have seen these references, so they will be learned anew")
        self.ini = without_lexical_model(self.ini, self.folder / model_path)
        self.folder.write(self.ini.replacing({}), BASE_CONFIG)
        self.program.config = self.folder / BASE_CONFIG
        decoder = replace(self.settings.decoder, config=self.program.config)
        self.settings = replace(self.settings, decoder=decoder, lexical=True)

    def plan_for(self, features: FeatureList) -> Plan:
        plan = replace(self.settings.plan, must_have_a_choice=True)
        return plan.tuning_only(features.names) if features.has_fixed_part else plan

    def _settle_schedule(self, features: FeatureList, messages: str) -> None:
        """Takes the user's schedule, or else the folder's, or else the graph schedule where that can run."""
        history = self.history
        asked = self.settings.schedule or history.asked_schedule or GRAPH_SCHEDULE
        goes_on_as_before = history.decoded and asked == history.asked_schedule
        schedule = history.schedule if goes_on_as_before else asked
        history.asked_schedule = asked
        if schedule == GRAPH_SCHEDULE:
            try:
                if self.settings.skip_decoder:
                    raise NoGraphError("--skip-decoder gives it one")
                self.graph_layout = graph_layout(self.settings, self.program.config, features, messages, self.folder)
                self.log.say("The loop iterates on search graphs, since the decoder is phrase-based Moses")
            except NoGraphError as reason:
                self.log.say(f"The loop iterates on n-best lists, since {reason}")
                schedule = CAREFUL_SCHEDULE
        else:
            self.log.say(f"The loop iterates on n-best lists, since its schedule is {schedule}")
        if schedule != history.schedule:
            history.schedule = schedule
            history.ending = ""

    def _as_begun(self, features: FeatureList) -> FeatureList:
        """Returns the features with a fixed part only if the folder's lists and weights have one."""
        had_fixed_part = len(self.history.weights[0].dense) > len(features.names)
        if features.has_fixed_part and not had_fixed_part:
            cause = "This loop began without regard to the untuneable features, so its run 1 may not be CONFIG"
            self.log.say(f"{cause}. To tune beside them, start again without --continue")
        return replace(features, has_fixed_part=had_fixed_part)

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
        inputs = [decoder.input, *programs, *named_files(self.ini, self.folder), *settings.references, *metric.files()]
        if self.folder.entry_of(self._given_config) != FINAL_CONFIG:  # which is copied before the result replaces it
            inputs.append(self._given_config)
        self.folder.check_holds_none_of(filter(os.path.isfile, inputs))
        self._entries_in_use = set(map(self.folder.entry_of, [*map(os.path.abspath, inputs), *decoder.named_paths()]))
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

    def _inspect(self) -> tuple[ShownWeights, FeatureList, Weights]:
        """Asks the decoder for its features, and tries the metric and the search on one empty hypothesis a sentence."""
        shown = self.program.show_weights(self.program.config)
        objective = self.history.objective
        features = FeatureList.parse(shown.answer.splitlines())
        if not features.start.any():
            raise InputError("the start weights are all zero, so they prefer no hypothesis; set some in [weight]")
        features = replace(features, has_fixed_part=features.competes_with_fixed_weights(self.ini.weights()))
        if self.settings.lexical:
            check_lexical_model_fits(self.settings.decoder, features, self.folder)
        start = start_weights(self.ini, features, self.folder)
        trial = History(seed=0, weights=[start])
        batch = empty_translations(range(self.corpus.sentence_count), features.columns, objective.metric())
        pool = Pool.gather(self.scorer.rows_of([batch]))
        optimise(pool, range(1, 2), [start], self.plan_for(features), features, objective, trial)
        return shown, features, start

    def _start_afresh(self) -> None:
        if self.settings.resume:
            self.log.say(f"There is no run to continue in {self.folder.path}, so a new one starts")
        if self.settings.skip_decoder:
            self._check_list_exists(1)
        inputs = [self._given_config]
        if self.settings.skip_decoder:
            inputs += [self.folder.raw_list(1), self.folder.packed_list(1)]
        earlier = State(0, folder=self.folder, objective=self.history.objective)
        with suppress(InputError, OSError):  # without a state that names it, a filtered model may be the user's
            earlier.load()
        subfolders = {earlier.filtered_in} - self._entries_in_use
        if aside := self.folder.set_aside(subfolders, list(map(self.folder.entry_of, inputs))):
            self.log.say(f"What this loop would replace is kept in {aside}")
        self.history.asked_schedule = self.settings.schedule or GRAPH_SCHEDULE
        self.history.save()

    def _filter_model(self, trusts_folder: bool) -> None:
        """Filters the model, unless that is done. A subfolder that the user made, or that CONFIG needs, stays."""
        decoder = self.settings.decoder
        history = self.history
        sources = Path(decoder.config).read_bytes() + Path(decoder.filter_input or decoder.input).read_bytes()
        made_from = digest(sources + os.fsencode(shlex.join(filter_command(decoder))))
        if trusts_folder:
            history.filtered_in = FILTERED
            history.filtered_from = made_from
        config = os.path.join(self.folder / history.filtered_in, FINAL_CONFIG)
        if history.filtered_from != made_from or not os.path.exists(config):
            self.log.say("Filtering the model for the input")
            if history.filtered_in in os.listdir(self.folder.path) and history.filtered_in not in self._entries_in_use:
                shutil.rmtree(self.folder / history.filtered_in, ignore_errors=True)
            history.filtered_in = self.folder.free_name_for_filtered()
            self._note_filtered("", trusts_folder)
            config = filter_model(decoder, self.folder, history.filtered_in)
        self.program.config = config
        self._note_filtered(made_from, trusts_folder)

    def _note_filtered(self, made_from: str, is_being_adopted: bool) -> None:
        self.history.filtered_from = made_from
        if not is_being_adopted:  # a state without Moses' runs would hide them from the next --continue
            self.history.save()

    def _check_list_exists(self, run: int) -> None:
        if not self.folder.has_list(run):
            raise InputError("--skip-decoder needs this list", self.folder.packed_list(run))

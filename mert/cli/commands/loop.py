"""`mert-moses.multi.pl`, after that script has parsed the command line into words of `option=value`."""

from __future__ import annotations

import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field

from extractor.errors import InputError
from extractor.io.values import parse_integer, parse_number
from extractor.moses.loading import objective_named
from extractor.native.workers import default_threads
from extractor.objective.resolve import Config
from mert.cli.commands import extractor, kbmira, mert, pro
from mert.cli.options import Option, parse_arguments, split_options
from mert.cli.report import log
from mert.loop.corpus import find_references
from mert.loop.loop import run_loop
from mert.loop.programs import executable
from mert.loop.settings import (
    MERT,
    MIRA,
    PRO,
    PRO_THEN_MERT,
    DecoderSettings,
    ExtractionSettings,
    LoopSettings,
    OptimiserSettings,
)
from mert.optimize.registry import STEADY, mert_flags, restarts_of

METHODS = {"pairwise-ranked": PRO, "pro-starting-point": PRO_THEN_MERT, "batch-mira": MIRA}
COMMANDS = {
    MERT: {"extractor", "mert"},
    PRO: {"extractor", "pro"},
    MIRA: {"extractor", "kbmira"},
    PRO_THEN_MERT: {"extractor", "pro", "mert"},
}
# Each option that holds arguments for a command, and that command's options.
PASSED_ON = {
    "extractorargs": ("extractor", extractor.OPTIONS),
    "mertargs": ("mert", (*mert.OPTIONS, Option("b", "binary", "", "Moses' script drops this here"))),
    "mertmertargs": ("mert", mert.OPTIONS),
    "proargs": ("pro", pro.OPTIONS),
    "batch-mira-args": ("kbmira", kbmira.OPTIONS),
}
SET_BY_THE_LOOP = {
    *("reference", "nbest", "ffile", "scfile", "prev-ffile", "prev-scfile", "ifile", "pdim", "sparse-weights"),
    *("dense-init", "sparse-init", "output-file", "weights-file", "help"),
}


def main(words: Sequence[str]) -> None:
    try:
        given = Given(words)
        settings = _settings(given)
        if given.get("mertdir"):
            log("--mertdir is not used: multimert's own tools always run")
        for command in sorted(settings.optimiser.arguments.keys() - COMMANDS[settings.optimiser.method]):
            if any(given.words(name) for name in PASSED_ON if PASSED_ON[name][0] == command):
                log(f"This run has no {command}, so of its arguments only --sctype and --scconfig count")
        run_loop(settings, lambda message: print(message, flush=True))
    except BaseException:
        log("ERROR: the tuning did not finish")  # the word by which Moses' experiment manager knows
        raise


class Given:
    """The options that the user gave. A switch has the value 1, or 0 after `--no-`."""

    def __init__(self, words: Sequence[str]) -> None:
        self._pairs = [word.partition("=")[::2] for word in words]

    def all(self, name: str) -> list[str]:
        return [value for key, value in self._pairs if key == name]

    def get(self, name: str, default: str = "") -> str:
        return [default, *self.all(name)][-1]

    def is_on(self, name: str, default: str = "0") -> bool:
        return self.get(name, default) == "1"

    def integer(self, name: str, default: int, least: int = 0) -> int:
        try:
            return parse_integer(self.get(name, str(default)), least)
        except InputError as error:
            raise InputError(f"--{name}: {error.cause}") from None

    def words(self, name: str) -> list[str]:
        try:
            return shlex.split(self.get(name))
        except ValueError as error:
            raise InputError(f"--{name}: {str(error).lower()}") from None

    def one_of(self, *switches: str) -> str | None:
        chosen = [name for name in switches if self.is_on(name)]
        if len(chosen) > 1:
            raise InputError(f"--{chosen[0]} and --{chosen[1]} exclude each other")
        return chosen[0] if chosen else None


@dataclass
class PassedOn:
    """The arguments in options such as --mertargs. Metrics and their settings apply to every command."""

    sctypes: list[str]
    scconfigs: list[str]
    arguments: dict[str, list[str]] = field(default_factory=dict)

    @classmethod
    def of(cls, given: Given) -> PassedOn:
        passed = cls(given.all("sctype")[-1:], given.all("scconfig")[-1:])
        for name, (command, options) in PASSED_ON.items():
            try:
                for option, text in split_options(command, options, given.words(name)):
                    passed._add(command, option, text)
            except InputError as error:
                raise InputError(f"--{name}: {error.cause}") from None
        return passed

    def _add(self, command: str, option: Option, text: str) -> None:
        if option.name in SET_BY_THE_LOOP:
            raise InputError(f"--{option.name} is set by the loop")
        if option.name in ("sctype", "scconfig"):
            (self.sctypes if option.name == "sctype" else self.scconfigs).append(text)
        else:
            words = [f"--{option.name}", text] if option.value else [f"--{option.name}"]
            self.arguments.setdefault("extractor" if option.name == "binary" else command, []).extend(words)


def _settings(given: Given) -> LoopSettings:
    passed = PassedOn.of(given)
    return LoopSettings(
        folder=given.get("working-dir", "mert-work"),
        decoder=_decoder_settings(given),
        extraction=_extraction_settings(given, passed),
        optimiser=_optimiser_settings(given, passed),
        seed=0 if given.is_on("predictable-seeds") else None,
        max_runs=given.integer("maximum-iterations", 25) or None,
        resume=given.is_on("continue"),
        skip_decoder=given.is_on("skip-decoder"),
        config_weights_first=given.is_on("use-config-weights-for-first-run"),
        return_best=given.is_on("return-best-dev"),
        threads=given.integer("threads", 0) or default_threads(),
        jobs=max(given.integer("jobs", 0, least=-1), 0) or None,
        scheduler=given.get("scheduler") or None,
    )


def _decoder_settings(given: Given) -> DecoderSettings:
    program = executable(given.get("decoder"), "the decoder")
    transform = given.get("transform-decoded-file")
    return DecoderSettings(
        program=program,
        config=os.path.abspath(given.get("config")),
        input=os.path.abspath(given.get("input")),
        flags=given.words("decoder-flags"),
        input_type=given.integer("inputtype", 0) if given.get("inputtype") else None,
        nbest=given.integer("nbest", 100, least=1),
        filter_command=_filter_command(given, program),
        filter_input=os.path.abspath(given.get("filterfile")) if given.get("filterfile") else None,
        transform=os.path.abspath(transform) if transform != "bpe" and os.path.isfile(transform) else transform,
    )


def _filter_command(given: Given, decoder: str) -> list[str]:
    has_model = os.path.basename(decoder) != "multimert-decode"
    if not given.is_on("filter-phrase-table", default="1" if has_model else "0"):
        return []
    if words := given.words("filtercmd"):
        return [executable(words[0], "the filter command"), *words[1:]]
    # Moses' script knows its own folder; ours looks beside the folder of Moses' programs.
    root = given.get("rootdir", os.environ.get("SCRIPTS_ROOTDIR", ""))
    beside = [os.path.join(folder, "..", "scripts") for folder in (os.path.dirname(decoder), *given.all("mertdir"))]
    for scripts in [root] if root else beside:
        if os.path.exists(script := os.path.join(scripts, "training", "filter-model-given-input.pl")):
            return [executable(script, "the filter command")]
    raise InputError(
        f"found no training/filter-model-given-input.pl in {root or 'Moses scripts'}; "
        "pass --rootdir, --filtercmd or --no-filter-phrase-table"
    )


def _extraction_settings(given: Given, passed: PassedOn) -> ExtractionSettings:
    reflen = given.one_of("shortest", "average", "closest")
    from_switches = [f"reflen:{reflen}"] * bool(reflen) + ["case:false"] * given.is_on("nocase")
    config = Config(",".join([*passed.scconfigs, *from_switches]))
    objective, *others = (objective_named(sctype, config) for sctype in passed.sctypes or ["BLEU"])
    for other in others:
        if other != objective:
            raise InputError(f"the options name two objectives, {objective} and {other}")
    options = parse_arguments("extractor", "", extractor.OPTIONS, passed.arguments.get("extractor", []))
    assert options
    return ExtractionSettings(
        references=[os.path.abspath(path) for path in find_references(given.get("refs"))],
        objective=objective,
        config=config,
        files_by_member=bool(passed.sctypes),
        factors=options.factors,
        filters=options.filter,
        binary=options.binary,
        keep_duplicates=options.allow_duplicates,
    )


def _optimiser_settings(given: Given, passed: PassedOn) -> OptimiserSettings:
    name = given.one_of(STEADY, *METHODS) or MERT
    search = mert_flags(name, given.integer("random-restarts", restarts_of(name, None)))
    directions = given.integer("number-of-random-directions", 0)
    if given.is_on("random-directions"):
        search, directions = [*search, "--type", "random-direction"], directions or 50
    search += ["--nrandom", str(directions)] if directions else []
    interpolation = parse_number(given.get("historic-interpolation", "0"), "--historic-interpolation")
    if not 0 <= interpolation <= 1:
        raise InputError("--historic-interpolation is a share from 0 to 1")
    earlier_runs = given.integer("prev-aggregate-nbestlist", -1, least=-1)
    return OptimiserSettings(
        method=METHODS.get(name, MERT),
        arguments=passed.arguments | {"mert": [*search, *passed.arguments.get("mert", [])]},
        active_features=given.get("activate-features").replace(",", " ").split(),
        ranges=given.all("range"),
        historic_bests=given.is_on("historic-bests"),
        earlier_runs=None if earlier_runs == -1 else earlier_runs,
        interpolation=interpolation,
    )

"""`mert-moses.multi.pl`, after that script has parsed the command line into words of `option=value`."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from extractor.errors import InputError, located
from extractor.io.values import parse_choice, parse_integer, parse_number, split_words
from extractor.moses.merge_init import parse_sctype
from extractor.objective.resolve import MOSES, resolve_objectives
from extractor.objective.words import Settings
from extractor.parallel.threads import default_threads
from mert.cli.commands import extractor, kbmira, mert, pro
from mert.cli.options import SCCONFIG, CommandLine, Option, split_options, switch
from mert.cli.terminal import LOG, Terminal
from mert.loop.history import SCHEDULES
from mert.loop.plan import Plan
from mert.moses.tuning import Search
from mert.optimize.och import Och
from mert.optimize.steady import Steady
from mert.work_folder.corpus import find_references
from mert.work_folder.filtering import OUR_DECODER, find_moses_filter
from mert.work_folder.launcher import QSUB
from mert.work_folder.programs import executable
from mert.work_folder.run import run_loop
from mert.work_folder.settings import DecoderSettings, LoopSettings

RANDOM_DIRECTIONS = 50  # Moses' default under --random-directions
SEARCHES = {"mert": mert, "pro": pro, "kbmira": kbmira}
METHODS = {
    "steady": ["mert"],
    "validated": ["mert"],
    "pairwise-ranked": ["pro"],
    "pro-starting-point": ["pro", "mert"],
    "batch-mira": ["kbmira"],
    "hg-mira": ["kbmira"],
}
# Each option that holds arguments for a command, and that command's options.
PASSED_ON = {
    "extractorargs": ("extractor", extractor.Arguments.options()),
    "mertargs": ("mert", (*mert.Arguments.options(), switch("b", "binary", "Moses' script drops this here"))),
    "mertmertargs": ("mert", mert.Arguments.options()),
    "proargs": ("pro", pro.Arguments.options()),
    "batch-mira-args": ("kbmira", kbmira.Arguments.options()),
}
SET_BY_THE_LOOP = {
    *("reference", "nbest", "ffile", "scfile", "prev-ffile", "prev-scfile", "ifile", "pdim", "sparse-weights"),
    *("dense-init", "sparse-init", "output-file", "weights-file", "help"),
}


class Arguments(CommandLine):
    """Holds the options that the library's messages may advise. The Perl script parses the command line."""

    scconfig = SCCONFIG


def main(words: Sequence[str]) -> None:
    try:
        run_loop(loop_settings(ScriptOptions(words)), Terminal(on_stdout=True))
    except BaseException:
        LOG.say("ERROR: the tuning did not finish")  # the word by which Moses' experiment manager knows
        raise


class ScriptOptions:
    """Holds the options that the user gave to the Perl script. A switch has the value 1, or 0 after `--no-`."""

    def __init__(self, words: Sequence[str]) -> None:
        self._pairs = [word.partition("=")[::2] for word in words]

    def all(self, name: str) -> list[str]:
        """Returns each value that the option was given."""
        return [value for key, value in self._pairs if key == name]

    def get(self, name: str, default: str = "") -> str:
        """Returns the option's last value, or the default."""
        return [default, *self.all(name)][-1]

    def is_on(self, name: str, default: str = "0") -> bool:
        """Returns whether the switch is on."""
        return self.get(name, default) == "1"

    def integer(self, name: str, default: int, least: int = 0) -> int:
        """Returns the option's value as a whole number."""
        with located(f"--{name}"):
            return parse_integer(self.get(name, str(default)), least)

    def choice(self, name: str, *choices: str) -> str | None:
        """Returns the option's value, which must be one of the choices."""
        with located(f"--{name}"):
            return parse_choice(self.get(name), *choices) if self.all(name) else None

    def words(self, name: str) -> list[str]:
        """Returns the option's value, split as by a shell."""
        with located(f"--{name}"):
            return split_words(self.get(name))

    def one_of(self, *switches: str) -> str | None:
        """Returns which of these switches is on, if any. Several are refused."""
        chosen = [name for name in switches if self.is_on(name)]
        if len(chosen) > 1:
            raise InputError(f"--{chosen[0]} and --{chosen[1]} exclude each other")
        return chosen[0] if chosen else None


class PassedOn:
    """Sorts the arguments in options such as --mertargs by command. Metrics and settings apply to every command."""

    def __init__(self, script: ScriptOptions) -> None:
        self.sctypes = script.all("sctype")[-1:]
        self._scconfigs = script.all("scconfig")[-1:]
        self.arguments: dict[str, list[str]] = {command: [] for command, _ in PASSED_ON.values()}
        for name, (command, options) in PASSED_ON.items():
            with located(f"--{name}"):
                typed, _ = split_options(command, options, script.words(name))
                for option, text in typed:
                    self._add(command, option, text)
        if reflen := script.one_of("shortest", "average", "closest"):
            self._scconfigs.append(f"reflen:{reflen}")
        if script.is_on("nocase"):
            self._scconfigs.append("case:false")
        self.scconfig = ",".join(self._scconfigs)

    def _add(self, command: str, option: Option[Any], text: str) -> None:
        if option.name in SET_BY_THE_LOOP:
            raise InputError(f"--{option.name} is set by the loop")
        if option.name == "sctype":
            self.sctypes.append(text)
        elif option.name == "scconfig":
            self._scconfigs.append(text)
        elif option.name == "binary":
            self.arguments["extractor"].append("--binary")
        elif option.value:
            self.arguments[command] += [f"--{option.name}", text]
        else:
            self.arguments[command].append(f"--{option.name}")


def loop_settings(script: ScriptOptions) -> LoopSettings:
    """Returns the loop's settings, from the options that the Perl script parsed."""
    passed = PassedOn(script)
    threads = 0 if script.get("threads") == "all" else script.integer("threads", 0)
    threads = threads or default_threads()
    if script.get("mertdir"):
        LOG.say("--mertdir is not used: multimert's own tools always run")
    if script.get("cache-model"):
        LOG.say("--cache-model is not used: no model is copied, and each decoder reads it where its moses.ini says")
    jobs = max(script.integer("jobs", 0, least=-1), 0)
    metrics = list(map(parse_sctype, passed.sctypes or ["BLEU"]))
    extraction = extractor.Arguments.parse("extractor", "", passed.arguments["extractor"])
    settings = replace(Settings.parse(passed.scconfig), factors=extraction.factors, filters=extraction.filter)
    objective, *others = dict.fromkeys(resolve_objectives(metrics, settings, MOSES))
    if others:
        raise InputError(f"the options name two objectives, {objective} and {others[0]}")
    return LoopSettings(
        folder=script.get("working-dir", "mert-work"),
        decoder=_decoder_settings(script),
        references=[os.path.abspath(path) for path in find_references(script.get("refs"))],
        objective=objective,
        plan=_plan(script, _searches(script, passed, threads), extraction.allow_duplicates),
        reading=settings.reading(is_moses_command=True),
        files_by_member=bool(passed.sctypes),
        binary=extraction.binary,
        seed=0 if script.is_on("predictable-seeds") else None,
        schedule=script.choice("schedule", *SCHEDULES),
        resume=script.is_on("continue"),
        skip_decoder=script.is_on("skip-decoder"),
        threads=threads,
        jobs=jobs or None,
        scheduler=script.get("scheduler") or None,
        lexical=script.is_on("lexical"),
        launcher=_launcher(script, has_jobs=bool(jobs)),
    )


def _launcher(script: ScriptOptions, has_jobs: bool) -> list[str]:
    """Returns the command that runs each part of the input on a grid. `--queue-flags` is a way to name `qsub`."""
    ways = [name for name in ("launcher", "queue-flags", "scheduler") if script.all(name)]
    if "queue-flags" in ways and not has_jobs:  # Moses' experiment manager passes it to every step
        LOG.say("--queue-flags is not used without --jobs")
        ways.remove("queue-flags")
    if len(ways) > 1:
        raise InputError(f"--{ways[0]} and --{ways[1]} exclude each other")
    words = script.words("launcher")
    if "queue-flags" in ways:
        words = [*QSUB, *script.words("queue-flags")]
    if not words:
        return []
    return [executable(words[0], f"the command for --{ways[0]}"), *words[1:]]


def _decoder_settings(script: ScriptOptions) -> DecoderSettings:
    program = executable(script.get("decoder"), "the decoder")
    transform = script.get("transform-decoded-file")
    if transform != "bpe" and os.path.isfile(transform):
        transform = os.path.abspath(transform)
    filter_input = script.get("filterfile")
    return DecoderSettings(
        program=program,
        config=os.path.abspath(script.get("config")),
        input=os.path.abspath(script.get("input")),
        flags=script.words("decoder-flags"),
        input_type=script.integer("inputtype", 0) if script.get("inputtype") else None,
        nbest=script.integer("nbest", 100, least=1),
        filter_command=_filter_command(script, program),
        filter_input=os.path.abspath(filter_input) if filter_input else None,
        transform=transform,
    )


def _filter_command(script: ScriptOptions, decoder: str) -> list[str]:
    has_model = os.path.basename(decoder) != OUR_DECODER
    if not script.is_on("filter-phrase-table", default="1" if has_model else "0"):
        return []
    if words := script.words("filtercmd"):
        return [executable(words[0], "the filter command"), *words[1:]]
    return [find_moses_filter(script.get("rootdir"), [os.path.dirname(decoder), *script.all("mertdir")])]


def _searches(script: ScriptOptions, passed: PassedOn, threads: int) -> list[Search]:
    """Returns the searches.

    As in Moses, the script's options stand for options of the optimisers' commands, and the user's own follow.
    """
    method = script.one_of(*METHODS) or ""
    commands = METHODS.get(method, ["mert"])
    for name, (command, _) in PASSED_ON.items():
        if command not in ("extractor", *commands) and script.words(name) and passed.arguments[command]:
            LOG.say(f"This run has no {command}, so of --{name} only --sctype and --scconfig count")
    shared = ["--threads", str(threads)]
    if passed.scconfig:
        shared += ["--scconfig", passed.scconfig]
    if active := script.get("activate-features").replace(",", " ").split():
        shared += ["--optimize", ",".join(active)]
    for_mert = _mert_arguments(script, method)
    searches = []
    for command in commands:
        of_script = [*shared, *for_mert] if command == "mert" else shared
        words = [*of_script, *passed.arguments[command]]
        module = SEARCHES[command]
        search = module.search_of(module.Arguments.parse(command, "", words))
        searches.append(replace(search, command=[command, *words]))
    return searches


def _mert_arguments(script: ScriptOptions, method: str) -> list[str]:
    """Returns the arguments of `mert` that the script's own options stand for."""
    restarts = Steady.restarts if method == "steady" else Och.restarts
    words = ["--ntry", str(script.integer("random-restarts", restarts))]
    if method in ("steady", "validated"):
        words.append(f"--{method}")
    directions = script.integer("number-of-random-directions", 0)
    if script.is_on("random-directions"):
        words += ["--type", "random-direction"]
        directions = directions or RANDOM_DIRECTIONS
    if directions:
        words += ["--nrandom", str(directions)]
    return words


def _plan(script: ScriptOptions, searches: Sequence[Search], keep_duplicates: bool) -> Plan:
    interpolation = parse_number(script.get("historic-interpolation", "0"), "--historic-interpolation")
    if not 0 <= interpolation <= 1:
        raise InputError("--historic-interpolation is a share from 0 to 1")
    earlier_runs = script.integer("prev-aggregate-nbestlist", -1, least=-1)
    min_runs = script.integer("minimum-iterations", 0)
    return Plan(
        searches,
        list_size=script.integer("nbest", 100, least=1),
        max_runs=script.integer("maximum-iterations", max(min_runs, 25)) or None,
        min_runs=min_runs,
        ranges=script.all("range"),
        historic_bests=script.is_on("historic-bests"),
        earlier_runs=None if earlier_runs == -1 else earlier_runs,
        interpolation=interpolation,
        config_weights_first=script.is_on("use-config-weights-for-first-run"),
        return_best=script.is_on("return-best-dev"),
        keep_duplicates=keep_duplicates,
    )

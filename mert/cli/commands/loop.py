"""`mert-moses.multi.pl`, after that script has parsed the command line into words of `option=value`."""

import os
from collections.abc import Sequence
from dataclasses import replace

from extractor.errors import InputError, located
from extractor.io.values import parse_choice, parse_integer, parse_number, split_words
from extractor.moses.merge_init import parse_sctype
from extractor.objective.resolve import MOSES, resolve_objectives
from extractor.objective.words import Settings
from extractor.parallel.threads import default_threads
from mert.cli.commands import extractor, kbmira, mert, pro
from mert.cli.options import SCCONFIG, parse_arguments, split_options, switch
from mert.cli.terminal import LOG, Terminal
from mert.loop.history import SCHEDULES
from mert.loop.plan import Plan
from mert.moses.tuning import Search
from mert.optimize.och import Och
from mert.optimize.steady import Steady
from mert.optimize.validated import Validated
from mert.work_folder.corpus import find_references
from mert.work_folder.launcher import QSUB
from mert.work_folder.programs import executable
from mert.work_folder.run import run_loop
from mert.work_folder.settings import DecoderSettings, LoopSettings

OPTIONS = (SCCONFIG,)  # those that the library's messages may advise
SEARCHES = {"mert": mert, "pro": pro, "kbmira": kbmira}
METHODS = {
    "steady": ["mert"],
    "validated": ["mert"],
    "pairwise-ranked": ["pro"],
    "pro-starting-point": ["pro", "mert"],
    "batch-mira": ["kbmira"],
}
# Each option that holds arguments for a command, and that command's options.
PASSED_ON = {
    "extractorargs": ("extractor", extractor.OPTIONS),
    "mertargs": ("mert", (*mert.OPTIONS, switch("b", "binary", "Moses' script drops this here"))),
    "mertmertargs": ("mert", mert.OPTIONS),
    "proargs": ("pro", pro.OPTIONS),
    "batch-mira-args": ("kbmira", kbmira.OPTIONS),
}
SET_BY_THE_LOOP = {
    *("reference", "nbest", "ffile", "scfile", "prev-ffile", "prev-scfile", "ifile", "pdim", "sparse-weights"),
    *("dense-init", "sparse-init", "output-file", "weights-file", "help"),
}


def main(words: Sequence[str]) -> None:
    """Runs the command on these arguments."""
    try:
        run_loop(loop_settings(Given(words)), Terminal(on_stdout=True))
    except BaseException:
        LOG.say("ERROR: the tuning did not finish")  # the word by which Moses' experiment manager knows
        raise


class Given:
    """The options that the user gave. A switch has the value 1, or 0 after `--no-`."""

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
    """The arguments in options such as --mertargs, by command. Metrics and their settings apply to every command."""

    def __init__(self, given: Given) -> None:
        self.sctypes, scconfigs = given.all("sctype")[-1:], given.all("scconfig")[-1:]
        self.arguments: dict[str, list[str]] = {command: [] for command, _ in PASSED_ON.values()}
        for name, (command, options) in PASSED_ON.items():
            with located(f"--{name}"):
                for option, text in split_options(command, options, given.words(name))[0]:
                    if option.name in SET_BY_THE_LOOP:
                        raise InputError(f"--{option.name} is set by the loop")
                    if option.name in ("sctype", "scconfig"):
                        (self.sctypes if option.name == "sctype" else scconfigs).append(text)
                    else:
                        words = [f"--{option.name}", text] if option.value else [f"--{option.name}"]
                        self.arguments["extractor" if option.name == "binary" else command] += words
        if reflen := given.one_of("shortest", "average", "closest"):
            scconfigs.append(f"reflen:{reflen}")
        self.scconfig = ",".join([*scconfigs, "case:false"] if given.is_on("nocase") else scconfigs)


def loop_settings(given: Given) -> LoopSettings:
    """Returns the loop's settings, from the options that the Perl script parsed."""
    passed = PassedOn(given)
    threads = (0 if given.get("threads") == "all" else given.integer("threads", 0)) or default_threads()
    if given.get("mertdir"):
        LOG.say("--mertdir is not used: multimert's own tools always run")
    if given.get("cache-model"):
        LOG.say("--cache-model is not used: no model is copied, and each decoder reads it where its moses.ini says")
    jobs = max(given.integer("jobs", 0, least=-1), 0)
    metrics = list(map(parse_sctype, passed.sctypes or ["BLEU"]))
    extraction = parse_arguments("extractor", "", extractor.OPTIONS, passed.arguments["extractor"])
    settings = replace(Settings.parse(passed.scconfig), factors=extraction.factors, filters=extraction.filter)
    objective, *others = dict.fromkeys(resolve_objectives(metrics, settings, MOSES))
    if others:
        raise InputError(f"the options name two objectives, {objective} and {others[0]}")
    return LoopSettings(
        folder=given.get("working-dir", "mert-work"),
        decoder=_decoder_settings(given),
        references=[os.path.abspath(path) for path in find_references(given.get("refs"))],
        objective=objective,
        plan=_plan(given, _searches(given, passed, threads), extraction.allow_duplicates),
        reading=settings.reading(is_plain=True),
        files_by_member=bool(passed.sctypes),
        binary=extraction.binary,
        seed=0 if given.is_on("predictable-seeds") else None,
        schedule=given.choice("schedule", *SCHEDULES),
        resume=given.is_on("continue"),
        skip_decoder=given.is_on("skip-decoder"),
        threads=threads,
        jobs=jobs or None,
        scheduler=given.get("scheduler") or None,
        launcher=_launcher(given, has_jobs=bool(jobs)),
    )


def _launcher(given: Given, has_jobs: bool) -> list[str]:
    """Returns the command that runs each part of the input on a grid. `--queue-flags` is a way to name `qsub`."""
    ways = [name for name in ("launcher", "queue-flags", "scheduler") if given.all(name)]
    if "queue-flags" in ways and not has_jobs:  # Moses' experiment manager passes it to every step
        LOG.say("--queue-flags is not used without --jobs")
        ways.remove("queue-flags")
    if len(ways) > 1:
        raise InputError(f"--{ways[0]} and --{ways[1]} exclude each other")
    words = [*QSUB, *given.words("queue-flags")] if "queue-flags" in ways else given.words("launcher")
    if not words:
        return []
    return [executable(words[0], f"the command for --{ways[0]}"), *words[1:]]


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
    cause = f"found no training/filter-model-given-input.pl in {root or 'Moses scripts'}"
    raise InputError(f"{cause}; pass --rootdir, --filtercmd or --no-filter-phrase-table")


def _searches(given: Given, passed: PassedOn, threads: int) -> list[Search]:
    """Returns the searches.

    As in Moses, the script's options stand for options of the optimisers' commands, and the user's own follow.
    """
    commands = METHODS.get(method := given.one_of(*METHODS) or "", ["mert"])
    for name, (command, _) in PASSED_ON.items():
        if command not in ("extractor", *commands) and given.words(name) and passed.arguments[command]:
            LOG.say(f"This run has no {command}, so of --{name} only --sctype and --scconfig count")
    shared = ["--threads", str(threads), *(["--scconfig", passed.scconfig] if passed.scconfig else [])]
    if active := given.get("activate-features").replace(",", " ").split():
        shared += ["--optimize", ",".join(active)]
    restarts = {"steady": Steady.restarts, "validated": Validated.restarts}.get(method, Och.restarts)
    for_mert = ["--ntry", str(given.integer("random-restarts", restarts))]
    for_mert += [f"--{method}"] if method in ("steady", "validated") else []
    directions = given.integer("number-of-random-directions", 0)
    if given.is_on("random-directions"):
        for_mert, directions = [*for_mert, "--type", "random-direction"], directions or 50
    for_mert += ["--nrandom", str(directions)] if directions else []
    searches = []
    for command in commands:
        words = [*shared, *(for_mert if command == "mert" else []), *passed.arguments[command]]
        search = SEARCHES[command].search_of(parse_arguments(command, "", SEARCHES[command].OPTIONS, words))
        searches.append(replace(search, command=[command, *words]))
    return searches


def _plan(given: Given, searches: Sequence[Search], keep_duplicates: bool) -> Plan:
    interpolation = parse_number(given.get("historic-interpolation", "0"), "--historic-interpolation")
    if not 0 <= interpolation <= 1:
        raise InputError("--historic-interpolation is a share from 0 to 1")
    earlier_runs = given.integer("prev-aggregate-nbestlist", -1, least=-1)
    min_runs = given.integer("minimum-iterations", 0)
    return Plan(
        searches,
        list_size=given.integer("nbest", 100, least=1),
        max_runs=given.integer("maximum-iterations", max(min_runs, 25)) or None,
        min_runs=min_runs,
        ranges=given.all("range"),
        historic_bests=given.is_on("historic-bests"),
        earlier_runs=None if earlier_runs == -1 else earlier_runs,
        interpolation=interpolation,
        config_weights_first=given.is_on("use-config-weights-for-first-run"),
        return_best=given.is_on("return-best-dev"),
        keep_duplicates=keep_duplicates,
    )

"""STUDY.toml: what a study is to do. All of it is checked before any work."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from extractor.errors import InputError
from extractor.io.values import parse_choice, split_list, split_words
from extractor.objective.objective import Objective
from extractor.objective.registry import parse_label
from extractor.objective.resolve import resolve_objectives
from extractor.objective.words import MetricList, Settings
from extractor.readers.columns import SOURCE, checked_columns
from extractor.readers.joined_lists import ListFiles
from extractor.readers.list_options import ListOptions
from extractor.text.reading import LIST_FORMATS
from mert.loop.history import SCHEDULES
from mert.optimize.base import Optimiser
from mert.optimize.registry import parse_optimiser
from mert.reporting.figures import Figures
from mert.study.toml_table import TomlTable
from mert.tuning.spec import StudyPreset, TuningSpec
from mert.work_folder.programs import executable
from mert.work_folder.settings import DecoderSettings

FORMAT_VERSION = 1
LIST_KEYS = ("format", "columns", "features", "exclude", "keep")
WISH = re.compile(r"(?:the )?(lowest|highest|best) (\S+) that loses (?:no|at most (\d*\.?\d+)) (\S+)", re.IGNORECASE)


@dataclass(frozen=True)
class DataSet:
    """Describes the tuning set or one test set."""

    name: str
    files: ListFiles  # with a decoder, its lists are the candidates of multimert-decode
    input: str | None
    settings: Settings  # the study's, and then the set's own
    objectives: Mapping[str, Objective]  # by the name as typed; the first is the baseline
    figures: Figures  # of every metric that is reported
    spec: TuningSpec  # of its pool, which has the statistics of all those


@dataclass(frozen=True)
class DecoderSpec:
    """Describes the table `[decoder]`."""

    settings: DecoderSettings  # for the tuning set
    max_runs: int
    return_best: bool
    schedule: str


@dataclass(frozen=True)
class Wish:
    """Asks for the best value of one metric that loses at most so much of another."""

    text: str
    goal: int  # these two are columns of the figures
    guard: int
    allowance: float


@dataclass(frozen=True)
class FrontSpec:
    """Describes the table `[front]`."""

    columns: tuple[int, int]
    points: int
    wishes: Sequence[Wish]


@dataclass(frozen=True)
class Study:
    """Describes a STUDY.toml."""

    title: str
    scconfig: str  # the tuning set's, as typed
    optimisers: Sequence[str]
    has_default_optimiser: bool
    seeds: Sequence[int]
    restarts: int | None
    start: str | None
    lexical: bool
    sets: Sequence[DataSet]  # the tuning set, then the test sets
    decoder: DecoderSpec | None
    front: FrontSpec | None

    @property
    def tuning(self) -> DataSet:
        """Returns the tuning set."""
        return self.sets[0]

    def spec(self, objective: str, optimiser: str, seed: int) -> TuningSpec:
        """Returns the specification of one tuning run."""
        return replace(
            self.tuning.spec,
            objective=self.tuning.objectives[objective],
            optimiser=optimiser,
            other_optimisers=self.optimisers,
            seed=seed,
        )

    def optimiser(self, name: str) -> Optimiser:
        """Returns the optimiser of this name, with the study's restarts and smoothing."""
        return replace(self.tuning.spec, optimiser=name, other_optimisers=self.optimisers).make_optimiser()

    def input_files(self) -> list[str]:
        """Returns every file that the study reads."""
        paths = [self.start, self.decoder.settings.config if self.decoder else None]
        for data in self.sets:
            paths += [*data.files.input_files(), data.input, *data.figures.objective.input_files()]
        return list(filter(None, paths))


def read_study(path: str, default_schedule: str, implied: Settings) -> Study:
    """Reads and checks a STUDY.toml. The `implied` settings come from the command line."""
    top = TomlTable.read(path)
    keys = "format_version title objectives optimizers seeds restarts start lexical metrics scconfig"
    top.allow(*keys.split(), "tune", "test", "decoder", "front", *LIST_KEYS)
    if top.get("format_version", FORMAT_VERSION) != FORMAT_VERSION:
        raise top.refusal("format_version", "this version needs a newer multimert")
    with top.reading("scconfig"):
        settings = implied + Settings.parse(top.get("scconfig", ""), top.folder)
    if len(top.tables("tune")) != 1:
        raise top.refusal("tune", "a study needs one [tune] table")
    has_decoder = "decoder" in top.values
    scconfigs = [table.get("scconfig", "") for table in [top, *top.tables("tune")]]
    scconfig = ",".join(scconfigs).strip(",")
    tables = [(table, key) for key in ("tune", "test") for table in top.tables(key)]
    sets = [_data_set(table, key, top, settings) for table, key in tables]
    _check_distinct(top, "test", [file_name(data.name) if has_decoder else data.name for data in sets])
    misplaced = sorted({"start", "front", *LIST_KEYS} & top.values.keys())
    if has_decoder and misplaced:
        raise top.refusal(misplaced[0], "this is for a study of fixed lists, and this one has a [decoder]")
    spec = sets[0].spec
    return Study(
        title=top.get("title", Path(path).stem),
        scconfig=scconfig,
        optimisers=[spec.optimiser, *spec.other_optimisers],
        has_default_optimiser=not top.several("optimizers", str),
        seeds=_seeds(top),
        restarts=spec.restarts,
        start=spec.start,
        lexical=spec.lexical,
        sets=sets,
        decoder=next((_decoder(table, sets[0], default_schedule) for table in top.tables("decoder")), None),
        front=next((_front(table, sets[0].figures) for table in top.tables("front")), None),
    )


def as_key(name: str, value: str) -> str | None:
    """Spells an option as a key of a study's file."""
    if name in ("encoding", "text_format"):
        return f'scconfig = "{name}:{value}"'
    if name == "columns":
        pairs = (pair.split("=") for pair in value.split(","))
        return "columns = {" + ", ".join(f'{role} = "{column}"' for role, column in pairs) + "}"
    if name not in (*LIST_KEYS, "manifest"):
        return None
    if not value:
        return f"`{name}`"
    return f"{name} = {json.dumps(split_list(value) if name in ('features', 'exclude', 'keep') else value)}"


def file_name(name: str) -> str:
    """Returns the name with `_` for each character that does not belong in a file's name."""
    return re.sub(r"[^\w.+@-]", "_", name)


def _check_distinct(table: TomlTable, key: str, items: Sequence[object]) -> None:
    for item in items:
        if items.count(item) > 1:
            raise table.refusal(key, f"{item} occurs twice")


def _seeds(top: TomlTable) -> list[int]:
    if not isinstance(top.values.get("seeds"), list) or not top.values["seeds"]:
        return list(range(1, top.count("seeds", 5, least=1) + 1))
    seeds = top.several("seeds", int)
    _check_distinct(top, "seeds", seeds)
    return seeds


def _data_set(table: TomlTable, default_name: str, top: TomlTable, shared: Settings) -> DataSet:
    has_decoder = "decoder" in top.values
    names = ["".join(name.split()) for name in top.several("objectives", str)]
    if not names:
        raise top.refusal("objectives", 'a study needs some, such as ["BLEU", "BLEU:2,TER:1"]')
    with top.reading("objectives"):
        tuned = list(map(MetricList.parse, names))
    with top.reading("metrics"):
        reported = [MetricList.parse(parse_label(name)) for name in ["BLEU", "TER", *top.several("metrics", str)]]
    list_keys = () if has_decoder else (*LIST_KEYS, "add", "manifest")
    table.allow("name", "references", "lists", "input", "scconfig", *list_keys)
    required = ("references", "input") if has_decoder else ("lists",)
    for key in required:
        if not table.files(key, or_folders=key == "lists"):
            raise table.refusal(key, f"each set of a study {'with' if has_decoder else 'without'} a decoder needs this")
    name = table.get("name", default_name)
    if not re.fullmatch(r"[^\0-\x1f]+", name):
        raise table.refusal("name", "expected one line of text")
    of_scconfig = table if "scconfig" in table.values else top
    with of_scconfig.reading("scconfig"):
        settings = shared + Settings.parse(table.get("scconfig", ""), table.folder)
        files = _list_files(table, top, settings)
        settings = settings.with_given_sources(SOURCE in files.options.columns)
        resolved = resolve_objectives([*reported, *tuned], settings, StudyPreset.rules)
        figures = Figures(member for objective in resolved for member in objective.members)
        figures.objective.input_files()  # names a resource that is lacking
    objectives = resolved[len(reported) :]
    _check_distinct(top, "objectives", objectives)
    spec = _spec(table, top, figures.objective, settings)
    files = replace(files, options=spec.list_options(files.options))
    return DataSet(name, files, table.file("input"), settings, dict(zip(names, objectives, strict=True)), figures, spec)


def _holder(key: str, table: TomlTable, top: TomlTable) -> TomlTable:
    """Returns the table that has a set's value for one of LIST_KEYS, which defaults to the study's."""
    return table if key in table.values else top


def _spec(table: TomlTable, top: TomlTable, objective: Objective, settings: Settings) -> TuningSpec:
    """Returns the specification of a set's pool. It has the study's first optimiser, and the others beside it."""
    features, exclude, keep = (_holder(key, table, top).several(key, str) for key in ("features", "exclude", "keep"))
    names = top.several("optimizers", str)
    with top.reading("optimizers"):
        names = list(map(parse_optimiser, names)) or [StudyPreset.optimiser]
        _check_distinct(top, "optimizers", names)
        return StudyPreset(
            objective,
            settings,
            features=features if "features" in _holder("features", table, top).values else None,
            exclude=exclude,
            keep=keep,
            lexical=top.get("lexical", StudyPreset.lexical),
            start=top.file("start"),
            optimiser=names[0],
            other_optimisers=names[1:],
            restarts=top.count("restarts", 0) if "restarts" in top.values else None,
        )


def _list_files(table: TomlTable, top: TomlTable, settings: Settings) -> ListFiles:
    """Returns a set's files, and how they are written."""
    of_format = _holder("format", table, top)
    with of_format.reading("format"):
        name = of_format.get("format", "") and parse_choice(of_format.get("format", ""), *LIST_FORMATS)
    of_columns = _holder("columns", table, top)
    with of_columns.reading("columns"):
        columns = checked_columns(of_columns.get("columns", dict[str, str]()).items())
    added = replace(table, values=table.get("add", dict[str, str]()))
    paths = {key: str(added.file(key)) for key in added.values}
    options = ListOptions(
        settings.reading()._replace(columns=columns), name, added=paths, manifest=table.file("manifest")
    )
    return ListFiles(table.files("lists", or_folders=True), options, table.files("references"))


def _decoder(table: TomlTable, tuning: DataSet, default_schedule: str) -> DecoderSpec:
    table.allow(
        "program", "config", "flags", "nbest", "filter", "transform", "iterations", "return_best_dev", "schedule"
    )

    def program(key: str, name: str) -> str:
        beside = os.path.join(table.folder, os.path.expanduser(name))
        with table.reading(key):
            return executable(beside if name and os.path.exists(beside) else name, "this")

    def words(key: str) -> list[str]:
        with table.reading(key):
            return split_words(table.get(key, ""))

    config = table.file("config")
    filter_words = words("filter")
    if not config or not tuning.input or not table.get("program", ""):
        raise InputError("[decoder] needs `program` and `config`", table.path, table.first_line)
    settings = DecoderSettings(
        program("program", table.get("program", "")),
        config,
        tuning.input,
        flags=words("flags"),
        nbest=table.count("nbest", 100, least=1),
        filter_command=[program("filter", filter_words[0]), *filter_words[1:]] if filter_words else [],
        transform=table.get("transform", ""),
    )
    with table.reading("schedule"):
        schedule = parse_choice(table.get("schedule", default_schedule), *SCHEDULES)
    return DecoderSpec(settings, table.count("iterations", 25, least=1), table.get("return_best_dev", False), schedule)


def _front(table: TomlTable, figures: Figures) -> FrontSpec:
    table.allow("metrics", "points", "wishes")

    def columns(key: str, names: Sequence[str]) -> tuple[int, int]:
        with table.reading(key):
            labels = list(map(parse_label, names))
        are_two = len(labels) == len(set(labels)) == 2
        if not are_two or not set(labels) <= set(figures.objective.labels):
            raise table.refusal(key, f"expected two of the study's metrics: {figures.objective}")
        first, second = map(figures.objective.labels.index, labels)
        return first, second

    wishes = []
    for text in table.several("wishes", str):
        match = WISH.fullmatch(" ".join(text.split()))
        if not match:
            example = '"the lowest TER that loses no BLEU" or "... at most 0.2 BLEU"'
            raise table.refusal("wishes", f"expected a constraint such as {example}")
        superlative, goal_name, allowance, guard_name = match.groups()
        goal, guard = columns("wishes", [goal_name, guard_name])
        if superlative.lower() == ("highest" if figures.lower_is_better[goal] else "lowest"):
            raise table.refusal("wishes", f"the {superlative} {goal_name} is the worst one; ask for the best")
        wishes.append(Wish(match[0], goal, guard, float(allowance or 0)))
    names = table.several("metrics", str) or ["BLEU", "TER"]
    return FrontSpec(columns("metrics", names), table.count("points", 9, least=2), wishes)

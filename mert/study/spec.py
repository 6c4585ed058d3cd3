"""STUDY.toml: what a study is to do. All of it is checked before any work."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from extractor.errors import InputError
from extractor.objective.objective import Member, Objective
from extractor.objective.resolve import Config
from mert.loop.programs import executable
from mert.loop.settings import DecoderSettings
from mert.optimize.registry import OPTIMISERS
from mert.reporting.figures import Figures
from mert.study.toml_table import TomlTable

FORMAT_VERSION = 1
WISH = re.compile(r"(?:the )?(lowest|highest|best) (\S+) that loses (?:no|at most (\d*\.?\d+)) (\S+)", re.IGNORECASE)


@dataclass(frozen=True)
class DataSet:
    name: str
    references: Sequence[str]
    lists: Sequence[str]
    input: str | None
    config: Config


@dataclass(frozen=True)
class DecoderSpec:
    settings: DecoderSettings  # for the tuning set
    max_runs: int
    return_best: bool


@dataclass(frozen=True)
class Wish:
    text: str
    goal: int  # these two are columns of the figures
    guard: int
    allowance: float


@dataclass(frozen=True)
class FrontSpec:
    columns: tuple[int, int]
    points: int
    wishes: Sequence[Wish]


@dataclass(frozen=True)
class Study:
    title: str
    objectives: Mapping[str, Objective]  # by the name as typed; the first is the baseline
    optimisers: Sequence[str]
    seeds: Sequence[int]
    restarts: int | None
    start: str | None
    members: Sequence[Member]  # of every metric that is reported
    sets: Sequence[DataSet]  # the tuning set, then the test sets
    decoder: DecoderSpec | None
    front: FrontSpec | None

    def figures(self, data: DataSet | None = None) -> Figures:
        return Figures(self.members, (data or self.sets[0]).config)


def read_study(path: str) -> Study:
    top = TomlTable.read(path)
    keys = "format_version title objectives optimizers seeds restarts start metrics scconfig tune test decoder front"
    top.allow(*keys.split())
    if top.get("format_version", FORMAT_VERSION) != FORMAT_VERSION:
        raise top.refusal("format_version", "this version needs a newer multimert")
    with top.reading("scconfig"):
        config = Config(top.get("scconfig", ""))
    objectives = _objectives(top, config)
    with top.reading("metrics"):
        named = [Member.named(name) for name in ["BLEU", "TER", *top.several("metrics", str)]]
    figures = Figures([*named, *(member for objective in objectives.values() for member in objective.members)], config)
    with top.reading("scconfig"):
        config.check_members(figures.objective)

    has_decoder = "decoder" in top.values
    if len(top.tables("tune")) != 1:
        raise top.refusal("tune", "a study needs one [tune] table")
    sets = [
        _data_set(table, key, config, figures.objective, has_decoder)
        for key in ("tune", "test")
        for table in top.tables(key)
    ]
    _check_distinct(top, "test", [data.name for data in sets])
    for key in ("start", "front") if has_decoder else ():
        if key in top.values:
            raise top.refusal(key, "this is for a study of fixed lists, and this one has a [decoder]")
    return Study(
        title=top.get("title", Path(path).stem),
        objectives=objectives,
        optimisers=_optimisers(top),
        seeds=_seeds(top),
        restarts=top.count("restarts", 0) if "restarts" in top.values else None,
        start=top.file("start"),
        members=figures.objective.members,
        sets=sets,
        decoder=next((_decoder(table, sets[0]) for table in top.tables("decoder")), None),
        front=next((_front(table, figures) for table in top.tables("front")), None),
    )


def _check_distinct(table: TomlTable, key: str, items: Sequence[object]) -> None:
    for item in items:
        if items.count(item) > 1:
            raise table.refusal(key, f"{item} occurs twice")


def _objectives(top: TomlTable, config: Config) -> dict[str, Objective]:
    names = ["".join(name.split()) for name in top.several("objectives", str)]
    if not names:
        raise top.refusal("objectives", 'a study needs some, such as ["BLEU", "BLEU:2,TER:1"]')
    with top.reading("objectives"):
        objectives = [config.weighted(Objective.parse(name)) for name in names]
    _check_distinct(top, "objectives", objectives)
    return dict(zip(names, objectives, strict=True))


def _optimisers(top: TomlTable) -> list[str]:
    names = [name.lower() for name in top.several("optimizers", str)] or ["mert"]
    for name in set(names) - set(OPTIMISERS):
        raise top.refusal("optimizers", f"there is no {name!r}; they are {', '.join(OPTIMISERS)}")
    _check_distinct(top, "optimizers", names)
    return names


def _seeds(top: TomlTable) -> list[int]:
    if not isinstance(top.values.get("seeds"), list) or not top.values["seeds"]:
        return list(range(1, top.count("seeds", 5, least=1) + 1))
    _check_distinct(top, "seeds", seeds := top.several("seeds", int))
    return seeds


def _data_set(table: TomlTable, default_name: str, config: Config, reported: Objective, has_decoder: bool) -> DataSet:
    table.allow("name", "references", "lists", "input", "scconfig")
    for key in ("references", "input" if has_decoder else "lists"):
        if not table.files(key):
            raise table.refusal(key, f"each set of a study {'with' if has_decoder else 'without'} a decoder needs this")
    if not re.fullmatch(r"[^\0-\x1f]+", name := table.get("name", default_name)):
        raise table.refusal("name", "expected one line of text")
    with table.reading("scconfig"):
        own_config = Config(f"{config.text},{table.get('scconfig', '')}".strip(","), folder=table.folder)
        own_config.check_members(reported)
    return DataSet(name, table.files("references"), table.files("lists"), table.file("input"), own_config)


def _decoder(table: TomlTable, tuning: DataSet) -> DecoderSpec:
    table.allow("program", "config", "flags", "nbest", "filter", "transform", "iterations", "return_best_dev")

    def program(key: str, name: str) -> str:
        beside = os.path.join(table.folder, os.path.expanduser(name))
        with table.reading(key):
            return executable(beside if name and os.path.exists(beside) else name, "this")

    def words(key: str) -> list[str]:
        try:
            return shlex.split(table.get(key, ""))
        except ValueError as error:
            raise table.refusal(key, str(error).lower()) from None

    config, filter_words = table.file("config"), words("filter")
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
    return DecoderSpec(settings, table.count("iterations", 25, least=1), table.get("return_best_dev", False))


def _front(table: TomlTable, figures: Figures) -> FrontSpec:
    table.allow("metrics", "points", "wishes")

    def columns(key: str, names: Sequence[str]) -> tuple[int, int]:
        with table.reading(key):
            members = [Member.named(name) for name in names]
        if len(set(members)) != 2 or len(members) != 2 or not set(members) <= set(figures.objective.members):
            raise table.refusal(key, f"expected two of the study's metrics: {figures.objective.labels}")
        first, second = map(figures.objective.members.index, members)
        return first, second

    wishes = []
    for text in table.several("wishes", str):
        if not (found := WISH.fullmatch(" ".join(text.split()))):
            raise table.refusal(
                "wishes", 'expected such as "the lowest TER that loses no BLEU" or "... at most 0.2 BLEU"'
            )
        goal, guard = columns("wishes", [found[2], found[4]])
        if found[1].lower() == ("highest" if figures.lower_is_better[goal] else "lowest"):
            raise table.refusal("wishes", f"the {found[1]} {found[2]} is the worst, and a wish is for the best")
        wishes.append(Wish(found[0], goal, guard, float(found[3] or 0)))
    names = table.several("metrics", str) or ["BLEU", "TER"]
    return FrontSpec(columns("metrics", names), table.count("points", 9, least=2), wishes)

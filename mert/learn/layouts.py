"""The two layouts of judged sets: our own folder for each pair of languages, and mt-metrics-eval's for a whole task."""

import math
import os
import re
from collections.abc import Collection, Sequence
from contextlib import closing
from fnmatch import fnmatch
from glob import escape, glob
from typing import NamedTuple

import numpy as np

from extractor.arrays import Doubles, Offsets
from extractor.corpus.join import references_of_tables
from extractor.corpus.table import TEXT_COLUMN, Table
from extractor.errors import InputError, Mention
from extractor.io.log import SILENT, Log
from extractor.objective.words import Settings
from extractor.readers.columns import known_names
from extractor.readers.input_file import InputFile, suffix_of
from extractor.readers.tables import read_table
from extractor.readers.texts import read_references, read_translations, translations_of
from extractor.text.languages import parse_languages
from extractor.text.reading import JSONL, LINES
from extractor.text.segments import Segments
from mert.learn.judged_set import JudgedSet
from mert.learn.people_scores import (
    preferences_of,
    read_one_systems_scores,
    read_scores_by_system,
    read_segment_scores,
)
from mert.learn.rankings import SetIndex, read_five_way, read_pairs, read_system_scores
from mert.learn.shared_tasks import HUMAN_KINDS, HUMAN_SYSTEM, standard_of

SEGMENT_SUFFIX = ".seg.score"


class SetChoices(NamedTuple):
    """Holds what a user may choose about judged sets.

    Attributes:
        languages: The pairs of languages; by default all that a shared task has.
        rankings: WMT's five-way CSV, in the place of a folder's own judgments.
        min_gap: By how many ranks a pair must differ there.
        reference: The name of a shared task's reference; by default its standard one.
        human: The kind of its people's scores, likewise.
        keeps_outliers: Whether the systems count that the task left out.
    """

    languages: Sequence[str] = ()
    rankings: str = ""
    min_gap: int = 1
    reference: str = ""
    human: str = ""
    keeps_outliers: bool = False


STANDARD_CHOICES = SetChoices()


def judged_sets(folders: Sequence[str], settings: Settings, choices: SetChoices, log: Log) -> list[JudgedSet]:
    """Opens each folder. One of mt-metrics-eval's gives a set for each pair of languages."""
    languages = choices.languages
    sets: list[JudgedSet] = []
    for folder in folders:
        if not os.path.isdir(os.path.join(folder, "system-outputs")):
            if len(languages) > 1:
                raise InputError(("has one pair of languages, so give ", Mention("language"), " once"), folder)
            if choices.reference or choices.human or choices.keeps_outliers:
                options = Mention("reference_name"), ", ", Mention("human"), " and ", Mention("keep_outliers")
                raise InputError(("is no folder of mt-metrics-eval's, so ", *options, " do not apply"), folder)
            sets.append(RankedSet(folder, settings, "".join(languages), choices.rankings, choices.min_gap))
        elif choices.rankings or choices.min_gap > 1:
            cause = ("has scores and no ranks, so ", Mention("rankings"), " and ", Mention("gap"), " do not apply")
            raise InputError(cause, folder)
        else:
            names = (os.path.basename(path) for path in _matching(folder, f"human-scores/*{SEGMENT_SUFFIX}"))
            judged = list(dict.fromkeys(name.partition(".")[0] for name in names))
            if not judged or set(languages) - set(judged):
                raise InputError(f"has people's segment scores only for {', '.join(judged) or 'no language'}", folder)
            sets += [SharedTaskSet(folder, pair, settings, choices, log) for pair in languages or judged]
    return sets


def submitted_members(sets: Sequence[JudgedSet], patterns: Sequence[str], log: Log) -> dict[str, str]:
    """Returns the label of each submitted metric whose name fits a pattern, and that every set has in full."""
    names = dict.fromkeys(name for judged in sets for name in judged.submitted_metrics())
    members = {}
    for pattern in patterns:
        fitting = [name for name in names if fnmatch(name.casefold(), pattern.casefold())]
        if not fitting:
            raise InputError(f"no submitted metric is named like {pattern}; there are {', '.join(names) or 'none'}")
        for name in fitting:
            if lacking := [judged.name for judged in sets if not _has_in_full(judged, name)]:
                log.say(f"{name} is left out, as {lacking[0]} lacks some or all of its scores")
            else:
                members[name] = f"EXTERNAL@{name.lower()}"
    return members


def _has_in_full(judged: JudgedSet, name: str) -> bool:
    return name in judged.submitted_metrics() and not np.isnan(judged.submitted_scores(name)).any()


class RankedSet(JudgedSet):
    """Reads a folder with `ref.txt`, `systems/`, and people's rankings or their scores in `human/`."""

    def __init__(
        self, folder: str, settings: Settings, language: str = "", rankings: str = "", min_gap: int = 1
    ) -> None:
        self.name = self._folder = folder
        in_name = re.fullmatch(r"(?:.*[._])?([a-z]{2}-[a-z]{2})", os.path.basename(os.path.abspath(folder)))
        self._language = language or (in_name[1] if in_name else "")
        self.settings = _with_source(_matching(folder, "src.txt"), settings).with_language(self._language)
        self.systems = _visible(os.path.join(folder, "systems"))
        reference_paths = _matching(folder, "ref.txt", "ref[0-9]*.txt") or [os.path.join(folder, "ref.txt")]
        self.references = read_references(reference_paths, self.settings.reading(is_moses_command=True))
        self.inputs = [
            *reference_paths,
            *_matching(folder, "*.tsv", "*.csv", "src.txt", "*/*"),
            *filter(None, [rankings]),
        ]

        index = SetIndex(self.systems, self.references.available)
        if _matching(folder, "human/") and not rankings and min_gap == 1:
            self.segment_scores = self._scores_in("human", may_lack_systems=True)
            self.preferences = _checked(preferences_of(self.segment_scores), os.path.join(folder, "human"))
        else:
            self.preferences = self._ranked(index, rankings, min_gap)
        system_paths = _matching(folder, "human.tsv")
        self.system_scores = read_system_scores(system_paths[0], index) if system_paths else {}

    def output(self, system: str) -> list[Segments]:
        return read_translations(os.path.join(self._folder, "systems", system), self.references, self.settings.encoding)

    def submitted_metrics(self) -> list[str]:
        names = (name for name in _visible(self._folder) if os.path.isdir(os.path.join(self._folder, name)))
        return [name for name in names if name not in ("systems", "human")]

    def submitted_scores(self, name: str) -> Doubles:
        return self._scores_in(name, may_lack_systems=False)

    def _scores_in(self, name: str, may_lack_systems: bool) -> Doubles:
        count = self.references.available
        rows = []
        for system in self.systems:
            path = os.path.join(self._folder, name, system)
            is_lacking = may_lack_systems and not os.path.exists(path)
            rows.append([math.nan] * count if is_lacking else read_one_systems_scores(path, count))
        return np.array(rows)

    def _ranked(self, index: SetIndex, rankings: str, min_gap: int) -> Offsets:
        pairs_path = os.path.join(self._folder, "pairs.tsv")
        tables = []
        if rankings:
            tables = [rankings]
        elif not os.path.exists(pairs_path):
            tables = _matching(self._folder, "*.csv")
        if not tables and min_gap > 1:
            error = InputError("has no ranks, and so no gaps", pairs_path)
            raise error.advising("give WMT's CSV with ", Mention("rankings"))
        if not tables:
            return _checked(np.array(list(read_pairs(pairs_path, index)), np.int64), pairs_path)
        codes = [language.code for language in parse_languages(self._language)] if self._language else []
        languages = (codes[0], codes[1]) if len(codes) == 2 else None
        pairs = [pair for table in tables for pair in read_five_way(table, index, languages, min_gap)]
        within = f" for {'-'.join(languages)}" if languages else ""
        return _checked(np.array(pairs, np.int64), ",".join(tables), within)


class SharedTaskSet(JudgedSet):
    """Reads one pair of languages in a folder of mt-metrics-eval's. Human translations are not ranked."""

    def __init__(
        self, folder: str, pair: str, settings: Settings, choices: SetChoices = STANDARD_CHOICES, log: Log = SILENT
    ) -> None:
        self.name = os.path.join(folder, pair)
        self._folder = folder
        self._pair = pair
        sources = _matching(folder, f"sources/{pair}.txt", f"sources/{pair}.jsonl")
        self.settings = _with_source(sources, settings).with_language(pair)
        standard = standard_of(os.path.basename(os.path.abspath(folder)), pair)

        reference_paths = self._by_name("references", ".txt") | self._by_name("references", ".jsonl")
        reference = self._chosen("reference_name", reference_paths, choices.reference, [standard.reference])
        reading = self.settings.reading(is_moses_command=True)._replace(formats=(LINES, LINES))
        self.references = references_of_tables([self._texts(reference_paths[reference], "target")], reading)
        if sources and suffix_of(sources[0]) == ".jsonl":
            source_texts = self._texts(sources[0], "source").values(TEXT_COLUMN)
            self.references.given_texts = {os.path.join(os.curdir, sources[0]): source_texts}

        human_paths = self._by_name("human-scores", SEGMENT_SUFFIX)
        human = self._chosen("human", human_paths, choices.human, [standard.human, *HUMAN_KINDS])
        human_path = human_paths[human]
        rated = [
            system
            for system, scores in sorted(read_scores_by_system(human_path).items())
            if system not in reference_paths and not HUMAN_SYSTEM.fullmatch(system)
            if not np.isnan(scores).all()
        ]
        outliers = [system for system in rated if system in standard.outliers.split() and not choices.keeps_outliers]
        self.systems = [system for system in rated if system not in outliers]
        without = f", without the outliers {', '.join(outliers)}" if outliers else ""
        log.say(f"Read {self.name} with the reference {reference} and the scores {human}{without}")

        self.segment_scores = read_segment_scores(human_path, self.systems, self.references.available)
        self.preferences = _checked(preferences_of(self.segment_scores) if self.systems else np.empty(0), human_path)
        kinds = ["wmt-z", human] if human == "wmt-raw" else [human]  # WMT ranked systems by standardised scores
        system_paths = _matching(folder, *(f"human-scores/{pair}.{kind}.sys.score" for kind in kinds))
        scores = read_segment_scores(system_paths[0], self.systems, 1)[:, 0] if system_paths else ()
        self.system_scores = {at: float(score) for at, score in enumerate(scores) if not math.isnan(score)}
        self.inputs = _matching(folder, f"*/{pair}.*", f"*/{pair}/*")
        self._submitted: dict[str, Doubles] = {}

    def output(self, system: str) -> list[Segments]:
        stem = os.path.join(self._folder, "system-outputs", self._pair, system)
        path = f"{stem}.jsonl" if os.path.exists(f"{stem}.jsonl") else f"{stem}.txt"
        return translations_of(self._texts(path, "hypothesis"), self.references)

    def _texts(self, path: str, field: str) -> Table:
        """Reads a file's lines, or this field of its records. They go by their order, as the scores do."""
        with closing(InputFile(path, self.settings.encoding, allows_cr=False)) as file:
            if suffix_of(path) != ".jsonl":
                return Table.of(path, LINES, {TEXT_COLUMN: file.lines()})
            records = read_table(file, JSONL, known_names([field]))
        texts = ["" if text is None else text for text in records.values(field)]
        if field not in records.columns or not all(isinstance(text, str) for text in texts):
            raise InputError(f"each record needs a string as its {field}", path)
        return Table(path, LINES, {TEXT_COLUMN: texts}, records.line_numbers)

    def _by_name(self, subfolder: str, suffix: str) -> dict[str, str]:
        """Returns the pair's files there, each by the name between the pair and the suffix."""
        paths = _matching(self._folder, f"{subfolder}/{self._pair}.*{suffix}")
        return {os.path.basename(path).removeprefix(f"{self._pair}.").removesuffix(suffix): path for path in paths}

    def _chosen(self, option: str, present: Collection[str], typed: str, usual: Sequence[str]) -> str:
        """Returns the name that the user typed, or else the first usual one that is present, or else the only one."""
        wanted = [typed] if typed else [*usual, *(present if len(present) == 1 else ())]
        if chosen := next((name for name in wanted if name in present), None):
            return chosen
        what = "kinds of people's scores" if option == "human" else "references"
        if not present:
            raise InputError(f"has no {what}", self.name)
        fault = f"no {typed}" if typed else "none is known to be the task's standard"
        error = InputError(f"has the {what} {', '.join(present)}, and {fault}", self.name)
        raise error.advising("choose one with ", Mention(option, "NAME"))

    def submitted_metrics(self) -> list[str]:
        paths = _matching(self._folder, f"metric-scores/{self._pair}/*{SEGMENT_SUFFIX}")
        return [os.path.basename(path).removesuffix(SEGMENT_SUFFIX) for path in paths]

    def submitted_scores(self, name: str) -> Doubles:
        if name not in self._submitted:
            path = os.path.join(self._folder, "metric-scores", self._pair, name + SEGMENT_SUFFIX)
            self._submitted[name] = read_segment_scores(path, self.systems, self.references.available)
        return self._submitted[name]


def _with_source(sources: Sequence[str], settings: Settings) -> Settings:
    """Returns the settings with the set's source text, if it has one. The user's settings follow, and so win."""
    if not sources:
        return settings
    return Settings.implied(source=os.path.join(os.curdir, sources[0])) + settings


def _checked(preferences: np.ndarray, path: str, within: str = "") -> Offsets:
    if not len(preferences):
        raise InputError(f"no row{within} prefers one system to another", path)
    return preferences


def _visible(folder: str) -> list[str]:
    """Returns the folder's names, without hidden files and editors' backups."""
    names = sorted(os.listdir(folder))
    return [name for name in names if not name.startswith(".") and not name.endswith("~")]


def _matching(folder: str, *patterns: str) -> list[str]:
    return [path for pattern in patterns for path in sorted(glob(os.path.join(escape(folder), pattern)))]

"""The two layouts of judged sets: our own folder for each pair of languages, and mt-metrics-eval's for a whole task."""

import math
import os
import re
from collections.abc import Sequence
from fnmatch import fnmatch
from glob import escape, glob

import numpy as np

from extractor.arrays import Doubles, Offsets
from extractor.errors import InputError, Mention
from extractor.io.log import Log
from extractor.objective.words import Settings
from extractor.readers.texts import read_references
from extractor.text.languages import code_of
from extractor.text.reading import LINES
from mert.learn.judged_set import JudgedSet
from mert.learn.people_scores import (
    preferences_of,
    read_one_systems_scores,
    read_scores_by_system,
    read_segment_scores,
)
from mert.learn.rankings import SetIndex, read_five_way, read_pairs, read_system_scores

HUMAN_KINDS = ("mqm", "esa", "da-sqm")  # the most expert first
SEGMENT_SUFFIX = ".seg.score"


def judged_sets(
    folders: Sequence[str], languages: Sequence[str], settings: Settings, rankings: str = "", min_gap: int = 1
) -> list[JudgedSet]:
    """Opens each folder. One of mt-metrics-eval's gives a set for each of the `languages`, or else for all it has."""
    sets: list[JudgedSet] = []
    for folder in folders:
        if not os.path.isdir(os.path.join(folder, "system-outputs")):
            if len(languages) > 1:
                raise InputError(("has one pair of languages, so give ", Mention("language"), " once"), folder)
            sets.append(RankedSet(folder, settings, "".join(languages), rankings, min_gap))
        elif rankings or min_gap > 1:
            cause = ("has scores and no ranks, so ", Mention("rankings"), " and ", Mention("gap"), " do not apply")
            raise InputError(cause, folder)
        else:
            names = (os.path.basename(path) for path in _matching(folder, f"human-scores/*{SEGMENT_SUFFIX}"))
            judged = list(dict.fromkeys(name.partition(".")[0] for name in names))
            if not judged or set(languages) - set(judged):
                raise InputError(f"has people's segment scores only for {', '.join(judged) or 'no language'}", folder)
            sets += [SharedTaskSet(folder, pair, settings) for pair in languages or judged]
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
        self.references = read_references(reference_paths, self.settings.reading(is_plain=True))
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

    def output_path(self, system: str) -> str:
        return os.path.join(self._folder, "systems", system)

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
        source, _, target = self._language.rpartition("-")
        languages = (code_of(source), code_of(target)) if source else None
        pairs = [pair for table in tables for pair in read_five_way(table, index, languages, min_gap)]
        within = f" for {'-'.join(languages)}" if languages else ""
        return _checked(np.array(pairs, np.int64), ",".join(tables), within)


class SharedTaskSet(JudgedSet):
    """Reads one pair of languages in a folder of mt-metrics-eval's. Human translations are not ranked."""

    def __init__(self, folder: str, pair: str, settings: Settings) -> None:
        self.name = os.path.join(folder, pair)
        self._folder = folder
        self._pair = pair
        self.settings = _with_source(_matching(folder, f"sources/{pair}.txt"), settings).with_language(pair)
        reference_paths = _matching(folder, f"references/{pair}.*.txt")
        if not reference_paths:
            raise InputError(f"has no reference for {pair}", os.path.join(folder, "references"))
        reading = self.settings.reading(is_plain=True)._replace(formats=(LINES, LINES))
        self.references = read_references(reference_paths[:1], reading)

        kinds = (f"human-scores/{pair}.{kind}{SEGMENT_SUFFIX}" for kind in (*HUMAN_KINDS, "*"))
        human_path = _matching(folder, *kinds)[0]
        translators = {os.path.basename(path).split(".", 1)[1].removesuffix(".txt") for path in reference_paths}
        self.systems = [
            system
            for system, scores in sorted(read_scores_by_system(human_path).items())
            if system not in translators and not re.fullmatch(r"ref[A-Z]|synthetic_ref", system)
            if not np.isnan(scores).all()
        ]
        self.segment_scores = read_segment_scores(human_path, self.systems, self.references.available)
        self.preferences = _checked(preferences_of(self.segment_scores) if self.systems else np.empty(0), human_path)
        system_path = human_path.removesuffix(SEGMENT_SUFFIX) + ".sys.score"
        scores = read_segment_scores(system_path, self.systems, 1)[:, 0] if os.path.exists(system_path) else ()
        self.system_scores = {at: float(score) for at, score in enumerate(scores) if not math.isnan(score)}
        self.inputs = _matching(folder, f"*/{pair}.*", f"*/{pair}/*")
        self._submitted: dict[str, Doubles] = {}

    def output_path(self, system: str) -> str:
        return os.path.join(self._folder, "system-outputs", self._pair, f"{system}.txt")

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

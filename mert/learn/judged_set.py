"""A folder of systems' outputs that people have ranked, and metrics' statistics on it."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from glob import escape, glob

import numpy as np

from extractor.arrays import Floats, Mask
from extractor.errors import InputError, option
from extractor.io.log import SILENT, Log
from extractor.metrics.base import Metric
from extractor.objective.objective import Objective
from extractor.objective.resolve import SCORING, resolve_objectives
from extractor.objective.words import MetricList, Settings
from extractor.parallel.threads import Workers
from extractor.readers.external_scores import with_scores
from extractor.readers.texts import read_references, read_translations
from extractor.scoring import Scorer
from extractor.text.languages import NAMES, OTHER, code_of
from extractor.text.segments import Segments
from mert.learn.rankings import SetIndex, read_five_way, read_pairs, read_system_scores


class JudgedSet:
    """`preferences` has a row for each comparison that was no tie: the sentence, the better system and the worse."""

    def __init__(self, folder: str, settings: Settings, rankings: str = "", min_gap: int = 1) -> None:
        self.folder = folder
        named = re.fullmatch(r"(?:.*[._])?([a-z]{2})-([a-z]{2})", os.path.basename(os.path.abspath(folder)))
        self._languages = (code_of(named[1]), code_of(named[2])) if named else None
        self.settings = self._own_settings() + settings
        self.systems = sorted(name for name in os.listdir(self._path("systems")) if name[0] != "." and name[-1] != "~")
        reference_paths = self._found("ref.txt", "ref[0-9]*.txt") or [self._path("ref.txt")]
        self._references = read_references(reference_paths, self.settings.reading(is_plain=True))
        self.sentences = self._references.available
        index = SetIndex(self.systems, self.sentences)

        tables = [rankings] if rankings else [] if self._found("pairs.tsv") else self._found("*.csv")
        if not tables and min_gap > 1:
            raise InputError(
                f"has no ranks, and so no gaps; give WMT's CSV with {option('rankings')}", self._path("pairs.tsv")
            )
        found = [read_five_way(table, index, self._languages, min_gap) for table in tables]
        pairs = [pair for own in found or [read_pairs(self._path("pairs.tsv"), index)] for pair in own]
        if not pairs:
            within = f" for {'-'.join(self._languages)}" if tables and self._languages else ""
            place = ",".join(tables) or self._path("pairs.tsv")
            raise InputError(f"no row{within} prefers one system to another", place)
        self.preferences = np.array(pairs, np.int64)
        self.human_scores = read_system_scores(self._path("human.tsv"), index) if self._found("human.tsv") else {}
        self.inputs = [*reference_paths, *tables, *self._found("*.tsv", "src.txt", os.path.join("*", "*"))]

    def objectives(self, lists: Sequence[MetricList]) -> list[Objective]:
        """As they are set up for this set. A resource that they lack is named now, before any work."""
        objectives = resolve_objectives(lists, self.settings, SCORING)
        self.inputs += [path for objective in objectives for path in objective.metric().files()]
        return objectives

    def judged_segments(self) -> Mask:
        """An array (systems, sentences)."""
        is_judged = np.zeros((len(self.systems), self.sentences), bool)
        is_judged[self.preferences[:, 1:], self.preferences[:, :1]] = True
        return is_judged

    def statistics(
        self, metric: Metric, workers: Workers, log: Log = SILENT, wanted: Mask | None = None
    ) -> Iterator[Floats]:
        """For each system an array (sentences, width), with zeros for the segments that are not wanted."""
        scorer = Scorer(metric, self._references, workers, self.settings.encoding)
        for at, system in enumerate(log.tracked(self.systems, f"Scoring {self.folder}", "systems", len(self.systems))):
            batches = self._outputs(system, metric)
            if wanted is not None:
                batches = filter(len, (batch.take(np.flatnonzero(wanted[at, batch.sentence_ids])) for batch in batches))
            rows = np.zeros((self.sentences, metric.width), np.float32)
            for batch, own in scorer.scored(batches):
                rows[batch.sentence_ids] = own
            yield rows

    def _outputs(self, system: str, metric: Metric) -> Iterable[Segments]:
        batches: Iterable[Segments]
        batches = read_translations(self._path("systems", system), self._references, self.settings.encoding)
        for field in metric.fields():
            if not field.is_file:
                raise InputError("EXTERNAL needs scores:NAME here, a folder in each set with a file for each system")
            batches = with_scores(batches, field, self._path(field.name, system))
        return batches

    def _own_settings(self) -> Settings:
        """What the folder tells about its text. The user's settings follow, and so win."""
        sources = self._found("src.txt")
        facts = {"source": os.path.join(os.curdir, sources[0])} if sources else {}
        if self._languages:
            source, target = self._languages
            facts |= {"source_lang": source, "lang": target if target in NAMES else OTHER}
        return Settings.implied(**facts)

    def _path(self, *names: str) -> str:
        return os.path.join(self.folder, *names)

    def _found(self, *patterns: str) -> list[str]:
        return [path for pattern in patterns for path in sorted(glob(os.path.join(escape(self.folder), pattern)))]

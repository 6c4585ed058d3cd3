"""Systems' outputs that people have judged, and metrics' statistics on them."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from extractor.arrays import Doubles, Floats, Mask, Offsets
from extractor.corpus.references import References
from extractor.errors import InputError
from extractor.io.log import SILENT, Log
from extractor.metrics.base import Metric
from extractor.objective.objective import Objective
from extractor.objective.resolve import SCORING, resolve_objectives
from extractor.objective.words import MetricList, Settings
from extractor.parallel.threads import Workers
from extractor.scoring import Scorer
from extractor.text.segments import Field, Segments


class JudgedSet(ABC):
    """Holds people's judgments for one pair of languages of one campaign. A subclass reads one layout of folders.

    Attributes:
        name: Names the set in tables.
        preferences: A row for each comparison that was no tie: the sentence, the better system and the worse.
        segment_scores: People's scores, if any: an array (systems, sentences), with NaN where they gave none.
        system_scores: People's scores of whole systems, by the system's position; it may be empty.
        inputs: The files that the set consists of.
    """

    name: str
    settings: Settings
    systems: Sequence[str]
    references: References
    preferences: Offsets
    segment_scores: Doubles | None = None
    system_scores: Mapping[int, float]
    inputs: list[str]

    @abstractmethod
    def output(self, system: str) -> list[Segments]:
        """Reads a system's output."""

    @abstractmethod
    def submitted_metrics(self) -> list[str]:
        """Returns the names of the metrics whose scores the set holds."""

    @abstractmethod
    def submitted_scores(self, name: str) -> Doubles:
        """Returns one such metric's scores as an array (systems, sentences), with NaN for what it lacks."""

    def objectives(self, lists: Sequence[MetricList]) -> list[Objective]:
        """Returns the objectives as they are set up for this set. A resource that they lack is named now."""
        objectives = resolve_objectives(lists, self.settings, SCORING)
        self.inputs += [path for objective in objectives for path in objective.metric().files()]
        return objectives

    def judged_segments(self) -> Mask:
        """Returns an array (systems, sentences) that tells which segments are in a preference."""
        is_judged = np.zeros((len(self.systems), self.references.available), bool)
        is_judged[self.preferences[:, 1:], self.preferences[:, :1]] = True
        return is_judged

    def statistics(
        self, metric: Metric, workers: Workers, log: Log = SILENT, wanted: Mask | None = None
    ) -> Iterator[Floats]:
        """Yields for each system an array (sentences, width), with zeros for the segments that are not wanted."""
        scorer = Scorer(metric, self.references, workers, self.settings.encoding)
        fields = {field: self._scores_for(field) for field in metric.fields()}
        for at, system in enumerate(log.tracked(self.systems, f"Scoring {self.name}", "systems", len(self.systems))):
            batches: Iterable[Segments] = self.output(system)
            for batch in batches:
                batch.fields |= {field: scores[at, batch.sentence_ids] for field, scores in fields.items()}
            if wanted is not None:
                wanted_parts = [batch.take(np.flatnonzero(wanted[at, batch.sentence_ids])) for batch in batches]
                batches = filter(len, wanted_parts)
            rows = np.zeros((self.references.available, metric.width), np.float32)
            for batch, of_batch in scorer.scored(batches):
                rows[batch.sentence_ids] = of_batch
            yield rows

    def _scores_for(self, field: Field) -> Floats:
        """Finds an EXTERNAL metric's scores by their name, in any letter case."""
        names = {name.casefold(): name for name in self.submitted_metrics()}
        name = names.get(field.name.casefold(), field.name if field.is_file else None)
        if name is None:
            raise InputError(f"has no scores of {field.name}; it has {', '.join(names.values()) or 'none'}", self.name)
        scores = self.submitted_scores(name)
        if np.isnan(scores).any():
            system, sentence = np.argwhere(np.isnan(scores))[0]
            raise InputError(f"{name} has no score for line {sentence + 1} of {self.systems[system]}", self.name)
        return scores.astype(np.float32)

"""What `multimert score` and `mert.evaluate` do: each output's figures, as people quote them, with signatures."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeGuard

import numpy as np

from extractor.arrays import Doubles, Offsets
from extractor.corpus.references import References
from extractor.errors import InputError
from extractor.metrics.base import Metric
from extractor.metrics.edit.alignment import KINDS_OF_EDIT
from extractor.metrics.edit.ter import Ter
from extractor.metrics.edit.wer import Cer, Wer
from extractor.metrics.merge import Merge
from extractor.objective.words import Settings
from extractor.parallel.threads import Workers
from extractor.scoring import Scorer, style_check_of
from extractor.text.segments import Segments
from mert.reporting.errors import AlignedSentence
from mert.reporting.figures import Figures, heading_of
from mert.reporting.groups import MEAN, Grouping
from mert.reporting.quoted import full_signatures, quoted_statistics
from mert.reporting.tables import as_text
from mert.significance import estimate


@dataclass(frozen=True)
class Evaluation:
    """Holds one metric's figure for one output. What does not apply, or was not asked for, is None.

    Attributes:
        file: The output's name.
        metric: The metric's label.
        score: The figure as people quote it, such as BLEU from 0 to 100, or WER in percent.
        signature: The metric's settings and the number of references.
        group: The group of sentences that it is for, or "(mean)" for the mean over the groups.
        interval: The 95% interval, by resampling the sentences or the documents.
        substitutions: The number of substituted words under WER and TER, or of characters under CER.
        deletions: The number of deleted ones.
        insertions: The number of inserted ones.
        shifts: The number of phrases that TER moved.
        segments: For each sentence, a dictionary with its `id`, its `score` and any of those counts.
    """

    file: str
    metric: str
    score: float
    signature: str
    group: str | None = None
    interval: tuple[float, float] | None = None
    substitutions: int | None = None
    deletions: int | None = None
    insertions: int | None = None
    segments: list[dict[str, Any]] | None = None
    shifts: int | None = None

    def to_json(self) -> dict[str, Any]:
        """Returns the fields that are not None."""
        return {name: value for name, value in vars(self).items() if value is not None}


class Scorecard:
    """Evaluates outputs against one set of references."""

    def __init__(self, figures: Figures, settings: Settings, references: References, workers: Workers) -> None:
        members = figures.metric.members
        self._edit_rates = {column: metric for column, metric in enumerate(members) if _counts_edits(metric)}
        # The counts come with the statistics, so that each sentence is aligned once.
        widened = list(map(with_counts, members))
        self._merge = Merge(widened, [1] * len(widened), figures.objective.labels)
        self.scorer = Scorer(self._merge, references, workers, settings.encoding)
        self.signatures = full_signatures(figures.objective, references.count)
        self._figures = figures
        self._references = references
        self._style_check = style_check_of(figures.objective, settings, references)

    def evaluations(
        self, outputs: Sequence[Sequence[Segments]], grouping: Grouping, with_segments: bool, interval_seed: int | None
    ) -> list[Evaluation]:
        """Returns an Evaluation for each output, metric and part of the test set. With a seed, each has an interval."""
        evaluations: list[Evaluation] = []
        for batches in outputs:
            evaluations += self._of_output(batches, grouping, with_segments, interval_seed)
        self._style_check.check_outputs(outputs, self._references.reading.log)
        return evaluations

    def aligning_metrics(self) -> list[str]:
        """Returns the labels of the metrics that can show their errors, and refuses if there is none."""
        if not self._edit_rates:
            raise InputError("only WER, CER and TER can show their errors; name one of them as a metric")
        return [self._figures.names[column] for column in self._edit_rates]

    def aligned(self, label: str, batches: Sequence[Segments]) -> Iterator[AlignedSentence]:
        """Yields an output's sentences, aligned as that metric counts their errors."""
        metric = self._edit_rates[self._figures.names.index(label)]
        ids: Sequence[str | int] = self._references.keys.names or range(self._references.available)
        separator = "" if metric.counts_characters else " "
        for key, alignment in zip(ids, metric.alignments(self._references, batches), strict=False):
            yield AlignedSentence(key, alignment, separator)

    def _of_output(
        self, batches: Sequence[Segments], grouping: Grouping, with_segments: bool, interval_seed: int | None
    ) -> Iterator[Evaluation]:
        statistics, counts_of_column = self._statistics_and_counts(batches)
        results = []
        for part in grouping.parts(self._figures.of, len(statistics)):
            units = part.units(statistics[None])
            drawn = None if interval_seed is None else estimate(units, part.score, interval_seed)
            results.append((part, part.score(units[0].sum(axis=0)), drawn))

        for column, member in enumerate(self._figures.objective.members):
            signature = self.signatures[column]
            counts = counts_of_column.get(column)
            for part, values, drawn in results:
                evaluation = Evaluation(batches[0].path, member.label, float(values[column]), signature, part.group)
                if drawn:
                    evaluation = replace(evaluation, interval=(float(drawn.low[column]), float(drawn.high[column])))
                if counts is not None and part.group != MEAN:
                    evaluation = replace(evaluation, **named_counts(counts[part.has_sentence].sum(axis=0)))
                if with_segments and part.group is None:
                    evaluation = replace(evaluation, segments=self._segments(column, statistics, counts))
                yield evaluation

    def _statistics_and_counts(self, batches: Sequence[Segments]) -> tuple[Doubles, dict[int, Offsets]]:
        """Returns each sentence's statistics, and for each edit rate its counts of the KINDS_OF_EDIT."""
        rows = quoted_statistics(self._figures.objective, self.scorer, batches)
        statistics = []
        counts = {}
        for column, metric in enumerate(self._figures.metric.members):
            of_metric = rows[:, self._merge.columns_of(column)]
            statistics.append(of_metric[:, : metric.width])
            if column in self._edit_rates:
                counts[column] = of_metric[:, metric.width :].astype(np.int64)
        return np.hstack(statistics), counts

    def _segments(self, column: int, statistics: Doubles, counts: Offsets | None) -> list[dict[str, Any]]:
        scores = self._figures.of(statistics, of_sentences=True)[:, column].tolist()
        ids = self._references.keys.names or range(len(scores))
        segments = [{"id": ids[sentence], "score": score} for sentence, score in enumerate(scores)]
        if counts is not None:
            for segment, of_segment in zip(segments, counts, strict=False):
                segment.update(named_counts(of_segment))
        return segments

    def as_text(self, evaluations: Sequence[Evaluation]) -> str:
        """Returns a table of the segments, if there are any, then one of the files, then each metric's signature."""
        records = [evaluation.to_json() for evaluation in evaluations]
        segments = [record | segment for record in records for segment in record.get("segments", ())]
        tables = [self._table(segments, ["file", "id", "metric"], KINDS_OF_EDIT)] if segments else []
        tables.append(self._table(records, ["file", "metric", "group"], ["interval", *KINDS_OF_EDIT]))
        return "\n".join([*tables, *dict.fromkeys(self.signatures)])

    def output_table(self, evaluations: Sequence[Evaluation], output_count: int) -> list[list[str]]:
        """Returns a row for each output, and a column for each metric and group. The best scores are Bold."""
        per_output = len(evaluations) // output_count
        columns = [["system", *(evaluation.file for evaluation in evaluations[::per_output])]]
        for position, first in enumerate(evaluations[:per_output]):
            of_outputs = evaluations[position::per_output]
            scores = [evaluation.score for evaluation in of_outputs]
            heading = f"{heading_of(first.metric)} {first.group or ''}".rstrip()
            columns.append([heading, *self._figures.column(self._figures.names.index(first.metric), scores)])
            if first.interval:
                intervals = [self._cell(evaluation.to_json(), "interval") for evaluation in of_outputs]
                columns.append(["95% interval", *intervals])
        return list(map(list, zip(*columns, strict=True)))

    def _table(self, records: Sequence[dict[str, Any]], labels: Sequence[str], extras: Sequence[str]) -> str:
        present = {name for record in records for name in record}
        names = [name for name in (*labels, "score", *extras) if name in present]
        rows = [[self._cell(record, name) for name in names] for record in records]
        return as_text([names, *rows], labels=names.index("score"))

    def _cell(self, record: dict[str, Any], name: str) -> str:
        column = self._figures.names.index(record["metric"])
        if name == "interval":
            return f"[{','.join(self._figures.shown(column, end) for end in record[name])}]"
        if name == "score":
            return self._figures.shown(column, record[name])
        return str(record.get(name, ""))


def _counts_edits(metric: Metric) -> TypeGuard[Wer | Ter]:
    # A plug-in's subclass may count in another way, so only our own classes are asked for their edits.
    return type(metric) in (Wer, Cer, Ter)


def with_counts(metric: Metric) -> Metric:
    """Returns the metric, whose statistics are followed by its counts of the KINDS_OF_EDIT if it is an edit rate."""
    return metric.with_counts() if _counts_edits(metric) else metric


def named_counts(counts: Offsets | Doubles) -> dict[str, Any]:
    """Returns those counts by their names."""
    return dict(zip(KINDS_OF_EDIT, map(int, counts.tolist()), strict=False))

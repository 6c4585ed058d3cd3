"""From hypotheses to their statistics, streamed over threads."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import chain

import numpy as np

from extractor.arrays import Floats
from extractor.corpus.candidates import Candidates
from extractor.corpus.keys import Keys
from extractor.corpus.mismatches import MetricView, StyleCheck
from extractor.corpus.references import References
from extractor.corpus.subword_check import checked_for_subwords
from extractor.errors import InputError
from extractor.io.inputs import UTF8
from extractor.metrics.base import Metric
from extractor.objective.objective import Objective
from extractor.objective.words import Settings
from extractor.parallel.threads import Workers
from extractor.pool import Rows
from extractor.readers.external_scores import ONE_SET_OF_SCORES, scores_of_lists, scores_of_outputs, with_scores
from extractor.readers.formats.nbest import read_nbest
from extractor.readers.texts import read_translations
from extractor.text.filters import through_filters
from extractor.text.segments import Batch, Segments
from extractor.text.style import WORDS


class Scorer:
    """Computes a metric's statistics against one set of references.

    It also reads the hypotheses, since it knows which fields the metric needs.
    """

    def __init__(self, metric: Metric, references: References | None, workers: Workers, encoding: str = UTF8) -> None:
        if references is None and metric.styles():
            raise InputError("the metric needs references, and none are given")
        self.references = references
        self.metric = metric
        self._statistics = metric.prepare(references)
        self._workers = workers
        self._encoding = encoding

    def read_lists(self, paths: Sequence[str], with_totals: bool = False) -> Iterable[Candidates]:
        """Reads n-best lists as Moses does."""
        fields = list_fields(self.metric)
        lists = (read_nbest(path, self._workers, self._encoding, fields, with_totals) for path in paths)
        return self.with_score_files(chain.from_iterable(lists))

    def read_translations(self, path: str) -> Iterable[Segments]:
        """Reads an output."""
        return self.read_outputs([path])[0]

    def read_outputs(self, paths: Sequence[str]) -> list[list[Segments]]:
        """Reads several systems' outputs, each with any outside scores of its own."""
        if list_fields(self.metric) and len(set(paths)) > 1:
            raise InputError(ONE_SET_OF_SCORES)
        outputs = [read_translations(path, self.references, self._encoding) for path in paths]
        for field in self.metric.fields():
            if field.is_file:
                pairs = zip(outputs, scores_of_outputs(field, paths), strict=True)
                outputs = [list(with_scores(batches, field, scores)) for batches, scores in pairs]
        return outputs

    def first_hypotheses(self, path: str) -> Iterator[Segments]:
        """Yields the first hypothesis of each sentence of an n-best list, which must have them all."""
        seen: set[int] = set()
        for batch in self.read_lists([path]):
            ids, first_rows = np.unique(batch.sentence_ids, return_index=True)
            is_new = [sentence not in seen for sentence in ids.tolist()]
            yield batch.take(first_rows[is_new])
            seen.update(ids.tolist())
        self.check_complete(seen, path)

    def check_complete(self, sentence_ids: Collection[int], path: str) -> None:
        """Refuses a list that lacks one of the references' sentences."""
        if self.references:
            self.references.keys.check_complete(sentence_ids, self.references.required, path)
        else:
            Keys().check_complete(sentence_ids, 0, path)

    def scored(self, batches: Iterable[Batch]) -> Iterator[tuple[Batch, Floats]]:
        """Yields each batch with its statistics."""
        styles = self.metric.styles()
        with ExitStack() as cleanup:
            commands = dict.fromkeys(style.filter for style in styles if style.filter)
            batches = through_filters(commands, batches, cleanup)
            if self.references:
                batches = checked_for_subwords(batches, styles, self.references)
            yield from self._workers.map(lambda batch: (batch, self._statistics(batch)), batches)

    def rows_of(self, batches: Iterable[Candidates], style_check: StyleCheck | None = None) -> Iterator[Rows]:
        """Yields the batches' features and statistics, as rows for a pool."""
        scored = self.scored(batches)
        if style_check:
            scored = style_check.of_lists(scored)
        for batch, statistics in scored:
            yield Rows(batch.path, batch.feature_names, batch.sentence_ids, batch.features, statistics, batch.sparse)

    def by_sentence(self, batches: Iterable[Segments]) -> Floats:
        """Returns the statistics of batches that hold each sentence once, in the order of the ids."""
        ids, statistics = zip(*((batch.sentence_ids, rows) for batch, rows in self.scored(batches)), strict=True)
        return np.concatenate(statistics)[np.argsort(np.concatenate(ids))]

    def with_score_files(self, batches: Iterable[Batch]) -> Iterable[Batch]:
        """Returns the batches with the outside scores that the metric reads from files."""
        for field in self.metric.fields():
            if field.is_file:
                batches = with_scores(batches, field, scores_of_lists(field))
        return batches


def style_check_of(objective: Objective, settings: Settings, references: References | None) -> StyleCheck:
    """Returns the check that hypotheses are written as the references are, but for what the settings have chosen."""
    metrics = objective.metric()
    views = []
    for label, metric in zip(objective.labels, metrics.members, strict=True):
        if metric.compares_literally and metric.style:
            chosen_keys = tuple(key for key in ("case", "normalize", "tokenize") if settings.reaching(label, key))
            views.append(MetricView(label, metric.style, getattr(metric, "unit", WORDS), chosen_keys))
    allows_empty = settings.value_of("empty") == "allow"
    return StyleCheck(references if metrics.styles() else None, views, allows_empty, len(objective.members))


def list_fields(metric: Metric) -> list[str]:
    """Returns the names of the lists' own columns that the metric reads."""
    return [field.name for field in metric.fields() if not field.is_file]

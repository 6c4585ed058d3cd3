"""From hypotheses to their statistics, streamed over threads."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import chain

import numpy as np

from extractor.arrays import Floats
from extractor.errors import InputError
from extractor.io.inputs import UTF8
from extractor.metrics.base import Metric
from extractor.native.workers import Workers
from extractor.pool import Rows
from extractor.readers.candidates import Candidates, check_complete
from extractor.readers.external_scores import with_scores
from extractor.readers.nbest import read_nbest
from extractor.readers.text_files import read_translations
from extractor.text.filters import through_filters
from extractor.text.references import References
from extractor.text.segments import Batch, Segments
from extractor.text.subword_check import checked_for_subwords

ListReader = Callable[[str, Workers, str, Collection[str]], Iterable[Candidates]]


class Scorer:
    """A metric with its references prepared. It also reads hypotheses, since it knows what fields the metric needs."""

    def __init__(self, metric: Metric, references: References | None, workers: Workers, encoding: str = UTF8) -> None:
        if references is None and metric.styles():
            raise InputError("the metric needs references, and none are given")
        self._metric, self._statistics = metric, metric.prepare(references)
        self._references, self._workers, self._encoding = references, workers, encoding

    def read_lists(self, paths: Sequence[str], reader: ListReader = read_nbest) -> Iterable[Candidates]:
        names = [field.name for field in self._metric.fields() if not field.is_file]
        lists = (reader(path, self._workers, self._encoding, names) for path in paths)
        return self._with_files(chain.from_iterable(lists))

    def read_translations(self, path: str) -> Iterable[Segments]:
        return self._with_files(read_translations(path, self._references, self._encoding))

    def first_hypotheses(self, path: str) -> Iterator[Segments]:
        """The first hypothesis of each sentence of an n-best list, which must have them all."""
        seen: set[int] = set()
        for batch in self.read_lists([path]):
            ids, first_rows = np.unique(batch.sentence_ids, return_index=True)
            yield batch.take(first_rows[[sentence not in seen for sentence in ids.tolist()]])
            seen.update(ids.tolist())
        self.check_complete(seen, path)

    def check_complete(self, sentence_ids: Collection[int], path: str) -> None:
        check_complete(sentence_ids, self._references.required if self._references else 0, path)

    def scored(self, batches: Iterable[Batch]) -> Iterator[tuple[Batch, Floats]]:
        styles = self._metric.styles()
        with ExitStack() as cleanup:
            batches = through_filters(dict.fromkeys(style.filter for style in styles if style.filter), batches, cleanup)
            if self._references:
                batches = checked_for_subwords(batches, styles, self._references)
            yield from self._workers.map(lambda batch: (batch, self._statistics(batch)), batches)

    def rows_of(self, batches: Iterable[Candidates]) -> Iterator[Rows]:
        for batch, statistics in self.scored(batches):
            yield Rows(batch.path, batch.feature_names, batch.sentence_ids, batch.features, statistics, batch.sparse)

    def by_sentence(self, batches: Iterable[Segments]) -> Floats:
        """The statistics of batches that hold each sentence once, in the order of the ids."""
        ids, statistics = zip(*((batch.sentence_ids, rows) for batch, rows in self.scored(batches)), strict=True)
        return np.concatenate(statistics)[np.argsort(np.concatenate(ids))]

    def _with_files(self, batches: Iterable[Batch]) -> Iterable[Batch]:
        for field in self._metric.fields():
            batches = with_scores(batches, field, field.name) if field.is_file else batches
        return batches

"""The parts of a test set that get a result of their own, and the units that their intervals and tests draw."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from extractor.arrays import Doubles, Mask, Offsets
from extractor.errors import InputError, Mention
from mert.significance import Score

MEAN = "(mean)"
CANARY = "canary"  # the label of the first line of WMT's test sets, which every system copies
LEAST_DOCUMENTS = 5  # resamples of fewer hardly differ, so their interval is far too narrow


class Part(NamedTuple):
    """Stands for the whole test set, one group, or the mean over the groups.

    Attributes:
        group: The group's name, or None for the whole test set.
        has_sentence: Which sentences are in it.
        units: Turns an array (runs, sentences, statistics) into one with a row for each unit that is drawn.
        score: Turns sums of such rows into figures.
    """

    group: str | None
    has_sentence: Mask
    units: Callable[[Doubles], Doubles]
    score: Score


@dataclass(frozen=True)
class Grouping:
    """Holds each sentence's group and document. Either list may be empty."""

    groups: Sequence[str] = ()
    documents: Sequence[str] = ()

    def __post_init__(self) -> None:
        count = len(set(self.documents))
        if 0 < count < LEAST_DOCUMENTS:
            cause = f" names {count}, and intervals and tests need {LEAST_DOCUMENTS} documents"
            raise InputError((Mention("documents"), cause))

    def parts(self, score: Score, sentence_count: int) -> Iterator[Part]:
        """Yields the whole, each group in order of appearance, and their mean. WMT's canary is no group."""
        everything = np.ones(sentence_count, bool)
        yield Part(None, everything, partial(self.by_document, has_sentence=everything), score)
        has_canary = len(self.groups) > 1 and self.groups[0] == CANARY and CANARY not in self.groups[1:]
        names = list(dict.fromkeys(self.groups[has_canary:]))
        numbers = numbers_of(self.groups[:sentence_count]) - has_canary
        for number, name in enumerate(names):
            in_group = numbers == number
            yield Part(name, in_group, partial(self.by_document, has_sentence=in_group), score)
        if names:
            units = partial(self._side_by_side, numbers)
            yield Part(MEAN, ~everything, units, partial(_mean_score, score, len(names)))

    def by_document(self, statistics: Doubles, has_sentence: Mask) -> Doubles:
        """Returns these sentences' statistics, summed for each document if there are documents."""
        if not self.documents:
            return statistics[:, has_sentence]
        documents = numbers_of(self.documents[: len(has_sentence)])
        return summed_by(statistics[:, has_sentence], documents[has_sentence])

    def _side_by_side(self, group_numbers: Offsets, statistics: Doubles) -> Doubles:
        """Gives each group columns of its own, so that one sum holds every group's totals."""
        runs, sentences, width = statistics.shape
        wide = np.zeros((runs, sentences, group_numbers.max() + 1, width))
        wide[:, np.arange(sentences), group_numbers] = statistics
        return self.by_document(wide.reshape(runs, sentences, -1), group_numbers >= 0)


def numbers_of(labels: Sequence[str]) -> Offsets:
    """Numbers the distinct labels from 0, in order of appearance."""
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(label, len(numbers)) for label in labels], np.int64)


def summed_by(statistics: Doubles, numbers: Offsets) -> Doubles:
    """Sums the sentences of an array (runs, sentences, statistics) that have the same number."""
    order = np.argsort(numbers, kind="stable")
    _, starts = np.unique(numbers[order], return_index=True)
    sums: Doubles = np.add.reduceat(statistics[:, order], starts, axis=1)
    return sums


def _mean_score(score: Score, group_count: int, totals: Doubles) -> Doubles:
    """Returns the mean of the groups' figures. A resample may lack a small group, which then does not count."""
    of_groups = totals.reshape(*totals.shape[:-1], group_count, -1)
    is_present = of_groups.any(axis=-1, keepdims=True)
    sums = np.where(is_present, score(of_groups), 0).sum(axis=-2)
    means: Doubles = sums / np.maximum(is_present.sum(axis=-2), 1)
    return means

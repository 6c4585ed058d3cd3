"""Picks each sentence's best candidates from a stream of batches."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from extractor.arrays import Ids, Offsets
from extractor.corpus.candidates import Candidates
from mert.optimize.ranking import FeatureMatrix
from mert.weights import Weights

ROUNDING = 1e-14  # scores this close, as a share, differ only by their order of addition
Details = TypeVar("Details")


class Choice(NamedTuple, Generic[Details]):
    """Holds a chosen candidate. Its `former_rank` counts from 1, through all the lists."""

    text: str
    score: float
    former_rank: int
    details: Details


class RankCounter:
    """Counts each sentence's candidates through a stream of batches."""

    def __init__(self) -> None:
        self._seen: Counter[int] = Counter()

    def ranks(self, sentence_ids: Ids) -> Offsets:
        """Returns, for each row of the next batch, how many candidates of its sentence came before it."""
        order, offsets = by_sentence(sentence_ids)
        sentences = sentence_ids[order[offsets[:-1]]].tolist()
        sizes = np.diff(offsets)
        earlier = np.array([self._seen[sentence] for sentence in sentences])
        self._seen.update(dict(zip(sentences, sizes.tolist(), strict=True)))
        ranks = np.empty(len(order), np.int64)
        ranks[order] = np.arange(len(order)) + np.repeat(earlier - offsets[:-1], sizes)
        return ranks


class Leaders(Generic[Details]):
    """Keeps each sentence's `count` best candidates so far, the best first. Of equals the earlier wins, as in tuning.

    Args:
        describe: Gives the details of some rows of a batch. It is asked only for rows that may be chosen.
        is_distinct: Whether only the best of equal texts counts.
    """

    def __init__(
        self,
        weights: Weights,
        describe: Callable[[Candidates, Offsets], Iterable[Details]],
        count: int = 1,
        is_distinct: bool = False,
    ) -> None:
        self._weights = weights
        self._describe = describe
        self._count = count
        self._is_distinct = is_distinct
        self._counter = RankCounter()
        self.of_sentence: dict[int, list[Choice[Details]]] = defaultdict(list)

    def add(self, batch: Candidates) -> None:
        """Lets the batch's candidates compete."""
        order, offsets = by_sentence(batch.sentence_ids)
        sentences = batch.sentence_ids[order[offsets[:-1]]].tolist()
        features = FeatureMatrix(batch.features[order], batch.sparse.take(order))
        weights = self._weights.as_vector(batch.sparse.names)
        scores = features.scores(weights)
        may_lead = np.full(len(batch), self._is_distinct)  # repeats may leave room for any row
        if self._count > 1 and not self._is_distinct:
            may_lead = features.among_best(offsets, weights, self._count)
        may_lead[features.best_rows(offsets, weights)] = True
        may_lead &= scores > np.repeat(list(map(self._score_to_beat, sentences)), np.diff(offsets))

        rows = order[may_lead]
        ranks = 1 + self._counter.ranks(batch.sentence_ids)[rows]
        choices = map(
            Choice, batch.given_texts(rows), scores[may_lead].tolist(), ranks.tolist(), self._describe(batch, rows)
        )
        for sentence, choice in zip(batch.sentence_ids[rows].tolist(), choices, strict=True):
            leaders = self.of_sentence[sentence]
            tolerance = ROUNDING * abs(choice.score)
            leaders.insert(bisect_right(leaders, tolerance - choice.score, key=_cost), choice)
        for sentence in sentences:
            leaders = self.of_sentence[sentence]
            if self._is_distinct:
                leaders = _first_of_each_text(leaders)
            self.of_sentence[sentence] = leaders[: self._count]

    def _score_to_beat(self, sentence: int) -> float:
        leaders = self.of_sentence[sentence]
        return leaders[-1].score if len(leaders) == self._count else -np.inf


def no_details(_: Candidates, rows: Offsets) -> list[None]:
    """Describes candidates of which only the text is wanted."""
    return [None] * len(rows)


def best_texts(batches: Iterable[Candidates], choices: Sequence[Weights]) -> list[dict[int, str]]:
    """Returns, for each choice of weights, each sentence's best text."""
    all_leaders = [Leaders(weights, no_details) for weights in choices]
    for batch in batches:
        for leaders in all_leaders:
            leaders.add(batch)
    return [{sentence: best.text for sentence, (best,) in leaders.of_sentence.items()} for leaders in all_leaders]


def by_sentence(sentence_ids: Ids) -> tuple[Offsets, Offsets]:
    """Returns the order that groups the rows by sentence, and the groups' offsets."""
    order = np.argsort(sentence_ids, kind="stable")
    _, starts = np.unique(sentence_ids[order], return_index=True)
    return order, np.append(starts, len(order))


def _cost(choice: Choice[Details]) -> float:
    return -choice.score


def _first_of_each_text(choices: Iterable[Choice[Details]]) -> list[Choice[Details]]:
    first: dict[str, Choice[Details]] = {}
    for choice in choices:
        first.setdefault(choice.text, choice)
    return list(first.values())

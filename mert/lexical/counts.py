"""Learns a value for each word: how much more often the references have it than its share of candidates suggests."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import count
from typing import TypeVar

import numpy as np

from extractor.arrays import Doubles, Ids, Offsets
from mert.lexical.words import NumberedLines

BLOCKS = 5  # of neighbouring sentences, since those of one document share their words
SHARE_BINS = 12
PRIOR_COUNT = 10  # occurrences with a residual of 0, which every word is taken to have
LEAST_COUNT = 2  # words that were seen once gain nothing; nor did word pairs and triples, on newstest2010
DECIMALS = 4
Sentences = TypeVar("Sentences", int, Ids, Offsets)


def block_of(sentence: Sentences, sentence_count: int) -> Sentences:
    """Returns the block that the sentence is in."""
    return sentence * BLOCKS // sentence_count


class LexicalCounts:
    """Observes each occurrence of a word that only some of a sentence's candidates have.

    Its residual is whether a reference has it, less the rate for all words in about that share of the candidates.

    Args:
        sentences: For each sentence, the lines of its candidates and the lines of its references.
        weighs_by_share: Whether an occurrence counts by how evenly it splits the candidates. A search graph's lists
            are full of words that almost no hypothesis has. On fixed lists this gains nothing.

    Attributes:
        places: For each sentence, the row of `values` that each word of its lines has.
    """

    def __init__(self, sentences: Iterable[tuple[bytes, bytes]], *, weighs_by_share: bool = False) -> None:
        self._numbers: dict[bytes, int] = defaultdict(count().__next__)
        self.places: list[Ids] = []
        observations = [self._observe(candidates, references) for candidates, references in sentences]
        words, shares, hits = map(np.concatenate, zip(*observations, strict=True))
        sizes = [len(observed_words) for observed_words, _, _ in observations]
        sentence_of = np.repeat(np.arange(len(observations)), sizes)

        bins = (np.sqrt(shares) * SHARE_BINS).astype(np.int32)
        rates = np.bincount(bins, hits) / np.maximum(np.bincount(bins), 1)
        weights = shares * (1 - shares) if weighs_by_share else np.ones_like(shares)
        if len(weights):
            weights /= weights.mean()
        cells = words.astype(np.int64) * BLOCKS + block_of(sentence_of, len(observations))
        size = len(self._numbers) * BLOCKS
        self._residuals = np.bincount(cells, weights * (hits - rates[bins]), size).reshape(-1, BLOCKS)
        self._weights = np.bincount(cells, weights, size).reshape(-1, BLOCKS)
        self._counts = np.bincount(cells, minlength=size).reshape(-1, BLOCKS)

    def values(self, without: Collection[int] = ()) -> Doubles:
        """Returns each word's value, as learned without these blocks."""
        blocks = [block for block in range(BLOCKS) if block not in without]
        counts = self._counts[:, blocks].sum(axis=1)
        weights = self._weights[:, blocks].sum(axis=1)
        values = self._residuals[:, blocks].sum(axis=1) / (weights + PRIOR_COUNT)
        return np.where(counts >= LEAST_COUNT, values.round(DECIMALS), 0)

    def table(self, without: Collection[int] = ()) -> dict[str, float]:
        """Returns the values that are not 0, by word."""
        pairs = zip(self._numbers, self.values(without).tolist(), strict=True)
        learned = sorted((word, value) for word, value in pairs if value)
        return {word.decode(errors="replace"): value for word, value in learned}

    def _observe(self, candidates: bytes, references: bytes) -> tuple[Ids, Doubles, Ids]:
        """Returns each contested occurrence's word, its share of the candidates, and whether a reference has it."""
        candidate_count = candidates.count(b"\n")
        lines = NumberedLines(candidates + references)
        places = np.fromiter(map(self._numbers.__getitem__, lines.words), np.int32)
        self.places.append(places)
        of_occurrence, holders, in_references = lines.occurrences(candidate_count)
        is_contested = (holders > 0) & (holders < candidate_count)
        shares = holders[is_contested] / candidate_count
        return places[of_occurrence[is_contested]], shares, np.minimum(in_references[is_contested], 1)

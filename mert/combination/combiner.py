"""Combines the systems' outputs for one sentence."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from extractor.arrays import Doubles, Ids
from extractor.metrics.meteor.lexicon.lexicon import Lexicon, available, modules_of
from extractor.native.workers import Workers
from extractor.text.style import NONE
from mert.combination.features import ORDERS, arc_features, ngram_features
from mert.combination.networks import Networks
from mert.combination.search import best_paths
from mert.combination.spelling import Speller, tokens_of
from mert.combination.trie import Trie
from mert.combination.voting import LocalVoting


@dataclass(frozen=True)
class Paths:
    """The best first."""

    texts: Sequence[str]
    arcs: Sequence[Ids]
    features: Doubles


class AlignedSentence:
    def __init__(self, lines: Sequence[str], lexicon: Lexicon) -> None:
        tokens = list(map(tokens_of, lines))
        self.networks = Networks.of([[token.word for token in own] for own in tokens], lexicon)
        self._speller = Speller(lines, tokens)

    def text_of(self, arcs: Ids) -> str:
        return self._speller.text_of(self.networks.words_of(arcs))


@dataclass(frozen=True)
class Combiner:
    language: str  # whose stems help to align
    voting: LocalVoting | None = None

    @cached_property
    def _lexicon(self) -> Lexicon:
        return Lexicon(self.language, available(modules_of(self.language), NONE))

    def sentence(self, lines: Sequence[str]) -> AlignedSentence:
        return AlignedSentence(lines, self._lexicon)

    def best(self, sentence: AlignedSentence, weights: Doubles, count: int = 1) -> Paths:
        networks = sentence.networks
        trie = Trie(networks.outputs, ORDERS)
        of_arcs, of_ngrams = arc_features(networks), ngram_features(trie)
        if self.voting:
            of_arcs = np.column_stack([of_arcs, self.voting.log_probabilities(networks)])
        arc_weights, ngram_weights = np.split(weights, [of_arcs.shape[1]])
        arc_scores, ngram_scores = of_arcs @ arc_weights, of_ngrams @ ngram_weights
        arcs, ngrams, offsets = best_paths(networks, networks.slot_offsets, arc_scores, trie, ngram_scores, count)
        totals = np.add.reduceat(np.hstack([of_arcs[arcs], of_ngrams[ngrams]]), offsets[:-1])
        paths = np.split(arcs, offsets[1:-1])
        first_with: dict[str, int] = {}  # other words may still spell the same text
        for number, path in enumerate(paths):
            first_with.setdefault(sentence.text_of(path), number)
        kept = list(first_with.values())
        return Paths(list(first_with), [paths[number] for number in kept], totals[kept])

    def decode(
        self, outputs: Sequence[Sequence[str]], weights: Doubles, count: int, workers: Workers
    ) -> Iterator[Paths]:
        """`outputs` has each sentence's line from each system."""
        return workers.map(lambda lines: self.best(self.sentence(lines), weights, count), outputs)

"""Combines the systems' outputs for one sentence: a whole line, or a piece of a long one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from extractor.arrays import Doubles, Ids
from extractor.metrics.meteor.lexicon.lexicon import Lexicon, available, modules_of
from extractor.metrics.setting import Setting
from extractor.text.languages import NAMES, OTHER, parse_any_language
from extractor.text.style import NONE
from mert.combination.cutting import line_of, pieces_of
from mert.combination.features import ORDERS, arc_features, ngram_features, trust_in_systems
from mert.combination.local_voting import LocalVoting
from mert.combination.networks import Networks
from mert.combination.punctuation import Punctuation
from mert.combination.search import best_paths
from mert.combination.spelling import Speller, tokens_of
from mert.combination.trie import Trie

PATHS_FOR_MARKS = 100  # how far down its list a sentence looks for a path whose marks fit the inputs'


def _parse_language(name: str) -> str:
    """Takes any language. One whose stems we lack is aligned by exact matches."""
    code = parse_any_language(name)
    return code if code in NAMES else OTHER


LANGUAGE = Setting(_parse_language, "en")


@dataclass(frozen=True)
class Paths:
    """Holds paths through a sentence's networks, the best first."""

    texts: Sequence[str]
    arcs: Sequence[Ids]
    features: Doubles


class AlignedSentence:
    """Holds the systems' outputs for one sentence, aligned into networks and ready for a search."""

    def __init__(self, lines: Sequence[str], lexicon: Lexicon) -> None:
        tokens = list(map(tokens_of, lines))
        self.networks = Networks.of([[token.word for token in of_system] for of_system in tokens], lexicon)
        self.trie = Trie(self.networks.outputs, ORDERS)
        self.marks = Punctuation(lines)
        self._speller = Speller(tokens, self.networks)

    def text_of(self, arcs: Ids) -> str:
        """Returns the text of a path's arcs."""
        return self._speller.text_of(arcs)


@dataclass(frozen=True)
class Combiner:
    """Holds all that combining needs besides the weights."""

    language: str  # whose stems help to align
    voting: LocalVoting | None = None
    usage: Mapping[str, float] = field(default_factory=dict)  # see mert/lexical
    standing: Sequence[float] = ()  # how much each system counts in a vote; by default all alike

    def sentence(self, lines: Sequence[str]) -> AlignedSentence:
        """Aligns the systems' outputs for one sentence."""
        return AlignedSentence(lines, _lexicon(self.language))

    def best(self, sentence: AlignedSentence, weights: Doubles, count: int = 1) -> Paths:
        """Returns up to `count` distinct texts.

        Paths that would have to lose a mark count only if no others are found.
        """
        paths = self._search(sentence, weights, count)
        spelt = list(map(sentence.marks.restyled, paths.texts))
        if count < PATHS_FOR_MARKS and spelt[0] is None:
            paths = self._search(sentence, weights, PATHS_FOR_MARKS)
            spelt = list(map(sentence.marks.restyled, paths.texts))
        if set(spelt) == {None}:
            spelt = list(map(sentence.marks.tidied, paths.texts))
        first_with: dict[str, int] = {}  # other words may still spell the same text
        for number, text in enumerate(spelt):
            if text is not None:
                first_with.setdefault(text, number)
        texts = list(first_with)[:count]
        kept = [first_with[text] for text in texts]
        arcs = [paths.arcs[number] for number in kept]
        return Paths(texts, arcs, paths.features[kept])

    def best_of_line(self, lines: Sequence[str], weights: Doubles, count: int = 1) -> tuple[list[str], Doubles]:
        """Returns the best texts and their features, for a line of any length.

        A long line is cut into pieces, and each text after the first differs from it in one piece.
        """
        pieces = pieces_of([line.strip() for line in lines])
        lists = [self.best(self.sentence(piece), weights, count) for piece in pieces]
        firsts = [paths.texts[0] for paths in lists]
        total = np.sum([paths.features[0] for paths in lists], axis=0)
        if len(set(lines)) == 1:
            return [lines[0]], total[None]
        if len(pieces) == 1:
            return list(lists[0].texts), lists[0].features
        changes = [
            (at, text, features - paths.features[0])
            for at, paths in enumerate(lists)
            for text, features in zip(paths.texts[1:], paths.features[1:], strict=True)
        ]
        changes.sort(key=lambda change: -change[2] @ weights)
        del changes[count - 1 :]
        variants = [firsts]
        for at, text, _ in changes:
            variant = list(firsts)
            variant[at] = text
            variants.append(variant)
        marks = Punctuation(lines)  # a quotation may span pieces
        texts = [marks.tidied(line_of(variant, pieces)) for variant in variants]
        return texts, np.array([total, *(total + difference for _, _, difference in changes)])

    def _search(self, sentence: AlignedSentence, weights: Doubles, count: int) -> Paths:
        networks = sentence.networks
        trie = sentence.trie
        trust = trust_in_systems(networks, self.standing)
        of_arcs = arc_features(networks, trust, self.usage)
        of_ngrams = ngram_features(trie, trust)
        if self.voting:
            of_arcs = np.column_stack([of_arcs, self.voting.log_probabilities(networks, of_arcs)])
        arc_weights, ngram_weights = np.split(weights, [of_arcs.shape[1]])
        arc_scores = of_arcs @ arc_weights
        ngram_scores = of_ngrams @ ngram_weights
        arcs, ngrams, offsets = best_paths(
            networks, networks.slot_offsets, arc_scores, trie, ngram_scores, count, networks.beam
        )
        paths = np.split(arcs, offsets[1:-1])
        totals = np.add.reduceat(np.hstack([of_arcs[arcs], of_ngrams[ngrams]]), offsets[:-1])
        return Paths(list(map(sentence.text_of, paths)), paths, totals)


@cache
def _lexicon(language: str) -> Lexicon:
    return Lexicon(language, available(modules_of(language), NONE))

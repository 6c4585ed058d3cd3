"""The combiner as the loop's decoder."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np

from extractor.arrays import Doubles
from extractor.parallel.threads import Workers
from extractor.readers.candidates import Candidates
from extractor.text.lines import joined_lines
from extractor.text.segments import Segments
from mert.combination.combiner import Combiner, Paths
from mert.combination.features import feature_names, vote_weights
from mert.combination.sharing import map_sentences
from mert.combination.spelling import tokens_of
from mert.combination.tuning_set import TuningSet
from mert.lexical.counts import BLOCKS, LexicalCounts, block_of
from mert.loop.features import FeatureList
from mert.weights import Weights

LIST_SIZE, SENTENCES_PER_BATCH = 100, 16


class TuningDecoder:
    """Decodes each stretch of the tuning set with the words' usage in the other stretches.

    Usage would else know a sentence's own reference, and its neighbours' names, and get far too high a weight.
    """

    def __init__(self, combiner: Combiner, sentences: TuningSet, workers: Workers) -> None:
        self._outputs, self._workers = sentences.outputs, workers
        shape = len(sentences.outputs[0]), bool(combiner.voting)
        self.features = FeatureList(tuple(feature_names(*shape)), vote_weights(*shape), {})

        counts = LexicalCounts(zip(map(_words, sentences.outputs), map(_words, sentences.references), strict=True))
        self.combiner = replace(combiner, usage=counts.table())  # for new text
        of_blocks = [replace(combiner, usage=counts.table(without=[block])) for block in range(BLOCKS)]
        self._combiners = [of_blocks[block_of(sentence, len(sentences))] for sentence in range(len(sentences))]

    def underived(self, run: int) -> tuple[()]:
        return ()

    def n_best(self, run: int, weights: Weights) -> Iterator[Candidates]:
        lists = enumerate(paths for (paths,) in self.decode([weights.dense], LIST_SIZE))
        while group := list(islice(lists, SENTENCES_PER_BATCH)):
            text = Segments.of_texts("the combination", [text for _, paths in group for text in paths.texts])
            text.sentence_ids = np.array([sentence for sentence, paths in group for _ in paths.texts], np.int32)
            text.line_numbers = text.sentence_ids.astype(np.int64) + 1
            features = np.vstack([paths.features for _, paths in group]).astype(np.float32)
            yield Candidates.of(text, self.features.names, features)

    def decode(self, points: Sequence[Doubles], count: int) -> Iterator[list[Paths]]:
        """Each sentence's list under each of several weights."""
        return map_sentences(self._workers, partial(_lists, points, count), self._outputs, self._combiners)


def _words(lines: Sequence[str]) -> bytes:
    """Returns the lines as the words by which a network knows them."""
    return joined_lines(" ".join(token.word for token in tokens_of(line)) for line in lines)


def _lists(points: Sequence[Doubles], count: int, lines: Sequence[str], combiner: Combiner) -> list[Paths]:
    sentence = combiner.sentence(lines)
    return [combiner.best(sentence, weights, count) for weights in points]

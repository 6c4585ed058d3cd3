"""The combiner as the loop's decoder."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice, pairwise

import numpy as np

from extractor.arrays import Doubles
from extractor.parallel.threads import Workers
from extractor.readers.candidates import Candidates
from extractor.text.segments import Segments
from mert.combination.combiner import Combiner, Paths
from mert.combination.features import feature_names, vote_weights
from mert.combination.sharing import map_sentences
from mert.combination.tuning_set import TuningSet
from mert.combination.usage import WordCounts, usage_of
from mert.loop.features import FeatureList
from mert.weights import Weights

LIST_SIZE, SENTENCES_PER_BATCH, USAGE_PARTS = 100, 16, 5


class TuningDecoder:
    """Decodes each stretch of the tuning set with the words' usage in the other stretches.

    Usage would else know a sentence's own reference, and its neighbours' names, and get far too high a weight.
    """

    def __init__(self, combiner: Combiner, sentences: TuningSet, workers: Workers) -> None:
        self._outputs, self._workers = sentences.outputs, workers
        shape, files = (len(sentences.outputs[0]), bool(combiner.voting)), len(sentences.references[0])
        self.features = FeatureList(tuple(feature_names(*shape)), vote_weights(*shape), {})

        bounds = pairwise(len(sentences) * part // USAGE_PARTS for part in range(USAGE_PARTS + 1))
        parts = [sentences.part(slice(*own)) for own in bounds]
        counts = [WordCounts.of(part.references, part.outputs) for part in parts]
        self.combiner = replace(combiner, usage=usage_of(counts, files, shape[0]))  # for new text
        self._combiners: list[Combiner] = []
        for at, part in enumerate(parts):
            usage = usage_of([*counts[:at], *counts[at + 1 :]], files, shape[0])
            self._combiners += [replace(combiner, usage=usage)] * len(part)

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


def _lists(points: Sequence[Doubles], count: int, lines: Sequence[str], combiner: Combiner) -> list[Paths]:
    sentence = combiner.sentence(lines)
    return [combiner.best(sentence, weights, count) for weights in points]

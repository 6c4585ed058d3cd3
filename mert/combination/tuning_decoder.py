"""The combiner as the loop's decoder."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice

import numpy as np

from extractor.arrays import Doubles, Mask
from extractor.corpus.candidates import Candidates
from extractor.parallel.threads import Workers
from extractor.text.segments import Segments
from mert.combination.combiner import Combiner, Paths
from mert.combination.features import feature_names, vote_weights
from mert.combination.sharing import map_sentences
from mert.combination.tuning_set import TuningSet
from mert.loop.features import FeatureList
from mert.weights import Weights

LIST_SIZE = 50
SENTENCES_PER_BATCH = 16


class TuningDecoder:
    """Decodes each sentence with its own combiner. The features outside `is_tuned` are 0 in its lists."""

    def __init__(self, combiners: Sequence[Combiner], sentences: TuningSet, is_tuned: Mask, workers: Workers) -> None:
        self._combiners = combiners
        self._outputs = sentences.outputs
        self._is_tuned = is_tuned
        self._workers = workers
        shape = len(sentences.outputs[0]), bool(combiners[0].voting)
        self.features = FeatureList(tuple(feature_names(*shape)), vote_weights(*shape), {})

    def translations(self, run: int) -> tuple[()]:
        """Returns nothing, since each sentence's combination is its list's first path."""
        return ()

    def n_best(self, run: int, weights: Weights) -> Iterator[Candidates]:
        """Yields the sentences' best paths under these weights."""
        dense = np.where(self._is_tuned, weights.dense, 0)
        lists = enumerate(paths for (paths,) in self.decode([dense], LIST_SIZE))
        while group := list(islice(lists, SENTENCES_PER_BATCH)):
            text = Segments.of_texts("the combination", [text for _, paths in group for text in paths.texts])
            text.sentence_ids = np.array([sentence for sentence, paths in group for _ in paths.texts], np.int32)
            text.line_numbers = text.sentence_ids.astype(np.int64) + 1
            features = np.vstack([paths.features for _, paths in group]).astype(np.float32)
            features[:, ~self._is_tuned] = 0
            yield Candidates.of(text, self.features.names, features)

    def decode(self, points: Sequence[Doubles], count: int) -> Iterator[list[Paths]]:
        """Returns each sentence's list under each of several weights."""
        return map_sentences(self._workers, partial(_lists, points, count), self._outputs, self._combiners)


def _lists(points: Sequence[Doubles], count: int, lines: Sequence[str], combiner: Combiner) -> list[Paths]:
    sentence = combiner.sentence(lines)
    return [combiner.best(sentence, weights, count) for weights in points]

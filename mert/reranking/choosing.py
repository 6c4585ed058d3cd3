"""Picks each sentence's best candidate from a stream of batches."""

from collections.abc import Iterable, Sequence

import numpy as np

from extractor.readers.candidates import Candidates
from mert.optimize.ranking import FeatureMatrix
from mert.weights import Weights

ROUNDING = 1e-14  # scores this close, as a share, differ only by their order of addition


def best_texts(batches: Iterable[Candidates], choices: Sequence[Weights]) -> list[dict[int, str]]:
    """Returns, for each choice of weights, each sentence's best text: the one that tuning counted, also in a tie."""
    all_leaders: list[dict[int, tuple[float, str]]] = [{} for _ in choices]
    for batch in batches:
        order = np.argsort(batch.sentence_ids, kind="stable")
        sentences, starts = np.unique(batch.sentence_ids[order], return_index=True)
        features = FeatureMatrix(batch.features[order], batch.sparse.take(order))
        for weights, leaders in zip(choices, all_leaders, strict=True):
            vector = weights.as_vector(batch.sparse.names)
            rows = features.best_rows(np.append(starts, len(batch)), vector)
            scores = features.scores(vector)[rows].tolist()
            for sentence, score, text in zip(sentences.tolist(), scores, batch.given_texts(order[rows]), strict=True):
                if sentence not in leaders or score > leaders[sentence][0] + ROUNDING * abs(score):
                    leaders[sentence] = score, text
    return [{sentence: text for sentence, (_, text) in leaders.items()} for leaders in all_leaders]

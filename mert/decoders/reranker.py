"""A decoder that chooses among given candidates."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np

from extractor.corpus.candidates import Candidates, with_same_features
from extractor.errors import InputError
from extractor.parallel.threads import Workers
from extractor.readers.nbest import read_nbest
from mert.decoders.base import Ranked, Request, print_features
from mert.optimize.ranking import FeatureMatrix
from mert.weights import Weights


class Reranking:
    """Decodes by ranking given candidates."""

    def __init__(self, paths: Sequence[str]) -> None:
        self.paths = paths

    def feature_names(self, workers: Workers) -> Sequence[str]:
        """Returns the names of the lists' dense features."""
        batches = chain.from_iterable(read_nbest(path, workers) for path in self.paths)
        first = next(batches)
        self._batches = chain([first], batches)  # read once, as a list may be a pipe
        return first.feature_names

    def decode(self, request: Request, workers: Workers) -> list[list[Ranked]]:
        """Returns each sentence's best candidates."""
        best = _top_candidates(with_same_features(self._batches), request.weights, request.count, request.is_distinct)
        end = max(best) + 1 if request.end is None else request.end
        sentences = range(request.first, end)
        for sentence in sentences:
            if sentence not in best:
                raise InputError(f"there is no candidate for sentence {sentence} (ids count from 0)", self.paths[0])
        return [best[sentence] for sentence in sentences]


def _top_candidates(
    batches: Iterable[Candidates], weights: Weights, count: int, distinct: bool
) -> dict[int, list[Ranked]]:
    """Returns each sentence's best candidates, best first; of equals the earliest.

    Memory follows `count`, not the lists.
    """
    best: dict[int, list[Ranked]] = defaultdict(list)
    for batch in batches:
        scores = FeatureMatrix(batch.features, batch.sparse).scores(weights.as_vector(batch.sparse.names))
        ids, sentence_of_row = np.unique(batch.sentence_ids, return_inverse=True)
        # Only a row above its sentence's last kept candidate is worth printing.
        kept = [best[sentence] for sentence in ids.tolist()]
        floors = [candidates[-1].score if len(candidates) == count else -np.inf for candidates in kept]
        rows = np.flatnonzero(scores > np.array(floors)[sentence_of_row])
        lines = batch.lines()
        features = print_features(batch.feature_names, batch.features[rows], batch.sparse.take(rows))
        texts = [lines[row] for row in rows.tolist()]
        ranked = map(Ranked, texts, features, scores[rows].tolist())
        for sentence, candidate in zip(batch.sentence_ids[rows].tolist(), ranked, strict=True):
            best[sentence].append(candidate)
        for sentence in np.unique(batch.sentence_ids[rows]).tolist():
            ordered = sorted(best[sentence], key=lambda candidate: -candidate.score)
            best[sentence] = list(_first_of_each_text(ordered) if distinct else ordered)[:count]
    return dict(best)


def _first_of_each_text(candidates: Iterable[Ranked]) -> Iterable[Ranked]:
    first: dict[bytes, Ranked] = {}
    for candidate in candidates:
        first.setdefault(candidate.text, candidate)
    return first.values()

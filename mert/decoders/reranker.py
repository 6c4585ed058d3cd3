"""A decoder that chooses among given candidates."""

from collections.abc import Iterator, Sequence
from itertools import chain

from extractor.arrays import Offsets
from extractor.corpus.candidates import Candidates, with_same_features
from extractor.errors import InputError
from extractor.parallel.threads import Workers
from extractor.readers.formats.nbest import read_nbest
from mert.decoders.base import Ranked, Request, print_features
from mert.reranking.choosing import Leaders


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
        """Returns each sentence's best candidates. Memory follows their number, not the lists."""
        leaders = Leaders(request.weights, _printed_features, request.count, request.is_distinct)
        for batch in with_same_features(self._batches):
            leaders.add(batch)
        best = leaders.of_sentence
        end = max(best) + 1 if request.end is None else request.end
        lists = []
        for sentence in range(request.first, end):
            if sentence not in best:
                raise InputError(f"there is no candidate for sentence {sentence} (ids count from 0)", self.paths[0])
            choices = best.pop(sentence)
            lists.append(
                [Ranked(text.encode(errors="surrogateescape"), features, score) for text, score, _, features in choices]
            )
        return lists


def _printed_features(batch: Candidates, rows: Offsets) -> Iterator[bytes]:
    return print_features(batch.feature_names, batch.features[rows], batch.sparse.take(rows))

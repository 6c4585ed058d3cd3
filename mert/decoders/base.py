"""What multimert-decode asks of a decoder."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from extractor.arrays import Floats
from extractor.moses.block_text import RowPrinter
from extractor.parallel.threads import Workers
from extractor.sparse import SparseRows
from mert.weights import Weights


@dataclass(frozen=True)
class Request:
    """Says which sentences to decode, under which weights, and how many candidates each needs."""

    weights: Weights
    count: int  # of candidates for each sentence
    is_distinct: bool
    first: int  # the first sentence's number
    end: int | None  # the number after the last sentence's, or None for all that follow


@dataclass(frozen=True, slots=True)
class Ranked:
    """Holds one candidate as an n-best list prints it."""

    text: bytes
    features: bytes  # as in an n-best list
    score: float


class BuiltInDecoder(Protocol):
    """Answers the decoder protocol for `multimert-decode`."""

    paths: Sequence[str]

    def feature_names(self, workers: Workers) -> Sequence[str]:
        """Returns the features' names. A decoder is asked for them first."""

    def decode(self, request: Request, workers: Workers) -> list[list[Ranked]]:
        """Returns each sentence's candidates, the best first."""


def print_features(names: Sequence[str], features: Floats, sparse_rows: SparseRows) -> Iterator[bytes]:
    """Yields each hypothesis' feature field, as Moses writes it."""
    placeholders = []
    for name in names:
        escaped = name.encode(errors="surrogateescape").replace(b"%", b"%%")
        label, _, index = escaped.rpartition(b"_")
        placeholders.append(label + b"= %s" if label and index == b"0" else b"%s")
    template = b" ".join(placeholders)
    (rows,) = RowPrinter(features, sparse_rows).print_blocks(np.array([0, len(features)]))
    for row in rows.split(b"\n")[:-1]:
        *dense, sparse = row.split(b" ", len(names))
        sparse_fields = [b"= ".join(pair.rsplit(b"=", 1)) for pair in sparse.split()]
        yield b" ".join([template % tuple(dense), *sparse_fields])


def nbest_line(sentence: int, candidate: Ranked) -> bytes:
    """Returns the candidate's line of an n-best list."""
    text = candidate.text.replace(b"|||", b"| | |")  # `|||` would end the field
    return b"%d ||| %s ||| %s ||| %g\n" % (sentence, text, candidate.features, candidate.score)

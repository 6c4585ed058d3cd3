"""What multimert-decode asks of a decoder."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from extractor.native.workers import Workers
from mert.weights import Weights


@dataclass(frozen=True)
class Request:
    weights: Weights
    count: int  # of candidates for each sentence
    is_distinct: bool
    first: int  # sentence
    end: int | None  # None for all that follow


@dataclass(frozen=True, slots=True)
class Ranked:
    text: bytes
    features: bytes  # as in an n-best list
    score: float


class Decoder(Protocol):
    paths: Sequence[str]

    def feature_names(self, workers: Workers) -> Sequence[str]:
        """It is asked first."""

    def decode(self, request: Request, workers: Workers) -> list[list[Ranked]]:
        """Each sentence's candidates, the best first."""

from collections.abc import Iterable, Sequence

from typing_extensions import disjoint_base

from extractor.arrays import Doubles
from extractor.metrics.base import Metric

@disjoint_base
class Merge(Metric):
    members: tuple[Metric, ...]
    def __init__(self, members: Iterable[Metric], weights: Sequence[float]) -> None: ...
    def columns_of(self, position: int) -> range: ...
    def member_scores(self, totals: Doubles) -> list[float]: ...

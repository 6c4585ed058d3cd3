from collections.abc import Iterable, Sequence

from extractor.arrays import Doubles
from extractor.metrics.base import Metric

class Merge(Metric):
    members: tuple[Metric, ...]
    def __init__(self, members: Iterable[Metric], weights: Sequence[float], labels: Sequence[str] = ...) -> None: ...
    def columns_of(self, position: int) -> range: ...
    def member_scores(self, totals: Doubles) -> list[float]: ...

from typing_extensions import disjoint_base

from extractor.arrays import Doubles, Floats
from extractor.metrics.base import Metric

@disjoint_base
class ErrorSurface:
    def sweep(
        self,
        metric: Metric,
        statistics: Floats,
        origin_totals: Doubles,
        lowest: float = ...,
        highest: float = ...,
        wanted: float = ...,
    ) -> Doubles: ...

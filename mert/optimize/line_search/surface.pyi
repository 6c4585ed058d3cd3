from extractor.arrays import Doubles, Floats
from extractor.metrics.base import Metric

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

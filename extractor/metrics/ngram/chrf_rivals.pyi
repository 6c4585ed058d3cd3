from extractor.metrics.base import WordMetric
from extractor.metrics.rivals import RivalKernel

class ChrfRivals(RivalKernel):
    def __init__(self, metric: WordMetric, aggregate: bool = ...) -> None: ...

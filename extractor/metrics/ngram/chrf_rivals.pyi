from typing import final

from extractor.metrics.base import WordMetric
from extractor.metrics.rivals import RivalKernel

@final
class ChrfRivals(RivalKernel):
    def __init__(self, metric: WordMetric, aggregate: bool = ...) -> None: ...

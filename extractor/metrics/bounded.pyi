from typing_extensions import disjoint_base

from extractor.metrics.base import Metric

@disjoint_base
class Bounded(Metric):
    def __init__(self, goal: Metric, guard: Metric, floor: float) -> None: ...

from extractor.metrics.base import Metric

class Bounded(Metric):
    def __init__(self, goal: Metric, guard: Metric, floor: float) -> None: ...

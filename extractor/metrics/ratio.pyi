from extractor.arrays import Doubles, Floats
from extractor.metrics.base import Metric
from extractor.text.style import TextStyle

class Ratio(Metric):
    def __init__(self, style: TextStyle | None = ..., part: str = ...) -> None: ...
    @staticmethod
    def rows_for_mean(scores: Doubles | Floats) -> Floats: ...

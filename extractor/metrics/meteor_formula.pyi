from collections.abc import Sequence

from extractor.alignment.matcher import Judge
from extractor.metrics.base import Metric
from extractor.text.style import TextStyle

class MeteorFormula(Metric):
    def __init__(self, style: TextStyle, parameters: Sequence[float], weights: Sequence[float]) -> None: ...

class MeteorJudge(Judge):
    def __init__(self, stages: Sequence[str]) -> None: ...

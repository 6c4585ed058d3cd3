from collections.abc import Sequence
from typing import final

from extractor.metrics.base import Metric
from extractor.metrics.meteor.alignment.matcher import MatchKernel
from extractor.text.style import TextStyle

class MeteorFormula(Metric):
    def __init__(self, style: TextStyle, parameters: Sequence[float], weights: Sequence[float]) -> None: ...

@final
class MeteorKernel(MatchKernel):
    def __init__(self, stages: Sequence[str]) -> None: ...

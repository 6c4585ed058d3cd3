from extractor.metrics.base import Metric
from extractor.text.style import TextStyle

class Parts(Metric):
    def __init__(self, style: TextStyle | None = ...) -> None: ...

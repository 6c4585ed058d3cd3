from extractor.metrics.base import Metric
from extractor.text.style import TextStyle

class Nist(Metric):
    def __init__(self, style: TextStyle = ...) -> None: ...

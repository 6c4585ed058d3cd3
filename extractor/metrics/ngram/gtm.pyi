from extractor.metrics.base import WordMetric
from extractor.text.style import TextStyle

class Gtm(WordMetric):
    def __init__(self, style: TextStyle = ..., exponent: int = ...) -> None: ...

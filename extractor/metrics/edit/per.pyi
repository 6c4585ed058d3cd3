from extractor.metrics.base import WordMetric
from extractor.text.style import TextStyle

class Per(WordMetric):
    def __init__(self, style: TextStyle = ...) -> None: ...

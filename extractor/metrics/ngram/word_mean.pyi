from extractor.metrics.base import WordMetric
from extractor.text.style import TextStyle

class WordMean(WordMetric):
    def __init__(self, style: TextStyle = ...) -> None: ...

class PairKernel: ...

from extractor.metrics.base import WordMetric
from extractor.text.style import TextStyle

class EditRate(WordMetric):
    counts: int
    def __init__(self, style: TextStyle = ...) -> None: ...

class BitVectorKernel: ...

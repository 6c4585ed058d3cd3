from extractor.metrics.base import WordMetric
from extractor.text.style import TextStyle

LENGTH_RULES: dict[str, int]

class Bleu(WordMetric):
    def __init__(self, style: TextStyle = ..., reflen: str = ..., smooth: str = ...) -> None: ...

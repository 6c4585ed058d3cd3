from typing_extensions import disjoint_base

from extractor.metrics.base import WordMetric
from extractor.text.style import TextStyle

@disjoint_base
class Gtm(WordMetric):
    def __init__(self, style: TextStyle = ..., exponent: int = ...) -> None: ...

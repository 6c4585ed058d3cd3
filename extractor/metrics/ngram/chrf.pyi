from typing_extensions import disjoint_base

from extractor.metrics.base import WordMetric
from extractor.text.style import TextStyle

@disjoint_base
class Chrf(WordMetric):
    def __init__(
        self, style: TextStyle = ..., char_order: int = ..., word_order: int = ..., beta: float = ...
    ) -> None: ...

class ChrfPlusPlus(Chrf): ...

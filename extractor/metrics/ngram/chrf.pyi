from extractor.metrics.base import WordMetric
from extractor.text.style import TextStyle

class Chrf(WordMetric):
    character_orders: int
    word_orders: int
    def __init__(
        self, style: TextStyle = ..., char_order: int = ..., word_order: int = ..., beta: float = ...
    ) -> None: ...

class ChrfPlusPlus(Chrf): ...

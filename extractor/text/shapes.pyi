from collections.abc import Callable
from typing import final

PROBE: str
KIND_OF_ANSWER: dict[str, int]

@final
class ShapeTokeniser:
    def __init__(self, split: Callable[[str, bool, bool], str]) -> None: ...
    def __call__(self, text: bytes) -> bytes: ...

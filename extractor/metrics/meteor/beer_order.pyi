from collections.abc import Sequence
from typing import final

from extractor.metrics.meteor.alignment.matcher import MatchKernel

ORDER_PARTS: tuple[str, ...]

@final
class BeerKernel(MatchKernel):
    def __init__(self, stages: Sequence[str]) -> None: ...

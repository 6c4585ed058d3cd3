from collections.abc import Sequence

from extractor.metrics.meteor.alignment.matcher import MatchKernel

ORDER_PARTS: tuple[str, ...]

class BeerKernel(MatchKernel):
    def __init__(self, stages: Sequence[str]) -> None: ...

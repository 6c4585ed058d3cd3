from collections.abc import Sequence

from extractor.alignment.matcher import Judge

ORDER_PARTS: tuple[str, ...]

class BeerJudge(Judge):
    def __init__(self, stages: Sequence[str]) -> None: ...

from collections.abc import Sequence

from extractor.alignment.matcher import Judge
from extractor.arrays import Ids, Offsets

class LinkJudge(Judge):
    def __init__(self, stages: Sequence[str]) -> None: ...

def build_slots(links: Ids, lengths: Offsets, orders: Offsets) -> tuple[Ids, Offsets]: ...

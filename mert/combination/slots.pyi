from collections.abc import Sequence
from typing import final

from extractor.arrays import Ids, Offsets
from extractor.metrics.meteor.alignment.matcher import MatchKernel

@final
class LinkKernel(MatchKernel):
    def __init__(self, stages: Sequence[str]) -> None: ...

def build_slots(links: Ids, lengths: Offsets, orders: Offsets) -> tuple[Ids, Offsets]: ...

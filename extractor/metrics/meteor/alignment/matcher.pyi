from typing import final

from extractor.arrays import Floats
from extractor.metrics.meteor.alignment.segment_pairs import SegmentPairs

@final
class Matcher:
    def __init__(self, pairs: SegmentPairs) -> None: ...

class MatchKernel:
    def rows(self, pairs: SegmentPairs, width: int) -> Floats: ...

from extractor.arrays import Floats
from extractor.metrics.meteor.alignment.segment_pairs import SegmentPairs

class MatchKernel:
    def rows(self, pairs: SegmentPairs, width: int) -> Floats: ...

from extractor.alignment.pairs import Pairs
from extractor.arrays import Floats

class Judge:
    def rows(self, pairs: Pairs, width: int) -> Floats: ...

from typing_extensions import disjoint_base

from extractor.arrays import Doubles, Floats, Offsets
from extractor.sparse import SparseRows

@disjoint_base
class FeatureMatrix:
    dense_count: int
    column_count: int
    max_deltas: int
    def __init__(self, dense: Floats, sparse: SparseRows) -> None: ...
    def scores(self, weights: Doubles) -> Doubles: ...
    def best_rows(self, offsets: Offsets, weights: Doubles) -> Offsets: ...
    def padded(self, weights: Doubles) -> Doubles: ...

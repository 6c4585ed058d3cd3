from extractor.arrays import Doubles, Offsets, Structs
from extractor.metrics.base import Metric
from extractor.pool import Pool
from mert.optimize.ranking import FeatureMatrix

def sample_pairs(pool: Pool, sentences: range, metric: Metric, seed: int, smooth_length: bool) -> Offsets: ...

class Differences:
    offsets: Offsets
    terms: Structs
    column_count: int
    def __init__(self, features: FeatureMatrix, pairs: Offsets) -> None: ...
    def logistic_loss(self, weights: Doubles) -> tuple[float, Doubles]: ...

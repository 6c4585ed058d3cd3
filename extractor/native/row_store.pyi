import numpy as np
from numpy.typing import NDArray

from extractor.arrays import Floats, Ids, Offsets

class RowStore:
    count: int
    def __init__(self, feature_count: int, statistic_count: int, keep_duplicates: bool) -> None: ...
    def add(
        self,
        sentence_ids: Ids,
        features: Floats,
        statistics: Floats,
        sparse_offsets: Offsets,
        sparse_entries: NDArray[np.void],
    ) -> Ids: ...
    def take_arrays(self) -> tuple[Ids, Floats, Floats, Offsets, NDArray[np.void]]: ...

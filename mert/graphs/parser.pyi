import numpy as np

from extractor.arrays import Floats, Ids, Offsets, Structs
from extractor.sparse import SparseRows

ORIGIN: str
LINE: np.dtype[np.void]

def scan(text: bytes) -> Structs: ...
def read_arcs(
    text: bytes, rests: Offsets, width: int, bars_in_word: int
) -> tuple[Floats, SparseRows, Ids, Offsets, list[bytes]]: ...

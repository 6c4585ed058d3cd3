import numpy as np
from numpy.typing import NDArray

BUCKET_BITS: int

def phrase_key(phrase: bytes) -> int: ...
def keyed_lines(text: bytes) -> NDArray[np.void]: ...

class Paraphrases:
    longest: int
    entry_count: int
    def __init__(self, **arrays: NDArray[np.generic]) -> None: ...

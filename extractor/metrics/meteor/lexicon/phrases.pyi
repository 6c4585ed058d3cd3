from typing import final

import numpy as np
from numpy.typing import NDArray

from extractor.arrays import Structs

BUCKET_BITS: int

def phrase_key(phrase: bytes) -> int: ...
def no_prefixes() -> NDArray[np.uint8]: ...
def keyed_lines(text: bytes, prefixes: NDArray[np.uint8] | None = ...) -> Structs: ...

@final
class Paraphrases:
    longest: int
    entry_count: int
    def __init__(self, **arrays: NDArray[np.generic]) -> None: ...

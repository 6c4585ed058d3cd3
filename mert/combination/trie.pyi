from collections.abc import Sequence
from typing import final

from extractor.arrays import Doubles, Ids

@final
class Trie:
    parents: Ids
    suffixes: Ids
    orders: Ids
    counts: Ids
    start: int
    def __init__(self, lines: Sequence[Ids], orders: int) -> None: ...
    def summed_over_suffixes(self, values: Doubles) -> Doubles: ...

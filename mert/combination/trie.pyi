from collections.abc import Sequence

from extractor.arrays import Doubles, Ids

class Trie:
    parents: Ids
    suffixes: Ids
    orders: Ids
    counts: Ids
    def __init__(self, lines: Sequence[Ids], orders: int) -> None: ...
    def summed_over_suffixes(self, values: Doubles) -> Doubles: ...

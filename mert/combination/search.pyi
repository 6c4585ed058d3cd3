from extractor.arrays import Doubles, Ids, Offsets
from mert.combination.networks import Networks
from mert.combination.trie import Trie

def best_paths(
    networks: Networks,
    slot_offsets: Offsets,
    arc_scores: Doubles,
    trie: Trie,
    ngram_scores: Doubles,
    count: int,
    beam: int,
) -> tuple[Ids, Ids, Offsets]: ...

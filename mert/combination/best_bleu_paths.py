"""Each network's path of best sentence BLEU."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from extractor.arrays import Mask
from extractor.metrics.ngram.sentence_bleu import SentenceBleu
from extractor.text.references import References
from extractor.text.segments import Segments
from extractor.text.style import NONE, TextStyle
from mert.combination.features import ORDERS
from mert.combination.networks import Networks
from mert.combination.search import best_paths
from mert.combination.spelling import tokens_of
from mert.combination.trie import Trie

CANDIDATES = 20
WORD_COST = 0.25  # against 1 for each matching n-gram
VOTE_GAIN = 0.5  # where the references do not care, the systems decide


def oracle_arcs(networks: Networks, references: Sequence[str]) -> Mask:
    """BLEU is no sum over arcs. So a count of matching n-grams proposes paths, and BLEU chooses among them."""
    numbers = {word: number for number, word in enumerate(networks.vocabulary)}
    lines = [[numbers.get(token.word, len(numbers)) for token in tokens_of(line)] for line in references]
    trie = Trie([np.array(line, np.int32) for line in lines], ORDERS)
    gains = trie.summed_over_suffixes((trie.orders > 0).astype(np.float64))
    arc_scores = VOTE_GAIN * networks.votes().mean(axis=1) - WORD_COST * (networks.arc_words >= 0)

    texts = [("references", [" ".join(map(str, line))]) for line in lines]
    bleu_of = SentenceBleu(TextStyle(tokenize=NONE), "closest").prepare(References(texts))
    is_chosen = np.zeros(len(arc_scores), bool)
    for network in range(len(networks.outputs)):
        own = networks.slot_offsets[network : network + 2]
        arcs, _, offsets = best_paths(networks, own, arc_scores, trie, gains, CANDIDATES)
        paths = np.split(arcs, offsets[1:-1])
        words = (networks.arc_words[path].tolist() for path in paths)
        batch = Segments.of_lines("paths", (b" ".join(b"%d" % word for word in line if word >= 0) for line in words))
        batch.sentence_ids[:] = 0
        is_chosen[paths[bleu_of(batch)[:, 0].argmax()]] = True
    return is_chosen

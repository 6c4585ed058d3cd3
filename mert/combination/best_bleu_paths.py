"""Each network's path of best sentence BLEU."""

from collections.abc import Sequence

import numpy as np

from extractor.arrays import Ids, Mask
from extractor.corpus.references import References
from extractor.metrics.ngram.sentence_bleu import SentenceBleu
from extractor.text.segments import Segments
from extractor.text.style import NONE, TextStyle
from mert.combination.features import ORDERS
from mert.combination.networks import Networks
from mert.combination.search import best_paths
from mert.combination.spelling import words_of
from mert.combination.trie import Trie

CANDIDATES = 20
WORD_COST = 0.25  # against 1 for each matching n-gram
VOTE_GAIN = 0.5  # for an arc that all systems vote for; it decides where the references do not


def oracle_arcs(networks: Networks, references: Sequence[str], primaries: Sequence[int]) -> Mask:
    """Marks the arcs of the path of best sentence BLEU, approximately, in the network of each of these primaries.

    BLEU is not a sum over arcs, so the search cannot maximise it. Instead it finds the CANDIDATES best paths by a count
    of n-grams that match the references, and BLEU chooses among those.
    """
    numbers = {word: number for number, word in enumerate(networks.vocabulary)}
    unknown = len(numbers)
    lines = [[numbers.get(word, unknown) for word in words_of(line)] for line in references]
    trie = Trie([np.array(line, np.int32) for line in lines], ORDERS)
    gains = trie.summed_over_suffixes((trie.orders > 0).astype(np.float64))
    word_costs = np.where(networks.arc_words >= 0, WORD_COST, 0)
    arc_scores = VOTE_GAIN * networks.votes().mean(axis=1) - word_costs

    texts = [("references", [" ".join(map(str, line))]) for line in lines]
    bleu_of = SentenceBleu(TextStyle(tokenize=NONE), "closest").prepare(References(texts))
    is_chosen = np.zeros(len(arc_scores), bool)
    for network in primaries:
        slot_range = networks.slot_offsets[network : network + 2]
        arcs, _, offsets = best_paths(networks, slot_range, arc_scores, trie, gains, CANDIDATES, networks.beam)
        paths = np.split(arcs, offsets[1:-1])
        batch = Segments.of_lines("paths", (_as_numbers(networks.arc_words[path]) for path in paths))
        batch.sentence_ids[:] = 0
        best = bleu_of(batch)[:, 0].argmax()
        is_chosen[paths[best]] = True
    return is_chosen


def _as_numbers(words: Ids) -> bytes:
    """Returns a line of the words' numbers, which BLEU compares as it would the words."""
    return b" ".join(b"%d" % word for word in words.tolist() if word >= 0)

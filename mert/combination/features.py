"""The features of a path: sums over its arcs, and over the longest n-gram that ends at each of its words."""

from __future__ import annotations

import numpy as np

from extractor.arrays import Doubles
from mert.combination.networks import NO_WORD, Networks
from mert.combination.trie import Trie

ORDERS = 4
LM_SHARES = np.array([0, 0.1, 0.3, 0.6, 0])  # of each order's relative frequency
LOCAL_VOTING = "LocalVoting"


def start_weights(systems: int, has_voting: bool) -> dict[str, list[float]]:
    """By label, in the order of the features: the arcs' first, and then the n-grams'."""
    of_arcs = {"Votes": [1 / systems] * systems, "Skips": [1.0], "Primary": [0.05], "Words": [0.0]}
    of_ngrams = {"LM": [0.05], "Shared": [0.1] * (ORDERS - 1), "Matches": [0.0] * systems}
    return of_arcs | ({LOCAL_VOTING: [0.05]} if has_voting else {}) | of_ngrams


def arc_features(networks: Networks) -> Doubles:
    votes, is_word = networks.votes(), networks.arc_words >= 0
    skips = votes.mean(axis=1) * (networks.arc_words == NO_WORD)
    departs = ~votes[np.arange(len(votes)), networks.arc_primaries]
    return np.column_stack([votes & is_word[:, None], skips, -1.0 * departs, is_word])


def ngram_features(trie: Trie) -> Doubles:
    """The empty n-gram stands for no word, and has none."""
    counts, has = trie.counts.sum(axis=1), (trie.counts > 0) & (trie.orders > 1)[:, None]
    shared = has.mean(axis=1)[:, None] * (trie.orders[:, None] == np.arange(2, ORDERS + 1))
    likelihood = LM_SHARES[trie.orders] * counts / counts[trie.parents]
    features = trie.summed_over_suffixes(np.column_stack([likelihood, shared, has / (ORDERS - 1)]))
    features[1:, 0] = np.log10(features[1:, 0])
    return features


def feature_names(systems: int, has_voting: bool) -> list[str]:
    """As an n-best list's columns are named."""
    return [f"{label}_{at}" for label, own in start_weights(systems, has_voting).items() for at in range(len(own))]

"""The features of a path: sums over its arcs, and over the longest n-gram that ends at each of its words."""

import numpy as np

from extractor.arrays import Doubles
from mert.combination.networks import NO_WORD, Networks
from mert.combination.trie import Trie

ORDERS = 4
LM_WEIGHTS = np.array([0, 0.1, 0.3, 0.6, 0])  # the language model's interpolation weights, by order from 0
LOCAL_VOTING = "LocalVoting"


def start_weights(systems: int, has_voting: bool) -> dict[str, list[float]]:
    """By label, in the order of the features: the arcs' first, and then the n-grams'."""
    of_arcs = {"Votes": [1 / systems] * systems, "Skips": [1.0], "Primary": [0.05], "Words": [0.0]}
    of_ngrams = {"LM": [0.05], "Shared": [0.1] * (ORDERS - 1), "Matches": [0.0] * systems}
    return of_arcs | ({LOCAL_VOTING: [0.05]} if has_voting else {}) | of_ngrams


def arc_features(networks: Networks) -> Doubles:
    """For each arc: the columns of Votes, Skips, Primary and Words.

    Votes says which systems have the arc's word in its slot. Skips is the share of systems that vote for an arc without
    a word. Primary is -1 if the primary system does not vote for the arc. Words is 1 if it has a word.
    """
    votes, is_word = networks.votes(), networks.arc_words >= 0
    skips = votes.mean(axis=1) * (networks.arc_words == NO_WORD)
    departs = ~votes[np.arange(len(votes)), networks.arc_primaries]
    return np.column_stack([votes & is_word[:, None], skips, -1.0 * departs, is_word])


def ngram_features(trie: Trie) -> Doubles:
    """For each n-gram, as the longest that ends at a word: the columns of LM, Shared and Matches.

    LM is the word's log probability under an interpolated model of the systems' outputs. Shared is, for each order from
    2, the share of systems that have the suffix of that order. Matches is, for each system, the share of those orders
    at which it has the suffix. The empty n-gram stands for an arc without a word, and gets zeros.
    """
    counts, has = trie.counts.sum(axis=1), (trie.counts > 0) & (trie.orders > 1)[:, None]
    shared = has.mean(axis=1)[:, None] * (trie.orders[:, None] == np.arange(2, ORDERS + 1))
    likelihood = LM_WEIGHTS[trie.orders] * counts / counts[trie.parents]
    features = trie.summed_over_suffixes(np.column_stack([likelihood, shared, has / (ORDERS - 1)]))
    features[1:, 0] = np.log10(features[1:, 0])
    return features


def feature_names(systems: int, has_voting: bool) -> list[str]:
    """The features' names, in the form that an n-best list's columns have: `Votes_0` and so on."""
    return [f"{label}_{at}" for label, row in start_weights(systems, has_voting).items() for at in range(len(row))]

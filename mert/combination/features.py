"""The features of a path: sums over its arcs, and over the longest n-gram that ends at each of its words."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from extractor.arrays import Doubles, Mask
from extractor.errors import InputError
from mert.combination.networks import NO_WORD, Networks
from mert.combination.trie import Trie

ORDERS = 4
LM_WEIGHTS = np.array([0, 0.1, 0.3, 0.6, 0])  # the language model's interpolation weights, by order from 0
SHARPNESS_OF_TRUST = 6
LOCAL_VOTING = "LocalVoting"
# docs/combination.md says how these were chosen. They treat all systems alike.
VOTE: dict[str, list[float]] = {
    "Primary": [0.05],
    "TrustedVotes": [1, 0.8],
    "Filled": [0.5],
    "LM": [0.1],
    "TrustedShared": [0.4],
}


def feature_sizes(systems: int, has_voting: bool) -> dict[str, int]:
    """Returns the sizes by label, in the order of the features: the arcs' first, and then the n-grams'."""
    of_arcs = {"Votes": systems, "Skips": 1, "Primary": 1, "Words": 1, "TrustedVotes": 2, "Usage": 1, "Filled": 1}
    of_ngrams = {"LM": 1, "Shared": ORDERS - 1, "Matches": systems, "TrustedShared": 1}
    if has_voting:
        of_arcs[LOCAL_VOTING] = 1
    return of_arcs | of_ngrams


def feature_names(systems: int, has_voting: bool) -> list[str]:
    """Returns the features' names, in the form that an n-best list's columns have: `Votes_0` and so on."""
    return [f"{label}_{at}" for label, size in feature_sizes(systems, has_voting).items() for at in range(size)]


def vote_weights(systems: int, has_voting: bool = False) -> Doubles:
    """Returns the weights of a vote, which treat all systems alike."""
    return _vector(VOTE, systems, has_voting)


def following_weights(leader: int, systems: int, has_voting: bool) -> Doubles:
    """Returns the weights under which one system's words gain, in its order, and all other words lose."""
    is_leader = (np.arange(systems) == leader).tolist()
    return _vector({"Votes": is_leader, "Words": [-0.5], "Matches": is_leader}, systems, has_voting)


def _vector(by_label: Mapping[str, list[float]], systems: int, has_voting: bool) -> Doubles:
    sizes = feature_sizes(systems, has_voting)
    return np.concatenate([by_label.get(label, np.zeros(size)) for label, size in sizes.items()], dtype=np.float64)


def feature_mask(labels: Collection[str], systems: int, has_voting: bool) -> Mask:
    """Returns which features have one of these labels, or are local voting's. Without labels, it marks all."""
    sizes = feature_sizes(systems, has_voting)
    if unknown := sorted(set(labels) - sizes.keys()):
        raise InputError(f"there is no feature {unknown[0]}; they are {', '.join(sizes)}")
    is_marked = [not labels or label in labels or label == LOCAL_VOTING for label in sizes]
    return np.repeat(is_marked, list(sizes.values()))


def plain_vote_weights(systems: int, has_voting: bool) -> Doubles:
    """Returns the weights of a majority vote in the paper's features."""
    weights = {"Votes": [1 / systems] * systems, "Skips": [0.9], "Primary": [0.05], "LM": [0.1]}
    return _vector(weights, systems, has_voting)


def trust_in_systems(networks: Networks, standing: Sequence[float] = ()) -> Doubles:
    """Returns each system's share of the vote in this sentence.

    It is the system's `standing` times exp(SHARPNESS_OF_TRUST * its mean likeness to the others). In a second round the
    others count by their own trust, so that bad outputs do not vouch for each other.
    """
    prior = np.array(standing or [1.0] * len(networks.outputs))
    trust: Doubles = prior
    for _ in range(2):
        agreement = ((networks.likeness * trust).sum(axis=1) - trust) / (trust.sum() - trust)
        trust = prior * np.exp(SHARPNESS_OF_TRUST * agreement)
    return trust / float(trust.sum())


def arc_features(networks: Networks, trust: Doubles, usage: Mapping[str, float]) -> Doubles:
    """Returns for each arc: the columns of Votes, Skips, Primary, Words, TrustedVotes, Usage and Filled.

    Votes says which systems have the arc's word in its slot. Skips is the share of systems that vote for an arc without
    a word. Primary is -1 if the primary system does not vote for the arc. Words is 1 if it has a word. TrustedVotes is
    the trust in the systems that vote for it, in one column for words and in one for none. Usage is its word's.
    Filled is -1 for no word in a slot where most systems have one, however they differ on which.
    """
    votes = networks.votes()
    is_word = networks.arc_words >= 0
    is_skip = networks.arc_words == NO_WORD
    has_primary_vote = votes[np.arange(len(votes)), networks.arc_primaries]
    trusted = (votes * trust).sum(axis=1)
    usage_of_word = np.array([*(usage.get(word, 0.0) for word in networks.vocabulary), 0, 0])  # then END and NO_WORD
    is_slot_filled = 2 * (networks.slot_words >= 0).sum(axis=1) > len(trust)
    columns = [
        votes & is_word[:, None],  # Votes
        np.where(is_skip, votes.mean(axis=1), 0),  # Skips
        np.where(has_primary_vote, 0, -1),  # Primary
        is_word,  # Words
        np.where(is_word, trusted, 0),  # TrustedVotes
        np.where(is_skip, trusted, 0),
        usage_of_word[networks.arc_words],  # Usage
        np.where(is_slot_filled[networks.arc_slots] & is_skip, -1, 0),  # Filled
    ]
    return np.column_stack(columns)


def ngram_features(trie: Trie, trust: Doubles) -> Doubles:
    """Returns the columns of LM, Shared, Matches and TrustedShared for a word at which each n-gram is the longest.

    LM is the word's log probability under an interpolated model of the systems' outputs. Shared is, for each order from
    2, the share of systems that have the suffix of that order. Matches is, for each system, the share of those orders
    at which it has the suffix, and TrustedShared is its mean by trust. The empty n-gram stands for an arc without a
    word, and gets zeros.
    """
    counts = trie.counts.sum(axis=1)
    likelihood = LM_WEIGHTS[trie.orders] * counts / counts[trie.parents]
    system_has = (trie.counts > 0) & (trie.orders > 1)[:, None]
    is_of_order = trie.orders[:, None] == np.arange(2, ORDERS + 1)
    shared = np.where(is_of_order, system_has.mean(axis=1)[:, None], 0)
    matches = system_has / (ORDERS - 1)
    trusted_shared = (matches * trust).sum(axis=1)
    features = trie.summed_over_suffixes(np.column_stack([likelihood, shared, matches, trusted_shared]))
    features[1:, 0] = np.log10(features[1:, 0])
    return features

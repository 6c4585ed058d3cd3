"""Local voting: a feed-forward network that sees every system's word in a slot, and judges which word is right."""

import json
import warnings
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from io import BytesIO
from typing import Any, Self

import numpy as np

from extractor.arrays import Doubles, Floats, Mask
from extractor.errors import InputError
from extractor.extras import require
from mert.combination.networks import START, Networks
from mert.combination.word_classes import CLASSES

FORMS = UNIGRAM, BIGRAM = "unigram", "bigram"  # the second also sees each system's word before
ALL_CLASSES = CLASSES - START  # with those of NO_WORD, END and START, which count from the end
HIDDEN = 32
EPOCHS = 5
PENALTY = 1e-2
BATCH_SIZE = 500
LEARNING_RATE = 3e-3
KNOWN_COLUMNS = 8  # the arc's features but Votes, and its word pair's support
Examples = tuple[Any, Mask]  # a sparse row for each arc, and whether each is on the best path


@dataclass(frozen=True)
class LocalVoting:
    """Holds the network of local voting (Freitag, Peter, Peitz, Feng and Ney 2015), and its word classes."""

    form: str
    classes: Mapping[str, int]
    hidden_weights: Floats
    hidden_bias: Floats
    output_weights: Floats

    @classmethod
    def train(cls, form: str, classes: Mapping[str, int], examples: Sequence[Examples], seed: int) -> Self:
        """Fits the network to the examples."""
        from scipy.sparse import vstack
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.neural_network import MLPClassifier

        labels = np.concatenate([np.empty(0, bool), *(is_best for _, is_best in examples)])
        if not len(labels):
            raise InputError("the systems differ on too few lines for local voting to learn from; train without it")
        network = MLPClassifier([HIDDEN], alpha=PENALTY, max_iter=EPOCHS, random_state=seed)
        network.set_params(batch_size=min(BATCH_SIZE, len(labels)), learning_rate_init=LEARNING_RATE)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # stopping early is the aim
            network.fit(vstack([inputs for inputs, _ in examples]), labels)
        return cls(form, classes, network.coefs_[0], network.intercepts_[0], network.coefs_[1][:, 0])

    @classmethod
    def mean_of(cls, votings: Sequence[Self]) -> Self:
        """Returns one wide network whose logits are the mean of theirs."""
        hidden_weights = np.hstack([voting.hidden_weights for voting in votings])
        hidden_bias = np.concatenate([voting.hidden_bias for voting in votings])
        output_weights = np.concatenate([voting.output_weights for voting in votings]) / len(votings)
        return cls(votings[0].form, votings[0].classes, hidden_weights, hidden_bias, output_weights)

    def log_probabilities(self, networks: Networks, arc_features: Doubles) -> Doubles:
        """Returns each arc's logit minus the highest in its slot, so that more slots cost a network nothing."""
        is_contested = _is_contested(networks)
        logits = np.zeros(len(networks.arc_words))
        inputs = _inputs(networks, arc_features, is_contested, self.form, self.classes)
        hidden = np.maximum(inputs @ self.hidden_weights + self.hidden_bias, 0)
        logits[is_contested] = hidden @ self.output_weights
        highest_in_slot = np.maximum.reduceat(logits, networks.arc_offsets[:-1])
        return logits - highest_in_slot[networks.arc_slots]

    def to_bytes(self) -> bytes:
        """Returns the content of voting.npz."""
        arrays = {name: getattr(self, name) for name in ("hidden_weights", "hidden_bias", "output_weights")}
        file = BytesIO()
        np.savez(file, header=np.array(json.dumps([self.form, self.classes])), **arrays)
        return file.getvalue()

    @classmethod
    def read(cls, path: str, systems: int) -> Self:
        """Reads a voting.npz, which must be for so many systems."""
        require("learn", "local voting")
        try:
            with open(path, "rb") as file, np.load(file, allow_pickle=False) as arrays:
                form, classes = json.loads(str(arrays["header"]))
                voting = cls(form, classes, arrays["hidden_weights"], arrays["hidden_bias"], arrays["output_weights"])
        except (ValueError, TypeError, KeyError, EOFError, zipfile.BadZipFile):
            raise InputError("the file is damaged; train again", path) from None
        if len(voting.hidden_weights) == _width(systems, form) - KNOWN_COLUMNS:  # of the models' versions 1 and 2
            voting = replace(voting, hidden_weights=np.pad(voting.hidden_weights, ((0, KNOWN_COLUMNS), (0, 0))))
        if len(voting.hidden_weights) != _width(systems, form):
            raise InputError(f"this network is not for {systems} systems", path)
        return voting


def examples_of(
    networks: Networks, arc_features: Doubles, is_best: Mask, form: str, classes: Mapping[str, int]
) -> Examples:
    """Returns the arcs of the slots in which the systems disagree and `is_best` marks one, with those marks."""
    is_judged = np.logical_or.reduceat(is_best, networks.arc_offsets[:-1])[networks.arc_slots]
    arcs = _is_contested(networks) & is_judged
    return _inputs(networks, arc_features, arcs, form, classes), is_best[arcs]


def _is_contested(networks: Networks) -> Mask:
    """Returns, for each arc, whether its slot has other arcs."""
    return (np.diff(networks.arc_offsets) > 1)[networks.arc_slots]


def _width(systems: int, form: str) -> int:
    words = 1 + (2 * systems if form == BIGRAM else systems)
    return 2 * systems + words * ALL_CLASSES + KNOWN_COLUMNS


def _inputs(networks: Networks, arc_features: Doubles, arcs: Mask, form: str, classes: Mapping[str, int]) -> Any:
    """Returns the classifier's input: a sparse row for each of the marked arcs.

    It has the systems that vote for the arc, which one is the primary if that is among them, the class of the arc's
    word, and the class of each system's word in the slot. The bigram form adds that of each system's previous word.
    Last come the arc's other features, and how many of its voters agree on the word before.
    """
    from scipy.sparse import csr_matrix

    of_words = [classes.get(word, 0) for word in networks.vocabulary]
    class_of = np.array([*of_words, *range(CLASSES, ALL_CLASSES)])
    slots = networks.arc_slots[arcs]
    systems = len(networks.outputs)
    votes = networks.votes()[arcs]
    row_count = len(votes)
    primaries = networks.arc_primaries[arcs]
    previous = networks.previous_words[slots]
    context = networks.slot_words[slots]
    if form == BIGRAM:
        context = np.hstack([context, previous])
    words = np.column_stack([networks.arc_words[arcs], context])

    both_vote = votes[:, :, None] & votes[:, None, :]
    agree_on_previous = both_vote & (previous[:, :, None] == previous[:, None, :])
    pair_support = agree_on_previous.sum(axis=2).max(axis=1) / systems

    # Every row has equally many entries. These are their columns and their values, part by part.
    width = _width(systems, form)
    columns = [
        np.broadcast_to(np.arange(systems), votes.shape),
        systems + primaries,
        2 * systems + ALL_CLASSES * np.arange(words.shape[1]) + class_of[words],
        np.broadcast_to(np.arange(width - KNOWN_COLUMNS, width), (row_count, KNOWN_COLUMNS)),
    ]
    values = [
        votes,
        votes[np.arange(row_count), primaries],
        np.column_stack([np.ones(row_count), np.full(context.shape, 1 / systems)]),
        np.column_stack([arc_features[arcs, systems:], pair_support]),
    ]
    entries = np.column_stack(values).astype(np.float32)
    row_starts = np.arange(row_count + 1) * entries.shape[1]
    return csr_matrix((entries.ravel(), np.column_stack(columns).ravel(), row_starts), (row_count, width))

"""One sentence's confusion networks: one for each system as the primary."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from extractor.arrays import Doubles, Ids, Mask, Offsets
from extractor.metrics.meteor.alignment.segment_pairs import SegmentPairs
from extractor.metrics.meteor.lexicon.lexicon import Lexicon
from mert.combination.slots import LinkKernel, build_slots

# In place of a word's number.
NO_WORD = -1
END = -2
START = -3
LONGEST_SMALL_WORD = 3  # letters
MAX_LATTICE_EDGES = 2_000_000


@dataclass(frozen=True)
class Networks:
    """Holds the networks' slots end to end. An arc is a slot's distinct word, and each last slot holds only END."""

    vocabulary: Sequence[str]
    outputs: Sequence[Ids]  # each system's words
    slot_offsets: Offsets  # for each network
    slot_words: Ids  # (slots, systems)
    slot_positions: Ids  # (slots, systems): that word's place in that system's output, or -1
    previous_words: Ids  # (slots, systems): the word before, in that system's output
    arc_offsets: Offsets  # for each slot
    arc_words: Ids
    likeness: Doubles  # (systems, systems): the share of two outputs' words that are aligned; 1 if both are empty

    @classmethod
    def of(cls, outputs: Sequence[Sequence[str]], lexicon: Lexicon) -> Self:
        """Aligns all pairs of outputs, and builds a network on each.

        The outputs most like the primary join it first.
        """
        numbers: dict[str, int] = {}
        lines = []
        for output in outputs:
            word_numbers = [numbers.setdefault(word, len(numbers)) for word in output]
            lines.append(np.array(word_numbers, np.int32))
        lengths = np.array(list(map(len, lines)))
        systems = np.arange(len(lines))
        padded = np.full((len(lines), lengths.max() + 2), NO_WORD, np.int32)  # so that the index -1 gives NO_WORD
        padded[:, 0] = START
        for row, line in zip(padded, lines, strict=True):
            row[1 : len(line) + 1] = line

        links = _links(outputs, lexicon)
        together = lengths + lengths[:, None]
        likeness = np.where(together, 2 * (links >= 0).sum(axis=2) / np.maximum(together, 1), 1)
        np.fill_diagonal(likeness, 1)
        orders = np.argsort(-(likeness + np.eye(len(lines))), axis=1, kind="stable")
        positions, offsets = build_slots(links, lengths, orders)

        def words_at(shift: int) -> Ids:
            """Returns each slot's words from `padded`, with a slot of END after each network."""
            words = padded[systems, np.where(positions < 0, -1, positions + shift)]
            return np.insert(words, offsets[1:], END, axis=0)

        slot_words = words_at(1)
        ordered = np.sort(slot_words, axis=1)
        is_new = np.diff(ordered, axis=1, prepend=START) != 0
        return cls(
            vocabulary=list(numbers),
            outputs=lines,
            slot_offsets=offsets + np.arange(len(offsets)),
            slot_words=slot_words,
            slot_positions=np.insert(positions, offsets[1:], -1, axis=0),
            previous_words=words_at(0),
            arc_offsets=np.append(0, is_new.sum(axis=1).cumsum()),
            arc_words=ordered[is_new],
            likeness=likeness,
        )

    @property
    def beam(self) -> int:
        """Returns how many contexts the search may keep in a slot. Each has an edge for each of the slot's arcs."""
        return MAX_LATTICE_EDGES // len(self.arc_words)

    @cached_property
    def arc_slots(self) -> Offsets:
        """Returns each arc's slot."""
        return np.repeat(np.arange(len(self.slot_words)), np.diff(self.arc_offsets))

    @property
    def arc_primaries(self) -> Offsets:
        """Returns, for each arc, its network, which is also the number of its primary system."""
        return np.repeat(np.arange(len(self.outputs)), np.diff(self.arc_offsets[self.slot_offsets]))

    def votes(self) -> Mask:
        """Returns an array (arcs, systems): whether the system has the arc's word in its slot."""
        return np.asarray(self.slot_words[self.arc_slots] == self.arc_words[:, None])

    def words_of(self, arcs: Ids) -> list[str]:
        """Returns the words along a path's arcs."""
        return [self.vocabulary[word] for word in self.arc_words[arcs].tolist() if word >= 0]


def _links(outputs: Sequence[Sequence[str]], lexicon: Lexicon) -> Ids:
    """Returns an array (system, other system, position): the position of the word's partner in the other output, or -1.

    Meteor aligns all that it can. But a short word whose link is out of line with its neighbours' is likely another use
    of that word, so such links are dropped.
    """
    width = max(map(len, outputs)) + 1
    first, second = np.triu_indices(len(outputs), 1)
    lines = [" ".join(words).encode() for words in outputs]
    pairs = SegmentPairs.of(lexicon, lines, first, second)
    partners = LinkKernel(lexicon.modules).rows(pairs, width).astype(np.int32) - 1

    is_small = np.zeros((len(outputs), width), bool)
    for row, words in zip(is_small, outputs, strict=True):
        row[: len(words)] = [len(word) <= LONGEST_SMALL_WORD for word in words]
    partners[is_small[second] & _is_outlier(partners)] = -1

    links = np.full((len(outputs), len(outputs), width), -1, np.int32)
    pair, position = np.nonzero(partners >= 0)
    links[second, first] = partners
    links[first[pair], second[pair], partners[pair, position]] = position
    return links


def _is_outlier(partners: Ids) -> Mask:
    """Marks the links that point neither between the targets of the links before and after them, nor near either."""
    rows = np.arange(len(partners))[:, None]
    width = partners.shape[1]
    padded = np.pad(partners, ((0, 0), (1, 1)), constant_values=((0, 0), (-1, width)))
    positions = np.arange(width + 2)
    last_linked = np.maximum.accumulate(np.where(padded >= 0, positions, 0), axis=1)
    backwards = np.where(padded >= 0, positions, width + 1)[:, ::-1]
    next_linked = np.minimum.accumulate(backwards, axis=1)[:, ::-1]
    before = padded[rows, last_linked[:, :-2]]
    after = padded[rows, next_linked[:, 2:]]
    is_near_before = np.abs(partners - before - 1) <= 1
    is_near_after = np.abs(after - partners - 1) <= 1
    is_between = (before < partners) & (partners < after)
    return np.asarray(~(is_near_before | is_near_after | is_between))

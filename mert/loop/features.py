"""The features that a decoder declares with `-show-weights`."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from extractor.arrays import Doubles
from extractor.errors import InputError, counted
from extractor.io.values import parse_float32, parse_number
from mert.moses.weight_files import by_label, label_of, labelled_lines
from mert.weights import Weights

UNTUNEABLE_COMPONENT = "UNTUNEABLECOMPONENT"
UNKNOWN_WORD_PENALTY = "UnknownWordPenalty0"
FIXED_PART = "Untuneable_0"  # a column of the pool, with the weight 1: what untuneable features add to a score
ORIGIN = "the decoder's answer to -show-weights"


@dataclass(frozen=True)
class FeatureList:
    """Holds the decoder's features and their start weights.

    With `has_fixed_part`, the pool has one more column than `names`, and the loop's weights end with a 1 for it.
    """

    names: tuple[str, ...]  # of the tuneable weights, as the lists' columns are named
    start: Doubles
    gaps: Mapping[str, Sequence[int]]  # for a label, the places among its weights that are not tuneable
    untuneable: Collection[str] = ()  # the labels that have no tuneable weight
    has_fixed_part: bool = False

    @classmethod
    def parse(cls, lines: Iterable[str]) -> Self:
        """Reads the lines `Name= v v ...` and `Name UNTUNEABLE`, and ignores all others."""
        values: dict[str, list[str]] = {}
        untuneable = []
        for line in lines:
            if labelled := re.match(r"(\S+)=\s+(.*)", line.strip()):
                values.setdefault(labelled[1], []).extend(labelled[2].split())
            elif line.split()[1:] == ["UNTUNEABLE"]:
                untuneable.append(line.split()[0])
        names = []
        start = []
        gaps = {}
        for label, words in values.items():
            gaps[label] = [place for place, word in enumerate(words) if word == UNTUNEABLE_COMPONENT]
            weights = [parse_float32(word, ORIGIN) for word in words if word != UNTUNEABLE_COMPONENT]
            if weights and "_" in label:
                raise InputError(f"{label} holds `_`, which marks a sparse feature in n-best lists; rename it", ORIGIN)
            names += [f"{label}_{index}" for index in range(len(weights))]
            start += weights
        if not names:
            raise InputError("the decoder printed no `Name= weight` line for -show-weights")
        return cls(tuple(names), np.array(start), gaps, untuneable)

    @property
    def columns(self) -> tuple[str, ...]:
        """Returns the names of the pool's dense features."""
        return (*self.names, FIXED_PART) if self.has_fixed_part else self.names

    @property
    def has_unknown_word_penalty(self) -> bool:
        return UNKNOWN_WORD_PENALTY in self.untuneable

    def competes_with_fixed_weights(self, configured: Mapping[str, Sequence[str]]) -> bool:
        """Returns whether an untuneable weight makes the scale of the tuneable ones count.

        At its usual weight, Moses' penalty for unknown words does not, since it outweighs all else at any scale.
        """
        is_penalty_weakened = any(float(weight) < 1 for weight in configured.get(UNKNOWN_WORD_PENALTY, ()))
        vetoes = set() if is_penalty_weakened else {UNKNOWN_WORD_PENALTY}
        return any(self.gaps.values()) or not vetoes.issuperset(self.untuneable)

    def tuneable(self, weights: Weights) -> Weights:
        """Returns the weights without that of the FIXED_PART."""
        return Weights(weights.dense[: len(self.names)], weights.sparse)

    def is_tuneable_sparse(self, name: str) -> bool:
        """Returns whether a sparse feature is tuned. Its name starts with its feature function's label and `_`."""
        is_untuneable = any(f"{name}_".startswith(f"{label}_") for label in self.untuneable)
        return "_" in name and name not in self.gaps and not is_untuneable

    def overwrite(self, weights: Doubles) -> str:
        """Returns the value of `-weight-overwrite`, in which `x` keeps a weight as it is."""
        return " ".join(labelled_lines(self.filled(weights, {})))

    def filled(self, weights: Doubles, configured: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
        """Returns each tuned label's values, with the gaps taken from `configured`, or `x`."""
        values = by_label(self.names, weights)
        for label, tuned in values.items():
            for place in self.gaps[label]:
                as_configured = configured.get(label, ())
                tuned.insert(place, as_configured[place] if place < len(as_configured) else "x")
        return values

    def ranges(self, options: Iterable[str]) -> tuple[Doubles, Doubles]:
        """Returns the minima and maxima of random restarts: 0 and 1, or as `NAME:MIN..MAX[,MIN..MAX]` options say."""
        low, high = np.zeros(len(self.columns)), np.ones(len(self.columns))
        unused = list(range(len(self.names)))
        for option in options:
            label = ""
            for item in option.split(","):
                parts = re.fullmatch(r"(?:(.+):)?(.+?)\.\.(.+)", item.strip())
                if not parts or not (parts[1] or label):
                    raise InputError(f"--range {option}: expected NAME:MIN..MAX[,MIN..MAX]")
                label = parts[1] or label  # a range without a name is for the next weight of the last one
                column = self._next_column(label, unused, option)
                unused.remove(column)
                low[column] = parse_number(parts[2], "--range")
                high[column] = parse_number(parts[3], "--range")
                if low[column] > high[column]:
                    raise InputError(f"--range {option}: a minimum is above its maximum")
        return low, high

    def _next_column(self, label: str, unused: Sequence[int], option: str) -> int:
        for column in unused:
            if label in (label_of(self.names[column]), self.names[column]):
                return column
        count = sum(label_of(name) == label for name in self.names)
        cause = f"{label} has {counted(count, 'weight')}" if count else f"there is no feature {label}"
        raise InputError(f"--range {option}: {cause}; the features are {', '.join(self.names)}")

"""A sentence-level discourse parser: linear models find the units, split spans top-down, and label each split."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from extractor.errors import InputError
from extractor.io.versioned import named_numbers, read_versioned
from extractor.metrics.discourse.cues import Cues
from extractor.metrics.discourse.syntax import Syntax
from extractor.metrics.discourse.trees import NUCLEUS, ROOT, SATELLITE, Tree

FORMAT_VERSION = 1  # the cues' names are part of the format
SHIPPED = str(Path(__file__).with_name("rst-gum.json.gz"))
ROLES_OF = {"N": NUCLEUS, "S": SATELLITE}
MAX_UNITS = 100
Weights = Mapping[str, float]


@dataclass(frozen=True)
class Parser:
    """Holds three linear models over the cues: for where units start, where a span splits, and a split's label."""

    boundaries: Weights
    splits: Weights
    labels: Mapping[str, Weights]  # by nuclearity and relation, as in `NS elaboration`
    training: Mapping[str, object] = field(default_factory=dict)  # how the model was made; parsing does not use it

    def parse(self, syntax: Syntax) -> Tree:
        """Returns the discourse tree over a dependency parse."""
        cues = Cues(syntax)
        return self.tree_over(syntax.words, cues, [0, *self.unit_starts(cues, len(syntax.words)), len(syntax.words)])

    def unit_starts(self, cues: Cues, length: int) -> list[int]:
        """Returns the words at which the units after the first start.

        Garbled text may have too many; the best-scoring stay.
        """
        scores = {at: _score(self.boundaries, cues.of_boundary(at)) for at in range(1, length)}
        boundaries = [at for at, score in scores.items() if score > 0]
        best_first = sorted(boundaries, key=lambda at: -scores[at])
        return sorted(best_first[: MAX_UNITS - 1])

    def tree_over(self, words: Sequence[str], cues: Cues, offsets: Sequence[int], role: str = ROOT) -> Tree:
        """Builds the tree greedily: the best split, its best label, and then the same for each half.

        `offsets` has where each unit starts, and then where the last ends.
        """
        if len(offsets) == 2:
            return Tree(role, words=tuple(words[offsets[0] : offsets[1]]))
        splits = {split: cues.of_split(offsets, split) for split in range(1, len(offsets) - 1)}
        split = max(splits, key=lambda split: _score(self.splits, splits[split]))
        label = max(self.labels, key=lambda name: _score(self.labels[name], splits[split]))
        roles, _, relation = label.partition(" ")
        left = self.tree_over(words, cues, offsets[: split + 1], ROLES_OF[roles[0]])
        right = self.tree_over(words, cues, offsets[split:], ROLES_OF[roles[1]])
        return Tree(role, relation, (left, right))

    def to_json(self) -> str:
        """Returns the text of the parser's file."""
        fields = {"format_version": FORMAT_VERSION, "training": self.training, "boundaries": self.boundaries}
        return json.dumps(fields | {"splits": self.splits, "labels": self.labels}, indent=0, ensure_ascii=False) + "\n"

    @classmethod
    def read(cls, path: str) -> Self:
        """Reads a parser's file."""
        fields = read_versioned(path, FORMAT_VERSION, "multimert rst train")
        labels = fields.get("labels")
        are_labels = isinstance(labels, dict) and all(name.startswith(("NS ", "SN ", "NN ")) for name in labels)
        if not labels or not are_labels:
            raise InputError("its `labels` are not as `multimert rst train` writes them", path)
        boundaries, splits = (named_numbers(fields.get(key), key, path) for key in ("boundaries", "splits"))
        return cls(boundaries, splits, {name: named_numbers(weights, name, path) for name, weights in labels.items()})


def _score(weights: Weights, cues: Sequence[str]) -> float:
    return sum(filter(None, map(weights.get, cues)))

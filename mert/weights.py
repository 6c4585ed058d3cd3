"""Weights with their names."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from extractor.arrays import Doubles


@dataclass(frozen=True)
class Weights:
    """Holds dense weights by position, and sparse ones by name."""

    dense: Doubles  # in the order of the dense features
    sparse: Mapping[str, float] = field(default_factory=dict)  # a feature without an entry has the weight 0

    def as_vector(self, sparse_names: Sequence[str]) -> Doubles:
        """Returns the weights as optimisers take them, for a pool with these sparse features."""
        return np.concatenate((self.dense, sparse_vector(self.sparse, sparse_names)))

    def updated(self, vector: Doubles, sparse_names: Sequence[str]) -> Weights:
        """Returns the weights that a vector like `as_vector`'s holds. Sparse features that it lacks keep theirs."""
        dense, sparse = np.split(vector, [len(self.dense)])
        tuned = dict(zip(sparse_names, sparse.tolist(), strict=True))
        untouched = {name: weight for name, weight in self.sparse.items() if name.removesuffix("=") not in tuned}
        merged = untouched | tuned
        return Weights(dense, {name: weight for name, weight in merged.items() if weight})

    def scaled(self, factor: float) -> Weights:
        """Returns all weights times the factor."""
        return Weights(factor * self.dense, {name: factor * weight for name, weight in self.sparse.items()})

    def size(self) -> float:
        """Returns the L1 norm of the dense weights."""
        return float(np.abs(self.dense).sum())

    def normalised(self) -> Weights:
        """Returns the weights, scaled so that the dense weights have L1 norm 1."""
        size = self.size()
        return self.scaled(1 / size) if size else self

    def __add__(self, other: Weights) -> Weights:
        names = {**self.sparse, **other.sparse}
        sparse = {name: self.sparse.get(name, 0.0) + other.sparse.get(name, 0.0) for name in names}
        return Weights(self.dense + other.dense, sparse)

    def __sub__(self, other: Weights) -> Weights:
        return self + other.scaled(-1)

    def largest_change(self, other: Weights) -> float:
        """Returns the largest difference between a weight here and the same one there."""
        change = self - other
        return float(np.abs(change.as_vector(list(change.sparse))).max())


def sparse_vector(weights: Mapping[str, float], names: Sequence[str]) -> Doubles:
    """Returns the sparse weights as a vector.

    People may write `name=`, as in an n-best list. That is only a second reading, since a word can be `=`.
    """
    return np.array([weights.get(name, weights.get(f"{name}=", 0.0)) for name in names], np.float64)

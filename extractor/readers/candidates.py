"""A batch of hypotheses with their features, from a list of any format."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Self

import numpy as np

from extractor.arrays import Floats
from extractor.errors import InputError
from extractor.sparse import SparseRows
from extractor.text.segments import Field, Segments


@dataclass(eq=False)
class Candidates(Segments):
    feature_names: tuple[str, ...]
    features: Floats
    sparse: SparseRows

    @classmethod
    def of(cls, text: Segments, feature_names: Sequence[str], features: Floats) -> Self:
        """Without sparse features."""
        sparse = SparseRows.empty(len(text))
        return cls(text.path, text.line_numbers, text.sentence_ids, text.text, tuple(feature_names), features, sparse)

    def column_of(self, name: str) -> int:
        if self.feature_names.count(name) != 1:
            lack = "is no feature" if name not in self.feature_names else "are several features called"
            raise self.refusal(0, f"there {lack} {name}; the line has {', '.join(self.feature_names) or 'none'}")
        return self.feature_names.index(name)

    def with_features(self, names: Sequence[str]) -> Self:
        """Only these dense features, in this order."""
        if tuple(names) == self.feature_names:
            return self
        columns = np.array([self.column_of(name) for name in names], np.intp)
        return replace(self, feature_names=tuple(names), features=self.features.take(columns, axis=1))

    def with_feature_as_field(self, name: str, field: Field) -> Self:
        """A score that a metric reads must not also be a feature, or tuning would simply pick by it."""
        fields = self.fields | {field: self.features[:, self.column_of(name)]}
        return replace(self.with_features([other for other in self.feature_names if other != name]), fields=fields)


def with_same_features(
    batches: Iterable[Candidates], names: Sequence[str] | None = None, *, allow_others: bool = False
) -> Iterator[Candidates]:
    """The batches with just these dense features, by default the first batch's, in that order.

    One list may hold a feature as dense and another as sparse, so it is found by name. Any other feature stays or
    becomes sparse, and unless `allow_others`, it must be named as Moses names a sparse one.
    """
    path, seen_as_sparse = None, set[str]()
    for batch in batches:
        names = batch.feature_names if names is None else names
        seen_as_sparse = set(names).intersection(batch.sparse.names) | (seen_as_sparse if batch.path == path else set())
        path, others = batch.path, [name for name in batch.feature_names if name not in names]
        expected = [name for name in names if name in batch.feature_names or name not in seen_as_sparse]
        dense = batch.with_features(expected)
        if strange := [name for name in others if not (allow_others or may_be_sparse(name))]:
            raise batch.refusal(0, f"the feature {strange[0]} is not among the first list's: {', '.join(names)}")
        if moved := [name for name in names if name not in dense.feature_names]:
            columns, sparse = batch.sparse.split_off(moved)
            features = np.hstack([dense.features, columns])
            dense = replace(dense, feature_names=(*dense.feature_names, *moved), features=features, sparse=sparse)
        sparse = dense.sparse.beside(others, batch.with_features(others).features)
        yield replace(dense.with_features(names), sparse=sparse)


def may_be_sparse(name: str) -> bool:
    """`word_count` may be, but not `TM0_1`, the second value of a label."""
    return "_" in name and not name.rpartition("_")[2].isdecimal()


def check_complete(sentence_ids: Collection[int], least: int, path: str) -> None:
    """Refuses distinct ids that leave out one below the highest, or below `least`."""
    present = set(sentence_ids)
    absent = next(sentence for sentence in count() if sentence not in present)
    if absent < max(least, len(present)):
        raise InputError(f"the list has no hypothesis for sentence {absent}, which is line {absent + 1}", path)

"""A batch of hypotheses with their features, from a list of any format."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from extractor.arrays import Doubles, Floats, Offsets
from extractor.corpus.keys import Key, Keys, key_of
from extractor.corpus.table import KEY_COLUMN, TEXT_COLUMN, Table, take, values_of
from extractor.errors import NAMES_IN_MESSAGE
from extractor.sparse import SparseRows
from extractor.text.lines import line_offsets
from extractor.text.reading import FAIRSEQ
from extractor.text.segments import Field, Segments


@dataclass(eq=False)
class Candidates(Segments):
    """Holds a batch of hypotheses with their features.

    Attributes:
        keys: Until the batch is joined to the references, its sentence ids are places among these.
        sentence_texts: The references or sources that the list holds, by their role and then by key.
        totals: The decoder's own scores, in a format that has them beside the features; NaN where a line has none.
        table: The rows as they came, unless they came from Moses' format.
        unread_features: The list's other features, which nobody asked for. Only messages name them.
    """

    feature_names: tuple[str, ...]
    features: Floats
    sparse: SparseRows
    keys: Sequence[Key] = ()
    sentence_texts: Mapping[str, Mapping[Key, tuple[str, ...]]] = field(default_factory=dict)
    totals: Doubles | None = None
    table: Table | None = None
    unread_features: Sequence[str] = ()

    @classmethod
    def of(cls, text: Segments, feature_names: Sequence[str], features: Floats) -> Self:
        """Returns candidates without sparse features."""
        sparse = SparseRows.empty(len(text))
        return cls(text.path, text.line_numbers, text.sentence_ids, text.text, tuple(feature_names), features, sparse)

    def only_rows(self, rows: Offsets) -> Self:
        """Returns a batch of these rows with only what scoring needs: no keys, totals or table."""
        text = self.take(rows)
        batch = self.of(text, self.feature_names, self.features[rows])
        return replace(batch, sparse=self.sparse.take(rows), fields=text.fields)

    def given_texts(self, rows: Offsets) -> list[str]:
        """Returns these rows' texts as they came, line breaks included. A stray byte becomes a lone surrogate."""
        if self.table is not None:
            return values_of(take(self.table.columns[TEXT_COLUMN], rows))
        offsets = line_offsets(self.text)
        spans = zip(offsets[rows].tolist(), offsets[rows + 1].tolist(), strict=True)
        return [self.text[start : end - 1].decode(errors="surrogateescape") for start, end in spans]

    def given_keys(self) -> list[object]:
        """Returns each of `keys` as its table has it: perhaps as a number, or as a name beside a position."""
        if self.table is None or KEY_COLUMN not in self.table.columns:
            return list(self.keys)
        return values_of(take(self.table.columns[KEY_COLUMN], self.first_rows()))

    def first_rows(self) -> Offsets:
        """Returns the first row of each of the batch's sentences, in the order of their ids."""
        return np.unique(self.sentence_ids, return_index=True)[1]

    def by_name(self) -> Self:
        """Returns the batch keyed by its sentences' names, where it has those beside their positions."""
        has_names = self.table is not None and KEY_COLUMN in self.table.columns
        return replace(self, keys=list(map(key_of, self.given_keys()))) if has_names else self

    @property
    def counts_lines(self) -> bool:
        """Returns whether the format numbers the lines of its input, so that a gap in the ids is a lost sentence."""
        return self.table is None or self.table.format == FAIRSEQ

    def goes_by_name(self, keys: Keys) -> bool:
        """Returns whether the batch's sentences have positions, and beside them names that are among these keys."""
        if not isinstance(self.keys[0], int):
            return False
        return any(isinstance(key, str) and key in keys for key in self.by_name().keys)

    def column_of(self, name: str) -> int:
        """Returns the column of the dense feature with this name, in any letter case."""
        name = spelt_as_in(self.feature_names, name)
        if self.feature_names.count(name) != 1:
            cause = "there is no feature" if name not in self.feature_names else "there are several features called"
            known = ", ".join([*self.feature_names, *self.unread_features][:NAMES_IN_MESSAGE]) or "none"
            raise self.refusal(0, f"{cause} {name}; the list has {known}")
        return self.feature_names.index(name)

    def with_features(self, names: Sequence[str]) -> Self:
        """Returns the batch with only these dense features, in this order."""
        if tuple(names) == self.feature_names:
            return self
        counts = Counter(self.feature_names)
        known = {name: column for column, name in enumerate(self.feature_names) if counts[name] == 1}
        columns = [known[name] if name in known else self.column_of(name) for name in names]
        features = self.features.take(np.array(columns, np.intp), axis=1)
        return replace(self, feature_names=tuple(names), features=features)

    def with_feature_as_field(self, name: str, as_field: Field) -> Self:
        """Moves a feature among the fields.

        A score that a metric reads must not also be a feature, or tuning would simply pick by it.
        """
        column = self.column_of(name)
        others = self.feature_names[:column] + self.feature_names[column + 1 :]
        return replace(self.with_features(others), fields=self.fields | {as_field: self.features[:, column]})

    def with_feature(self, name: str, values: Floats) -> Self:
        return self.with_more_features([name], values)

    def with_more_features(self, names: Sequence[str], columns: Floats) -> Self:
        """Returns the batch with these dense features after its own."""
        for name in names:
            if name in self.feature_names:
                raise self.refusal(0, f"there is a feature {name} already")
        features = np.column_stack((self.features, columns))
        return replace(self, feature_names=(*self.feature_names, *names), features=features)

    def respelt(self, names: Sequence[str]) -> Self:
        """Returns the batch with the dense features that differ from these only in letter case named as these."""
        absent = {name.casefold(): name for name in set(names).difference(self.feature_names)}
        wanted = set(names)
        respelt = (name if name in wanted else absent.get(name.casefold(), name) for name in self.feature_names)
        return replace(self, feature_names=tuple(respelt))


def with_same_features(
    batches: Iterable[Candidates], names: Sequence[str] | None = None, *, allow_others: bool = False
) -> Iterator[Candidates]:
    """Yields the batches with just these dense features, by default the first batch's, in that order.

    One list may hold a feature as dense and another as sparse, so it is found by name. Any other feature stays or
    becomes sparse, and unless `allow_others`, it must be named as Moses names a sparse one.
    """
    path = None
    seen_as_sparse: set[str] = set()  # the wanted features that the list at `path` has had as sparse ones
    for batch in batches:
        if names is None:
            names = batch.feature_names
        if batch.path != path:
            path = batch.path
            seen_as_sparse = set()
        batch = batch.respelt(names)
        wanted = set(names)
        present = set(batch.feature_names)
        seen_as_sparse |= wanted.intersection(batch.sparse.names)
        others = [name for name in batch.feature_names if name not in wanted]
        expected = [name for name in names if name in present or name not in seen_as_sparse]
        dense = batch.with_features(expected)
        if unexpected := [name for name in others if not (allow_others or may_be_sparse(name))]:
            raise batch.refusal(0, f"the feature {unexpected[0]} is not among the first list's: {', '.join(names)}")
        if moved := [name for name in names if name not in present]:
            columns, sparse = batch.sparse.split_off(moved)
            features = np.hstack([dense.features, columns])
            dense = replace(dense, feature_names=(*dense.feature_names, *moved), features=features, sparse=sparse)
        sparse = dense.sparse.beside(others, batch.with_features(others).features)
        yield replace(dense.with_features(names), sparse=sparse)


def may_be_sparse(name: str) -> bool:
    """Returns whether a name may be a sparse feature's: `word_count` may, but not `TM0_1`, a label's second value."""
    return "_" in name and not name.rpartition("_")[2].isdecimal()


def spelt_as_in(names: Collection[str], name: str) -> str:
    """Returns the name as `names` spells it, in whatever letter case; or as it is, if there is no single match."""
    if name in names:
        return name
    matches = [other for other in names if other.casefold() == name.casefold()]
    return matches[0] if len(matches) == 1 else name

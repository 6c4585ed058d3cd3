"""Sparse features of many rows, in compressed sparse row form."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from extractor.arrays import Doubles, Floats, Ids, Offsets, Structs

ENTRY = np.dtype([("column", np.int32), ("value", np.float32)])


@dataclass(frozen=True)
class SparseRows:
    """Holds sparse features, without their zeros.

    Row `r` has `entries[offsets[r]:offsets[r + 1]]`, whose columns index `names`.
    """

    names: Sequence[str]
    offsets: Offsets
    entries: Structs

    @classmethod
    def empty(cls, rows: int) -> SparseRows:
        """Returns so many rows without any sparse feature."""
        return cls((), np.zeros(rows + 1, np.int64), np.empty(0, ENTRY))

    def take(self, rows: Ids | Offsets) -> SparseRows:
        """Returns these rows, in this order."""
        if not self.names:
            return SparseRows.empty(len(rows))
        offsets, chosen = gather_ranges(self.offsets, rows)
        return SparseRows(self.names, offsets, self.entries[chosen])

    def renumbered(self, columns: dict[str, int]) -> Structs:
        """Returns the entries under the numbers in `columns`, which gains the new names; sorted within each row."""
        if not self.names:
            return self.entries
        numbers = np.array([columns.setdefault(name, len(columns)) for name in self.names], np.int32)
        entries = self.entries.copy()
        entries["column"] = numbers[entries["column"]]
        return entries[np.lexsort((entries["column"], self._row_of_entries()))]

    def split_off(self, names: Sequence[str]) -> tuple[Floats, SparseRows]:
        """Returns these features as dense columns, and the rest."""
        entries = self.renumbered({name: at for at, name in enumerate(names)})
        rows = self._row_of_entries()
        is_dense = entries["column"] < len(names)
        dense = np.zeros((len(self.offsets) - 1, len(names)), np.float32)
        dense[rows[is_dense], entries["column"][is_dense]] = entries["value"][is_dense]
        return dense, self.without(names)

    def without(self, names: Sequence[str]) -> SparseRows:
        """Returns the rows without these features."""
        dropped = set(names)
        others = [name for name in self.names if name not in dropped]
        entries = self.renumbered({name: at for at, name in enumerate([*others, *names])})
        is_kept = entries["column"] < len(others)
        offsets = np.searchsorted(self._row_of_entries()[is_kept], np.arange(len(self.offsets)))
        return SparseRows(others, offsets, entries[is_kept])

    def beside(self, names: Sequence[str], dense: Floats) -> SparseRows:
        """Returns the rows with these dense columns as more sparse features."""
        if not names:
            return self
        rows, columns = np.nonzero(dense)
        added = np.empty(len(rows), ENTRY)
        added["column"] = len(self.names) + columns
        added["value"] = dense[rows, columns]
        entries = np.insert(self.entries, self.offsets[rows + 1], added)
        offsets = self.offsets + np.searchsorted(rows, np.arange(len(self.offsets)))
        return SparseRows([*self.names, *names], offsets, entries)

    def dot(self, weights: Doubles) -> Doubles:
        """Returns each row's weighted sum."""
        products = weights[self.entries["column"]] * self.entries["value"]
        return np.bincount(self._row_of_entries(), products, len(self.offsets) - 1).astype(np.float64)

    def _row_of_entries(self) -> Offsets:
        return np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))


def gather_ranges(offsets: Offsets, chosen: Ids | Offsets) -> tuple[Offsets, Offsets]:
    """Lays the ranges `offsets[i]:offsets[i + 1]`, for i in `chosen`, end to end: their new offsets, their items."""
    starts = offsets[chosen]
    lengths = offsets[chosen + 1] - starts
    new_offsets = np.concatenate(([0], np.cumsum(lengths)))
    items = np.repeat(starts - new_offsets[:-1], lengths)
    items += np.arange(len(items), dtype=np.min_scalar_type(-len(items)))  # small, as this may set a run's peak memory
    return new_offsets, items

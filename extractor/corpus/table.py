"""The Table, which every reader returns: named columns, and the line that each row came from.

A column stays as its reader made it: an Arrow array, a numpy array or a list. So plain text needs no pyarrow, which
Moses' commands must not import. Arrow's `to_numpy` and its scalars are avoided, since they import pandas.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, Self, TypeAlias

import numpy as np

from extractor.arrays import Ids, Offsets
from extractor.errors import InputError

Column: TypeAlias = Any

# The names of columns whose role is settled. No format's own names start with `#`.
KEY_COLUMN = "#key"
TEXT_COLUMN = "#text"
INDEX_COLUMN = "#index"  # as pandas keeps and saves it
ALTERNATIVES_COLUMN = "#alternatives"
CORRECTIONS_COLUMN = "#corrections"
ROW_COLUMN = "#row"  # each row's place in its input, once a join has moved it
SENTENCE_PREFIX = "#sentence:"  # starts the name of a sentence's field that is repeated for each of its candidates
IN_MEMORY_FORMATS = SEQUENCE, DICTIONARY, SERIES = "a list", "a dictionary", "a Series"
ROWS_PER_BATCH = 4096  # about the rows of one chunk of a text file
SAMPLE_ROWS = 200  # enough to tell what a column holds


@dataclass(frozen=True)
class Table:
    """Holds rows of one input: all of them, or one batch of a stream.

    Attributes:
        path: Names the input in messages.
        format: The name of the input's format.
        line_numbers: Where each row starts, from 1. In memory and in Parquet, they count the rows.
        delimiter: A text table's delimiter. It is evidence of how numbers are written.
        taken: The input's own name for each role whose column is settled.
        left_out: The keys of sentences that are not to be scored, each with its position among all the sentences.
    """

    path: str
    format: str
    columns: Mapping[str, Column]
    line_numbers: Offsets
    delimiter: str = ""
    taken: Mapping[str, str] = field(default_factory=dict)
    left_out: Mapping[str, int] = field(default_factory=dict)

    @classmethod
    def of(cls, path: str, format: str, columns: Mapping[str, Column], line_numbers: Sequence[int] = ()) -> Self:
        """Makes a table whose rows are on these lines, or else on the lines from 1."""
        if len(line_numbers):
            return cls(path, format, columns, np.array(line_numbers, np.int64))
        row_count = len(next(iter(columns.values()), ()))
        return cls(path, format, columns, np.arange(1, row_count + 1))

    @classmethod
    def concatenated(cls, tables: Sequence[Self]) -> Self:
        """Joins the batches of one input. A column that a batch lacks is empty there."""
        if len(tables) == 1:
            return tables[0]
        names = dict.fromkeys(name for table in tables for name in table.columns)
        columns: dict[str, Column] = {}
        for name in names:
            columns[name] = list(chain.from_iterable(table.values(name) for table in tables))
        line_numbers = np.concatenate([table.line_numbers for table in tables])
        return replace(tables[0], columns=columns, line_numbers=line_numbers)

    def __len__(self) -> int:
        return len(self.line_numbers)

    def free_names(self) -> list[str]:
        """Returns the names of the columns that have no role."""
        return [name for name in self.columns if not name.startswith("#")]

    def values(self, name: str) -> list[Any]:
        """Returns a column's values as Python's. A missing one is None."""
        if name not in self.columns:
            return [None] * len(self)
        return values_of(self.columns[name])

    def sample(self, name: str) -> list[Any]:
        """Returns a column's first values."""
        return values_of(self.columns[name][:SAMPLE_ROWS])

    def distinct(self, name: str) -> tuple[list[Any], Ids]:
        """Returns a column's distinct values in order of appearance, and each row's place among them."""
        column = self.columns[name]
        if is_arrow(column) and not column.type.num_fields and column.null_count < len(column):
            encoded = column.dictionary_encode(null_encoding="encode")
            return encoded.dictionary.to_pylist(), np.asarray(np.from_dlpack(encoded.indices), np.int32)
        places: dict[Any, int] = {}
        hashable = (_hashable(value) if isinstance(value, list | dict) else value for value in values_of(column))
        ids = np.array([places.setdefault(value, len(places)) for value in hashable], np.int32)
        return list(places), ids

    def with_column(self, name: str, column: Column) -> Self:
        """Returns the table with this column, in the place of any that had its name."""
        return replace(self, columns={**self.columns, name: column})

    def take(self, rows: Sequence[int] | Offsets) -> Self:
        """Returns the table of these rows, in this order."""
        rows = np.asarray(rows, np.int64)
        columns = {name: take(column, rows) for name, column in self.columns.items()}
        return replace(self, columns=columns, line_numbers=self.line_numbers[rows])

    def batches(self, size: int = ROWS_PER_BATCH) -> Iterator[Self]:
        """Cuts the table into pieces that are worth a thread's while."""
        for start in range(0, len(self), size):
            rows = slice(start, start + size)
            columns = {name: column[rows] for name, column in self.columns.items()}
            yield replace(self, columns=columns, line_numbers=self.line_numbers[rows])

    def refusal(self, row: int | np.integer, cause: str) -> InputError:
        """Returns an error that names this row's file and line."""
        return InputError(cause, self.path, int(self.line_numbers[row]) if len(self) else None)


def is_arrow(column: Column) -> bool:
    return hasattr(column, "to_pylist")  # without importing pyarrow


def values_of(column: Column) -> list[Any]:
    """Returns a column's values as Python's."""
    if isinstance(column, list):
        return column
    values: list[Any] = column.to_pylist() if is_arrow(column) else column.tolist()
    return values


def take(column: Column, rows: Offsets) -> Column:
    if isinstance(column, list):
        return [column[row] for row in rows.tolist()]
    if not is_arrow(column):
        return column[rows]
    import pyarrow

    # Handing Arrow the numpy array itself would import pandas.
    buffer = pyarrow.py_buffer(np.ascontiguousarray(rows, np.int64))
    return column.take(pyarrow.Array.from_buffers(pyarrow.int64(), len(rows), [None, buffer]))


def columns_of_records(records: Sequence[Mapping[Any, Any]]) -> dict[str, list[Any]]:
    """Returns a column for each name that any record has."""
    names = dict.fromkeys(chain.from_iterable(records))
    return {str(name): [record.get(name) for record in records] for name in names}


def one_array(chunked: Any) -> Any:
    """Returns an Arrow column as one array, without a copy if it has a single chunk."""
    return chunked.chunk(0) if chunked.num_chunks == 1 else chunked.combine_chunks()


def columns_of_arrow(batch: Any) -> dict[str, Column]:
    """Returns the columns of an Arrow table or record batch, each as one array of a type that all kernels take."""
    import pyarrow

    check_distinct_names(batch.schema.names)
    is_index_alone = "__index_level_1__" not in batch.schema.names  # and not one level of pandas' MultiIndex
    columns = {}
    for name, column in zip(batch.schema.names, batch.columns, strict=True):
        if isinstance(column, pyarrow.ChunkedArray):
            column = one_array(column)
        if column.type == pyarrow.string_view():  # polars' strings, which few of Arrow's functions take
            column = column.cast(pyarrow.large_string())
        elif pyarrow.types.is_dictionary(column.type) or re.search("_view|map<", str(column.type)):
            try:
                column = column.to_pylist(maps_as_pydicts="strict")
            except KeyError:
                raise InputError(f"a map in the column {name} has a key twice") from None
        columns[INDEX_COLUMN if name == "__index_level_0__" and is_index_alone else name] = column
    return columns


def check_distinct_names(names: Iterable[str], path: str | None = None, line: int | None = None) -> None:
    """Refuses two columns whose names differ at most in letter case."""
    seen = set()
    for name in names:
        if name.casefold() in seen:
            raise InputError(f"two columns are called {name}", path, line)
        seen.add(name.casefold())


def _hashable(value: Any) -> Any:
    if isinstance(value, dict):
        value = list(value.items())
    return tuple(map(_hashable, value)) if isinstance(value, list | tuple) else value

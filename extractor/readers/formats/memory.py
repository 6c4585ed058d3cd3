"""Tables from what Python holds: data frames, Series, dictionaries, lists and iterators."""

from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any

import numpy as np

from extractor.corpus.table import (
    DICTIONARY,
    INDEX_COLUMN,
    KEY_COLUMN,
    SEQUENCE,
    SERIES,
    TEXT_COLUMN,
    Column,
    Table,
    check_distinct_names,
    columns_of_arrow,
)
from extractor.errors import InputError, located
from extractor.readers.columns import NAMES_IN_TEXTS, REFERENCE, TEXT, matching
from extractor.readers.formats.json_tables import table_of_values

FRAME = "a data frame"
RECORDS = "records"
MOST_COLUMNS = 100  # the search for a column's name ends here, since a dictionary by sentence may have millions of keys


def materialised(items: Any) -> Any:
    """Returns an iterator as a list, since it can be read only once. Anything else stays as it is."""
    is_iterator = isinstance(items, Iterable) and not (hasattr(items, "__getitem__") or is_frame(items))
    if is_iterator and isinstance(items, set | frozenset):
        raise TypeError("a set has no order; pass a list or a dictionary")
    return list(items) if is_iterator else items


def is_frame(value: object) -> bool:
    """Returns whether the value is a data frame of pandas, polars or Arrow."""
    return hasattr(type(value), "columns")  # asking a lazy frame itself would make it work out its schema


def is_series(value: Any) -> bool:
    return hasattr(value, "iloc") and value.ndim == 1  # without importing pandas, which is slow and may be absent


def table_of_rows(items: Any, name: str) -> Table | None:
    """Returns the table of a data frame, a dictionary of columns or a list of records; None for anything else."""
    if is_frame(items):
        with located(name):
            return Table.of(name, FRAME, _columns_of_frame(items))
    if isinstance(items, Mapping):
        return Table.of(name, FRAME, _columns_of_dictionary(items, name)) if _holds_columns(items) else None
    if isinstance(items, Iterable) and not is_series(items) and isinstance(next(iter(items), None), Mapping):
        return table_of_values([_without_gaps(record) for record in items], name, RECORDS)
    return None


def table_of_sentences(items: Any, name: str) -> Table:
    """Returns a table with a row for each sentence, from rows with named columns or from an item for each."""
    items = materialised(items)
    table = table_of_rows(items, name)
    return table_by_sentence(items, name) if table is None else table


def table_by_sentence(items: Any, name: str) -> Table:
    """Returns a table that has each sentence's item in the place of its text.

    A dictionary's keys are the sentences' keys. So are a Series' labels, unless they count from 0.
    """
    items = materialised(items)
    if isinstance(items, str | bytes) or not isinstance(items, Iterable) or is_frame(items):
        raise TypeError(f"{name} must be a list or a dictionary, with an item for each sentence")
    if isinstance(items, Mapping):
        return Table.of(name, DICTIONARY, {KEY_COLUMN: list(items), TEXT_COLUMN: list(items.values())})
    if not is_series(items):
        return Table.of(name, SEQUENCE, {TEXT_COLUMN: items if type(items) is list else list(items)})
    series: Any = items
    if series.index.has_duplicates:
        raise InputError(f"{name} has a label twice; pass .tolist() to go by position")
    labels = list(series.index)
    texts = _python_values(series)
    if labels == list(range(len(labels))):
        return Table.of(name, SEQUENCE, {TEXT_COLUMN: texts})
    return Table.of(name, SERIES, {KEY_COLUMN: labels, TEXT_COLUMN: texts})


def _holds_columns(items: Mapping[Any, Any]) -> bool:
    """Returns whether a dictionary has a column of texts under a usual name, and so is not keyed by sentence."""
    pattern = "|".join([*NAMES_IN_TEXTS[TEXT], *NAMES_IN_TEXTS[REFERENCE]])
    first_names = [name for name in islice(items, MOST_COLUMNS) if isinstance(name, str)]
    texts = matching(first_names, pattern)
    return bool(texts) and not any(map(_is_scalar, items.values()))


def _is_scalar(value: object) -> bool:
    return isinstance(value, str | Mapping) or not hasattr(value, "__len__")


def _columns_of_dictionary(items: Mapping[Any, Any], name: str) -> dict[str, Column]:
    if len({len(column) for column in items.values()}) > 1:
        raise InputError("its columns differ in length", name)
    columns: dict[str, Column] = {}
    for key, column in items.items():
        columns[str(key)] = _column_of_series(column) if is_series(column) else list(column)
    return columns


def _columns_of_frame(frame: Any) -> dict[str, Column]:
    if not hasattr(frame, "iloc"):  # polars or Arrow; a lazy frame has `collect`
        import pyarrow

        return columns_of_arrow(pyarrow.table(frame.collect() if hasattr(frame, "collect") else frame))
    if set(frame.index.names) - {None, *frame.columns}:  # an index with a name is a column
        frame = frame.reset_index()
    check_distinct_names(map(str, frame.columns))
    columns = {str(name): _column_of_series(series) for name, series in frame.items()}
    return columns | {INDEX_COLUMN: frame.index.to_numpy() if frame.index.dtype.kind == "i" else list(frame.index)}


def _column_of_series(series: Any) -> Column:
    if isinstance(series.dtype, np.dtype) and series.dtype.kind in "biuf":  # truth values and numbers, with no NA
        return series.to_numpy()
    return _python_values(series)


def _python_values(series: Any) -> list[Any]:
    """Returns a Series' values, with None for each kind of missing value and lists for arrays."""
    values: list[Any] = series.to_numpy(object, copy=True, na_value=None).tolist()
    array_types = (np.ndarray, tuple)
    if series.dtype == object and values and isinstance(values[0], array_types):
        return [list(value) if isinstance(value, array_types) else value for value in values]
    return values


def _without_gaps(record: Mapping[Any, Any]) -> Mapping[Any, Any]:
    """Returns the record without pandas' NA, which is neither true nor false when it is compared."""
    return {name: value for name, value in record.items() if type(value).__name__ not in ("NAType", "NaTType")}

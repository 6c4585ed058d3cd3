"""Turns the tables of one list, in whatever format it came, into batches of candidates."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from extractor.arrays import Doubles, Ids
from extractor.corpus.candidates import Candidates
from extractor.corpus.keys import Key
from extractor.corpus.table import (
    KEY_COLUMN,
    TEXT_COLUMN,
    Column,
    Table,
    columns_of_records,
    is_arrow,
    take,
    values_of,
)
from extractor.errors import InputError
from extractor.readers.cells import feature_values, holds_numbers, is_gap, is_missing, key_values, text_lines
from extractor.readers.columns import ID, NO_FEATURES, REFERENCE, SOURCE, named_column, plain_name
from extractor.readers.list_options import ListOptions
from extractor.readers.nesting import COLUMN_OF_ROLE, POSITION_COLUMN, RowLayout
from extractor.readers.precision import Rounding
from extractor.sparse import SparseRows
from extractor.text.segments import Field

VECTOR_TYPES = (list, tuple, np.ndarray)


def candidates_of(tables: Iterable[Table], path: str, options: ListOptions) -> Iterator[Candidates]:
    """Yields a batch for each table. The features are the wanted columns that hold numbers in the first one."""
    tables = filter(len, tables)
    first = next(tables, None)
    if first is None:
        raise InputError("the list is empty", path)
    layout = RowLayout(first, options.columns, options.sentence_roles)
    first_as_given = layout.candidates(first)
    vector_sizes = _vector_sizes(first_as_given)
    first = _flattened(first_as_given, vector_sizes)
    names = _feature_names(first, options)
    for name in options.fields:
        if not named_column(first, name):
            raise first.refusal(0, f"there is no feature {name}; the list has {', '.join(names)[:300] or 'none'}")
    if not names and options.needs_features and not options.fields:
        options.choice.check_found()
        first_cells = {name: str(first.sample(name)[0]) for name in first.free_names()}
        others = [f"{name} is {cell[:30]!r}" for name, cell in first_cells.items()]
        raise first.refusal(0, f"there is no number to be a feature: {', '.join(others) or 'only id and text'}")
    # A column that is empty so far may yet turn out to hold numbers, so only the others are settled.
    settled_names = set()
    for name in first.free_names():
        if name in names or not all(map(is_missing, first.sample(name))):
            settled_names.add(name)

    rounding = Rounding(path, [*names, *options.fields])
    for as_given in chain([first_as_given], map(layout.candidates, tables)):
        table = _flattened(as_given, vector_sizes)
        if new_names := _feature_names(table, options, skipped=settled_names):
            row = [is_missing(value) for value in table.values(new_names[0])].index(False)
            raise table.refusal(row, f"the feature {new_names[0]} is missing from the lines before")
        yield replace(_batch_of(table, names, rounding, options), table=as_given)
    rounding.check()


def _batch_of(table: Table, names: Sequence[str], rounding: Rounding, options: ListOptions) -> Candidates:
    keys: Sequence[Key]
    if POSITION_COLUMN in table.columns:
        keys, ids = table.distinct(POSITION_COLUMN)
    else:
        keys, _, ids = key_values(table, KEY_COLUMN, table.taken.get(ID, ID))
    text = text_lines(table, TEXT_COLUMN)
    values = feature_values(table, names)
    for name in options.fields:
        values = np.column_stack([values, _field_values(table, named_column(table, name) or name)])
    features = rounding.rounded(values, ids, keys)
    sparse = SparseRows.empty(len(table))
    batch = Candidates(table.path, table.line_numbers, ids, text, (*names, *options.fields), features, sparse, keys)
    roles = [role for role in (REFERENCE, SOURCE) if COLUMN_OF_ROLE[role] in table.columns]
    batch.sentence_texts = {role: _sentence_texts(table, role, keys, ids) for role in roles}
    for name in options.fields:
        batch = batch.with_feature_as_field(name, Field(name))
    return batch


def _field_values(table: Table, name: str) -> Doubles:
    """Returns a column that the metric reads, with NaN for a gap."""
    rows = np.flatnonzero([not is_gap(value) for value in table.values(name)])
    values = np.full(len(table), np.nan)
    if len(rows):
        filled = replace(table, columns={name: table.columns[name]}).take(rows)
        values[rows] = feature_values(filled, [name])[:, 0]
    return values


def _feature_names(table: Table, options: ListOptions, skipped: Collection[str] = ()) -> list[str]:
    fields = [named_column(table, name) for name in options.fields]
    names = (name for name in table.free_names() if name not in skipped and name not in fields)
    numeric_names = (name for name in names if holds_numbers(table, name))
    return [
        name
        for name in numeric_names
        if options.wants(name) and (options.is_named(name) or not NO_FEATURES.fullmatch(plain_name(name)))
    ]


def _sentence_texts(table: Table, role: str, keys: Sequence[Key], ids: Ids) -> dict[Key, tuple[str, ...]]:
    """Returns each sentence's references or source. A table may give them in each of its rows, or in only one."""
    values, places = table.distinct(COLUMN_OF_ROLE[role])
    # Only the first row of each pair of a sentence and a text needs a look.
    _, first_rows = np.unique(ids.astype(np.int64) * len(values) + places, return_index=True)
    by_key: dict[Key, tuple[str, ...]] = dict.fromkeys(keys, ())
    for row in sorted(first_rows.tolist()):
        key = keys[ids[row]]
        value = values[places[row]]
        items = value if isinstance(value, tuple) else [value]
        filled = [text for text in items if isinstance(text, str) and text.strip()]
        texts = tuple(" ".join(text.split()) for text in filled)
        if texts and by_key[key] not in ((), texts):
            raise table.refusal(row, f"the sentence {key} has another {role} on an earlier line")
        by_key[key] = by_key[key] or texts
    return by_key


def _vector_sizes(table: Table) -> dict[str, int]:
    """Returns the length of each column of arrays that has just one. An array of token scores has several."""
    sizes: dict[str, int] = {}
    for name in table.free_names():
        if isinstance(table.sample(name)[0], VECTOR_TYPES):
            lengths = {len(value) for value in table.values(name) if isinstance(value, VECTOR_TYPES)}
            if len(lengths) == 1:
                sizes[name] = lengths.pop()
    return sizes


def _flattened(table: Table, vector_sizes: Mapping[str, int]) -> Table:
    """Returns the table with the fields of inner objects as columns, and each vector as `name_0`, `name_1`, ..."""
    columns: dict[str, Column] = {}
    for name, column in table.columns.items():
        parts = {name: column}
        if name in vector_sizes:
            parts = {f"{name}_{index}": part for index, part in enumerate(_vector_parts(column, vector_sizes[name]))}
        elif not name.startswith("#") and isinstance(values_of(column[:1])[0], Mapping):
            parts = _fields(column)
        for repeated in sorted(parts.keys() & columns.keys()):
            if any(holds_numbers(replace(table, columns=either), repeated) for either in (parts, columns)):
                raise table.refusal(0, f"the name {repeated} occurs twice")
        columns |= parts
    return replace(table, columns=columns)


def _fields(column: Column) -> dict[str, Column]:
    if is_arrow(column):
        return {field.name: values for field, values in zip(column.type, column.flatten(), strict=True)}
    return columns_of_records([value if isinstance(value, Mapping) else {} for value in column])


def _vector_parts(column: Column, size: int) -> list[Column]:
    """Returns a column for each item. A vector of another length counts as missing."""
    if is_arrow(column) and column.type.num_fields and not column.null_count:
        from pyarrow import compute

        if (np.from_dlpack(compute.list_value_length(column)) == size).all():
            items = column.flatten()
            return [take(items, np.arange(index, len(items), size)) for index in range(size)]
    gap = [None] * size
    vectors = (value if hasattr(value, "__len__") and len(value) == size else gap for value in values_of(column))
    return list(map(list, zip(*vectors, strict=True)))

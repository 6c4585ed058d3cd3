"""What a list holds beside a candidate's text and features: the other fields of its record, and of its sentence's."""

import json
import math
import re
from typing import Any

from extractor.arrays import Offsets
from extractor.corpus.candidates import Candidates, spelt_as_in
from extractor.corpus.keys import key_of
from extractor.corpus.table import IN_MEMORY_FORMATS, INDEX_COLUMN, KEY_COLUMN, SENTENCE_PREFIX, Table
from extractor.readers.cells import is_missing
from extractor.readers.columns import ID, TEXT
from extractor.readers.formats.memory import FRAME, RECORDS
from mert.reranking.choosing import Choice

FORMATS_WITH_TYPES = ("JSON", "Parquet", FRAME, RECORDS, *IN_MEMORY_FORMATS)  # whose "7" is no number
JSON_NUMBER = re.compile(
    r"""
    -?(0|[1-9]\d{0,19})                              # up to 64 bits; 007 stays text
    | -?(0|[1-9]\d{0,14})(\.\d+)?([eE][-+]?\d{1,2})?  # -1.5e-3
    """,
    re.VERBOSE,
)


def fields_of(choice: Choice[dict[str, Any]]) -> dict[str, Any]:
    """Returns what follows a chosen candidate's id and text: its record, its new score and its former rank."""
    return {**choice.details, "rerank_score": choice.score, "former_rank": choice.former_rank}


def records_of(batch: Candidates, rows: Offsets, with_file: bool = False) -> list[dict[str, Any]]:
    """Returns these rows' own fields, and if asked for, the file that they came from."""
    origin = {"former_file": batch.path} if with_file else {}
    return [record | origin for record in _own_fields(batch, rows)]


def _own_fields(batch: Candidates, rows: Offsets) -> list[dict[str, Any]]:
    """Returns these rows' fields as they came, but for the text. Moses' format has only the features."""
    if batch.table is None:
        shortest = batch.features[rows].astype(str).astype(float)  # 0.1, and not 0.10000000149
        return [dict(zip(batch.feature_names, values, strict=True)) for values in shortest.tolist()]
    table = batch.table.take(rows)
    is_text_file = table.format not in FORMATS_WITH_TYPES
    columns = {}
    key_name = table.taken.get(ID, ID).replace(INDEX_COLUMN, ID)
    if KEY_COLUMN in table.columns and not (is_text_file and key_name == ID):
        columns[key_name] = table.values(KEY_COLUMN)
    for name, column in _fields(table).items():
        own_name = f"former_{name}" if name in (ID, TEXT) else name  # the output has an id and a text of its own
        columns[own_name] = [_as_json(cell, is_text_file) for cell in table.values(column)]
    return [{name: cells[row] for name, cells in columns.items()} for row in range(len(rows))]


def labels_in(batch: Candidates, name: str) -> list[str]:
    """Returns each row's value of the field with this name, such as its document."""
    fields = _fields(batch.table) if batch.table else {}
    column = fields.get(spelt_as_in(fields, name))
    if not batch.table or not column:
        raise batch.refusal(0, f"{name} is neither a file nor a column; the list has {', '.join(fields) or 'none'}")
    cells = batch.table.values(column)
    for row, cell in enumerate(cells):
        if is_missing(cell):
            raise batch.refusal(row, f"the value of {name} is missing")
    return list(map(key_of, cells))


def _fields(table: Table) -> dict[str, str]:
    """Returns each field's column. Where a candidate and its sentence share a name, the latter is `sentence_NAME`."""
    fields = {name: name for name in table.free_names()}
    for column in table.columns:
        if column.startswith(SENTENCE_PREFIX):
            name = column.removeprefix(SENTENCE_PREFIX)
            fields[f"sentence_{name}" if name in fields else name] = column
    return fields


def _as_json(cell: Any, is_from_text_file: bool) -> Any:
    if is_from_text_file and isinstance(cell, str) and JSON_NUMBER.fullmatch(cell):
        return json.loads(cell)
    return None if isinstance(cell, float) and not math.isfinite(cell) else cell

"""Reads the formats that have named columns, whatever the rows stand for."""

from collections.abc import Iterator

from extractor.corpus.table import Table
from extractor.errors import InputError, Mention
from extractor.readers.columns import CANDIDATE_LISTS, IsKnown, matching
from extractor.readers.detect import NO_HEADER, header_of
from extractor.readers.formats.delimited import read_delimited
from extractor.readers.formats.json_tables import read_json
from extractor.readers.formats.parquet import read_parquet
from extractor.readers.input_file import InputFile
from extractor.text.reading import JSONL, PARQUET, TABLE

TABLE_FORMATS = (TABLE, JSONL, PARQUET)


def read_batches(file: InputFile, format: str, is_known: IsKnown, is_quoted: bool | None = None) -> Iterator[Table]:
    """Yields the rows of a file in one of TABLE_FORMATS."""
    if format == PARQUET:
        return read_parquet(file)
    if format == JSONL:
        return read_json(file, lambda name: is_known(name) or bool(matching([name], CANDIDATE_LISTS)))
    header = header_of(file, is_known)
    if not header:
        columns = Mention("columns", "id=NAME,text=NAME")
        raise InputError(NO_HEADER, file.path, 1).advising("or name its columns with ", columns)
    return read_delimited(file, header, is_quoted)


def read_table(file: InputFile, format: str, is_known: IsKnown) -> Table:
    """Returns all rows as one table, and refuses a file without any."""
    tables = list(read_batches(file, format, is_known))
    if not tables:
        raise InputError("the table has no rows", file.path)
    return Table.concatenated(tables)

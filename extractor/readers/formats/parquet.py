"""Parquet files, which stream by row group."""

import os
from collections.abc import Iterator

from extractor.corpus.table import ROWS_PER_BATCH, Table, columns_of_arrow
from extractor.errors import InputError, located
from extractor.io.inputs import is_stream

MAGIC = b"PAR1\x15"


def is_parquet(path: str) -> bool:
    """Returns whether the file starts as Parquet does. A pipe is never one, since Parquet is read from its end."""
    if is_stream(path) or not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return file.read(len(MAGIC)) == MAGIC


def read_parquet(path: str) -> Iterator[Table]:
    """Yields the file's rows in batches."""
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path) as file, located(path):
            first_row = 1
            for batch in file.iter_batches(ROWS_PER_BATCH, use_threads=False):
                batch.validate(full=True)
                yield Table.of(path, "Parquet", columns_of_arrow(batch), range(first_row, first_row + batch.num_rows))
                first_row += batch.num_rows
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"cannot read it as Parquet ({error})", path) from None

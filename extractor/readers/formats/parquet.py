"""Parquet, which streams by row group."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from extractor.corpus.table import ROWS_PER_BATCH, Table, columns_of_arrow
from extractor.errors import InputError, located
from extractor.readers.input_file import InputFile

PARTITION = re.compile(r"([^/=]+)=([^/]*)/")  # a folder that stands for a column's value, as in `system=big/`


def read_parquet(file: InputFile) -> Iterator[Table]:
    """Yields the rows in batches. They are numbered through all the parts."""
    import pyarrow.parquet

    if not file.parquet_parts:
        raise InputError("cannot read it as Parquet, since it does not start as such", file.path)
    first_row = 1
    try:
        for part in file.parquet_parts:
            partitions = PARTITION.findall(part.removeprefix(file.path)) if isinstance(part, str) else []
            with pyarrow.parquet.ParquetFile(part) as parquet, located(file.path):
                for batch in parquet.iter_batches(ROWS_PER_BATCH, use_threads=False):
                    batch.validate(full=True)  # Arrow does not check a file's strings for UTF-8 by itself
                    columns = {name: [unquote(value)] * batch.num_rows for name, value in partitions}
                    rows = range(first_row, first_row + batch.num_rows)
                    yield Table.of(file.path, "Parquet", columns | columns_of_arrow(batch), rows)
                    first_row = rows.stop
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"cannot read it as Parquet ({error})", file.path) from None

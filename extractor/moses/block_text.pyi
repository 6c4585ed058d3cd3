from extractor.arrays import Floats, Offsets
from extractor.sparse import SparseRows

def parse_rows(
    text: bytes, path: str, first_line: int, marker_prefix: bytes, columns: int, allow_sparse: bool
) -> tuple[Floats, SparseRows, list[tuple[int, int, bytes]]]: ...

class RowPrinter:
    def __init__(self, values: Floats, sparse: SparseRows) -> None: ...
    def print_blocks(self, offsets: Offsets) -> list[bytes]: ...

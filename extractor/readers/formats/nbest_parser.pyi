from extractor.arrays import Doubles, Ids, Offsets
from extractor.sparse import SparseRows

class NbestParser:
    feature_names: tuple[str, ...]
    def __init__(
        self,
        path: str,
        first_line: bytes,
        line_number: int,
        dense_labels: tuple[bytes, ...] = ...,
        has_keys: bool = ...,
        by_name: bool = ...,
        has_total_first: bool = ...,
        wants_totals: bool = ...,
    ) -> None: ...
    def parse(
        self, text: bytes, first_line: int
    ) -> tuple[Offsets, Ids, bytes, Doubles, SparseRows, list[str], Doubles]: ...

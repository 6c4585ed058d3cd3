from typing_extensions import disjoint_base

from extractor.arrays import Ids, Offsets

@disjoint_base
class Words:
    distinct_count: int
    distinct_of_row: Ids
    def __init__(
        self,
        text: bytes,
        offsets: Offsets,
        sentence_ids: Ids,
        reference_text: bytes,
        reference_offsets: Offsets,
        unit: int,
    ) -> None: ...

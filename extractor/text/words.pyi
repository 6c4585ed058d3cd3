from extractor.arrays import Ids, Offsets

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

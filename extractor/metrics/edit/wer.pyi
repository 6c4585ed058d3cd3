from collections.abc import Iterable, Iterator

from extractor.corpus.references import References
from extractor.metrics.base import Metric
from extractor.metrics.edit.alignment import Alignment
from extractor.metrics.edit.edit_rate import EditRate
from extractor.text.segments import Segments

SPLIT_LENGTH: int

class Wer(EditRate):
    def with_counts(self) -> Metric: ...
    def alignments(self, references: References, batches: Iterable[Segments]) -> Iterator[Alignment]: ...

class Cer(Wer): ...

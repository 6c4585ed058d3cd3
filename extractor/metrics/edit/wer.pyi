from collections.abc import Callable

from extractor.arrays import Floats
from extractor.corpus.references import References
from extractor.metrics.edit.edit_rate import EditRate
from extractor.text.segments import Segments

class Wer(EditRate):
    def prepare_counts(self, references: References) -> Callable[[Segments], Floats]: ...

class Cer(Wer): ...

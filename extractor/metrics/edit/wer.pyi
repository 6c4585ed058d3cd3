from extractor.metrics.edit.edit_counts import EditCounter
from extractor.metrics.edit.edit_rate import EditRate
from extractor.text.references import References

class Wer(EditRate):
    def counter(self, references: References) -> EditCounter: ...

class Cer(Wer): ...

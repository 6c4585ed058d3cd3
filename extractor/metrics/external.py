"""EXTERNAL: the mean of scores that were computed elsewhere, one for each hypothesis."""

from collections.abc import Callable

from extractor.arrays import Floats
from extractor.corpus.references import References
from extractor.errors import InputError
from extractor.metrics.ratio import Ratio
from extractor.metrics.setting import Setting
from extractor.text.segments import Field, Segments
from extractor.text.style import TextStyle


class External(Ratio):
    """Takes each hypothesis' score from a file, or from a column of its list."""

    settings = {
        "scores": Setting(str, "", names_input=True, is_path=True, of_corpus=True, per_list=True),
        "field": Setting(str.strip, "", names_input=True, of_corpus=True),
    }
    compares_text = in_percent = False

    def __init__(self, style: TextStyle, scores: str = "", field: str = "") -> None:
        super().__init__()
        self._scores = scores
        self._field = field

    def fields(self) -> tuple[Field]:
        if bool(self._scores) == bool(self._field):
            raise InputError("EXTERNAL needs one source of scores: the setting scores:FILE or field:NAME")
        return (Field(self._scores or self._field, is_file=bool(self._scores)),)

    def prepare(self, references: References | None) -> Callable[[Segments], Floats]:
        (field,) = self.fields()

        def statistics(hypotheses: Segments) -> Floats:
            if field not in hypotheses.fields:
                raise InputError(f"has no field {field.name}; give EXTERNAL's scores as scores:FILE", hypotheses.path)
            return self.rows_for_mean(hypotheses.fields[field])

        return statistics

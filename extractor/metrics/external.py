"""EXTERNAL: the mean of scores that were computed elsewhere, one for each hypothesis."""

from collections.abc import Callable

from extractor.arrays import Floats
from extractor.corpus.references import References
from extractor.errors import InputError
from extractor.io.values import parse_choice
from extractor.metrics.ratio import Ratio
from extractor.metrics.setting import Setting
from extractor.text.segments import Field, Segments
from extractor.text.style import TextStyle

LOWER = "lower"


class External(Ratio):
    """Takes each hypothesis' score from a file, or from a column of its list.

    With `better:lower` they are error scores, such as MetricX's. As for TER, the value is then 1 minus their mean.
    """

    settings = {
        "scores": Setting(str, "", names_input=True, is_path=True, of_corpus=True, per_list=True),
        "field": Setting(str.strip, "", names_input=True, of_corpus=True),
        "better": Setting(lambda text: parse_choice(text, "higher", LOWER), ""),
    }
    compares_text = in_percent = False

    def __init__(self, style: TextStyle, scores: str = "", field: str = "", better: str = "") -> None:
        super().__init__()
        self._scores = scores
        self._field = field
        self.is_negated = better == LOWER

    def fields(self) -> tuple[Field]:
        if bool(self._scores) == bool(self._field):
            raise InputError("EXTERNAL needs one source of scores: the setting scores:FILE or field:NAME")
        if self._field:
            return (Field(self._field),)
        return (Field(self._scores, is_file=True, lower_is_better=self.is_negated),)

    def prepare(self, references: References | None) -> Callable[[Segments], Floats]:
        (field,) = self.fields()

        def statistics(hypotheses: Segments) -> Floats:
            if field not in hypotheses.fields:
                raise InputError(f"has no field {field.name}; give EXTERNAL's scores as scores:FILE", hypotheses.path)
            scores = hypotheses.fields[field]
            return self.rows_for_mean(1 - scores if self.is_negated else scores)

        return statistics

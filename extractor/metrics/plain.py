"""Base classes for metrics in plain Python. A package registers one under the entry point `multimert.metrics`."""

from collections.abc import Callable
from functools import cache
from typing import NoReturn

import numpy as np

from extractor.arrays import Floats
from extractor.errors import InputError
from extractor.metrics.ratio import Ratio
from extractor.metrics.setting import Setting
from extractor.text.references import References
from extractor.text.segments import Segments
from extractor.text.style import TextStyle


class RatioMetric(Ratio):
    """Maximises the sum of the hypotheses' numerators over the sum of their denominators."""

    def ratio(self, hypothesis: str, references: list[str]) -> tuple[float, float]:
        """Gets text in the user's style, and may be called from several threads."""
        raise NotImplementedError

    def prepare(self, references: References | None) -> Callable[[Segments], Floats]:
        assert references
        assert self.style
        styled = references.styled(self.style)

        def statistics(hypotheses: Segments) -> Floats:
            ratio = cache(lambda line, sentence: self.ratio(line.strip(), styled.of_sentence(sentence)))
            lines = hypotheses.styled(styled.style)[0].decode(errors="surrogateescape").split("\n")
            rows = np.array(list(map(ratio, lines, hypotheses.sentence_ids.tolist())), np.float64).reshape(-1, 2)
            is_usable = (np.abs(rows) <= np.finfo(np.float32).max).all(axis=1) & (rows[:, 1] >= 0)
            if not is_usable.all():
                row = is_usable.argmin()
                cause = f"the metric {type(self).__name__} gave {rows[row, 0]} over {rows[row, 1]}"
                raise hypotheses.refusal(row, cause)
            return rows.astype(np.float32)

        return statistics


class MeanMetric(RatioMetric):
    """Maximises the mean of the hypotheses' scores."""

    def segment(self, hypothesis: str, references: list[str]) -> float:
        raise NotImplementedError

    def ratio(self, hypothesis: str, references: list[str]) -> tuple[float, float]:
        return self.segment(hypothesis, references), 1


def _only_in_python(_: str) -> NoReturn:
    raise InputError("only Python can give a function, as `metric`")


class FunctionMetric(MeanMetric):
    """The mean of `function(text, references)`, for the API."""

    settings = {"function": Setting(_only_in_python, "")}
    in_percent = False

    def __init__(self, style: TextStyle, function: Callable[[str, list[str]], float]) -> None:
        super().__init__(style)
        self._function = function

    def implied_settings(self) -> dict[str, str]:
        return {"function": getattr(self._function, "__name__", type(self._function).__name__)}

    def prepare(self, references: References | None) -> Callable[[Segments], Floats]:
        if not callable(self._function):
            _only_in_python("")
        return super().prepare(references)

    def segment(self, hypothesis: str, references: list[str]) -> float:
        return float(self._function(hypothesis, references))

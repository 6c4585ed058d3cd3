"""Base classes for metrics in plain Python. A package registers one under the entry point `multimert.metrics`."""

from collections.abc import Callable
from functools import cache

import numpy as np

from extractor.arrays import Floats
from extractor.metrics.ratio import Ratio
from extractor.text.references import References
from extractor.text.segments import Segments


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

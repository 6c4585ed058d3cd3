"""Base classes for metrics in plain Python. A package registers one under the entry point `multimert.metrics`."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from threading import Lock
from typing import NamedTuple, NoReturn

import numpy as np

from extractor.arrays import Floats
from extractor.corpus.references import References
from extractor.errors import InputError
from extractor.io.result_cache import cached
from extractor.metrics.ratio import Ratio
from extractor.metrics.setting import SOURCE_NEEDED, Setting
from extractor.readers.texts import read_parallel
from extractor.text.segments import Segments
from extractor.text.style import TextStyle


class Example(NamedTuple):
    """Holds a hypothesis and its references in the user's style, and the source if the metric reads that."""

    hypothesis: str
    references: tuple[str, ...]
    source: str


class RatioMetric(Ratio):
    """Maximises the sum of the hypotheses' numerators over the sum of their denominators."""

    def ratio(self, hypothesis: str, references: list[str]) -> tuple[float, float]:
        """Returns one hypothesis' numerator and denominator. A subclass defines it, and threads may call it at once."""
        raise NotImplementedError

    def ratios(self, examples: Sequence[Example]) -> Sequence[tuple[float, float]]:
        """Returns each example's numerator and denominator."""
        return [self.ratio(example.hypothesis, list(example.references)) for example in examples]

    def sources(self, references: References) -> Sequence[str]:
        """Returns each sentence's source, which is empty unless a subclass reads one."""
        return [""] * references.available

    def prepare(self, references: References | None) -> Callable[[Segments], Floats]:
        assert references
        assert self.style
        styled = references.styled(self.style)
        sources = self.sources(references)

        def statistics(hypotheses: Segments) -> Floats:
            lines = hypotheses.styled(styled.style)[0].decode(errors="surrogateescape").split("\n")
            examples = [
                Example(line.strip(), tuple(styled.of_sentence(sentence)), sources[sentence])
                for line, sentence in zip(lines, hypotheses.sentence_ids.tolist(), strict=False)
            ]
            distinct = list(dict.fromkeys(examples))
            ratios = dict(zip(distinct, self.ratios(distinct), strict=True))
            rows = np.array([ratios[example] for example in examples], np.float64).reshape(-1, 2)
            fits_float32 = np.abs(rows) <= np.finfo(np.float32).max
            denominators = rows[:, 1]
            is_usable = fits_float32.all(axis=1) & (denominators >= 0)
            if not is_usable.all():
                row = is_usable.argmin()
                cause = f"the metric {type(self).__name__} gave {rows[row, 0]} over {rows[row, 1]}"
                raise hypotheses.refusal(row, cause)
            return rows.astype(np.float32)

        return statistics


class MeanMetric(RatioMetric):
    """Maximises the mean of the hypotheses' scores."""

    def segment(self, hypothesis: str, references: list[str]) -> float:
        """Returns one hypothesis' score, where higher is better. A subclass defines it."""
        raise NotImplementedError

    def ratio(self, hypothesis: str, references: list[str]) -> tuple[float, float]:
        return self.segment(hypothesis, references), 1


class BatchMetric(RatioMetric):
    """Maximises the mean of scores that a model gives to many hypotheses at once.

    A subclass gets sources if its `settings` have `"source": SOURCE`. If it sets `cached_as`, its scores are kept
    between runs under that name, which must change whenever they would.
    """

    cached_as = ""
    in_percent = False
    _one_at_a_time = Lock()

    def __init__(self, style: TextStyle, source: str = "") -> None:
        super().__init__(style)
        self._source = source

    def batch(self, examples: Sequence[Example]) -> Iterable[float]:
        """Returns a score for each example. They are distinct, and only one thread is here at a time."""
        raise NotImplementedError

    def files(self) -> tuple[str, ...]:
        if "source" in self.settings and not self._source:
            raise InputError(f"the metric {type(self).__name__} needs the setting {SOURCE_NEEDED}")
        return (self._source,) if self._source else ()

    def contents(self) -> str:
        return self.cached_as

    def sources(self, references: References) -> Sequence[str]:
        return read_parallel(self._source, references) if self.files() else super().sources(references)

    def ratios(self, examples: Sequence[Example]) -> Sequence[tuple[float, float]]:
        if not self.cached_as:
            return [(score, 1) for score in self._checked_batch(examples)]
        by_key = {json.dumps(example): example for example in examples}

        def compute(keys: list[str]) -> Iterator[bytes]:
            batch = [by_key[key] for key in keys]
            return (repr(score).encode() for score in self._checked_batch(batch))

        scores = cached(f"{type(self).__module__}.{type(self).__qualname__}, {self.cached_as}", by_key, compute)
        return [(float(scores[key]), 1) for key in by_key]

    def _checked_batch(self, examples: Sequence[Example]) -> list[float]:
        with self._one_at_a_time:
            scores = list(self.batch(examples))
        name = type(self).__name__
        for score in scores:
            if np.ndim(score) or score is None or not np.isfinite(float(score)):
                raise InputError(f"the metric {name} gave {score!r}, where a score must be one finite number")
        if len(scores) != len(examples):
            raise InputError(f"the metric {name} gave {len(scores)} scores for {len(examples)} hypotheses")
        return list(map(float, scores))


def _only_in_python(_: str) -> NoReturn:
    raise InputError("only Python can give a function, as `metric`")


class FunctionMetric(MeanMetric):
    """Maximises the mean of `function(text, references)`, for the API."""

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

"""What changed between two outputs: how many sentences differ, and those that gained and lost most."""

import html
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from itertools import zip_longest
from typing import Any, NamedTuple, Self

import numpy as np

from extractor.arrays import Doubles
from extractor.corpus.references import References
from extractor.metrics.edit.alignment import Alignment
from extractor.text.lines import decoded_lines
from extractor.text.scripts import unsplit_script
from extractor.text.segments import Segments
from mert.reporting.columns import Screen, columns_as_html, columns_as_text, padded, printable, width_of
from mert.reporting.figures import Figures, heading_of

COLUMN = 0  # the first metric judges the sentences
DECIMALS = 9  # of a gain; equal scores that were computed from different counts may differ in their last bits


class Output(NamedTuple):
    """Holds a system's name, its sentences, and a row of statistics for each."""

    name: str
    batches: Sequence[Segments]
    statistics: Doubles

    def lines(self) -> list[str]:
        """Returns the sentences."""
        return [line for batch in self.batches for line in decoded_lines(batch.text)]


@dataclass(frozen=True)
class Change:
    """Holds a sentence in both outputs, with its first reference and its two scores as people quote them."""

    id: str | int
    reference: str | None
    baseline: str
    system: str
    baseline_score: float
    system_score: float

    def columns(self) -> tuple[Alignment, str]:
        """Returns the baseline over the system, and the columns' separator. Text without spaces goes by characters."""
        from extractor.metrics.edit.aligner import TextPair  # slow to import

        if unsplit_script(f"{self.baseline}\n{self.system}".encode(errors="replace")):
            return TextPair(self.baseline, self.system).alignment(), ""
        return TextPair(self.baseline.split(), self.system.split()).alignment(), " "


@dataclass(frozen=True, repr=False)
class Changes:
    """Holds how a system's sentences differ from the baseline's. It shows itself with the differing words marked.

    Attributes:
        baseline: The baseline's name.
        system: The other system's name.
        metric: The metric whose sentence scores tell better from worse.
        sentences: The number of sentences.
        different: How many differ in their words or their score.
        better: How many of those score better.
        worse: How many score worse.
        gains: The sentences that gained most, from the largest gain down.
        losses: Those that lost most, likewise.
    """

    baseline: str
    system: str
    metric: str
    sentences: int
    different: int
    better: int
    worse: int
    gains: list[Change]
    losses: list[Change]
    _figures: Figures = field(compare=False)

    @classmethod
    def of(cls, baseline: Output, system: Output, references: References, figures: Figures, top: int) -> Self:
        """Compares two outputs, and keeps the `top` largest gains and losses."""
        texts = list(zip_longest(baseline.lines(), system.lines(), fillvalue=""))
        before = figures.of(baseline.statistics[: len(texts)], of_sentences=True)[:, COLUMN]
        after = figures.of(system.statistics[: len(texts)], of_sentences=True)[:, COLUMN]
        gains = np.round(before - after if figures.lower_is_better[COLUMN] else after - before, DECIMALS)
        has_other_words = np.array([old.split() != new.split() for old, new in texts])
        ids = references.keys.names or range(len(texts))
        reference_texts = references.by_sentence() if figures.metric.styles() else None

        def change(sentence: int) -> Change:
            reference = next(filter(None, reference_texts[sentence]), "") if reference_texts else None
            old, new = texts[sentence]
            return Change(ids[sentence], reference, old, new, float(before[sentence]), float(after[sentence]))

        def largest(values: Doubles) -> list[Change]:
            order = np.argsort(-values, kind="stable")[:top]
            return [change(sentence) for sentence in order.tolist() if values[sentence] > 0]

        return cls(
            baseline=baseline.name,
            system=system.name,
            metric=figures.names[COLUMN],
            sentences=len(texts),
            different=int(np.sum(has_other_words | (gains != 0))),
            better=int(np.sum(gains > 0)),
            worse=int(np.sum(gains < 0)),
            gains=largest(gains),
            losses=largest(-gains),
            _figures=figures,
        )

    def to_json(self) -> dict[str, Any]:
        """Returns the counts, and an object for each sentence."""
        counts = {name: getattr(self, name) for name in ("sentences", "different", "better", "worse")}
        return counts | {"gains": list(map(asdict, self.gains)), "losses": list(map(asdict, self.losses))}

    def as_text(self, screen: Screen) -> str:
        """Returns the counts, and then each sentence's reference and its two texts in columns."""
        names = list(map(printable, ("reference", self.baseline, self.system)))
        width = max(map(width_of, names)) + 2
        reference_label, *labels = (padded(name, width) for name in names)
        paragraphs = [f"{self._summary()}\n"]
        for heading, change in self._headed():
            alignment, separator = change.columns()
            reference = f"{reference_label}{printable(change.reference)}\n" if change.reference else ""
            paragraphs.append(f"{heading}\n{reference}{columns_as_text(alignment, labels, separator, screen, '^')}")
        return "\n".join(paragraphs)

    def __repr__(self) -> str:
        return self.as_text(Screen()).rstrip()

    def _repr_html_(self) -> str:
        parts = [f"<p>{html.escape(self._summary())}</p>\n"]
        for heading, change in self._headed():
            alignment, separator = change.columns()
            reference = f"<br>reference: {html.escape(printable(change.reference))}" if change.reference else ""
            parts.append(f"<p>{html.escape(heading)}{reference}</p>\n")
            parts.append(columns_as_html(alignment, [f"{self.baseline} ", f"{self.system} "], separator))
        return "".join(parts)

    def _summary(self) -> str:
        counts = f"{self.different} of {self.sentences} sentences differ"
        verdicts = f"by {heading_of(self.metric)}, {self.better} got better and {self.worse} got worse"
        return printable(f"{self.system} against {self.baseline}: {counts}; {verdicts}")

    def _headed(self) -> list[tuple[str, Change]]:
        headed = []
        for verdict, changes in {"better": self.gains, "worse": self.losses}.items():
            for change in changes:
                before = self._figures.shown(COLUMN, change.baseline_score)
                after = self._figures.shown(COLUMN, change.system_score)
                heading = f"sentence {change.id} got {verdict}: {heading_of(self.metric)} {before} -> {after}"
                headed.append((printable(heading), change))
        return headed


def with_changes(tests: Sequence[dict[str, Any]], changes: Sequence[Changes]) -> list[dict[str, Any]]:
    """Returns the tests as JSON, with each system's changes in its test against the baseline on the whole test set."""
    of_test = {(found.baseline, found.system, found.metric, None): {"changes": found.to_json()} for found in changes}
    keys = ((test.get("baseline", ""), test["system"], test["metric"], test.get("group")) for test in tests)
    return [test | of_test.get(key, {}) for test, key in zip(tests, keys, strict=True)]

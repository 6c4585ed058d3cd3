"""A user's words for an objective, split up but not yet resolved: a list of metrics, and settings."""

import os
import re
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

from extractor.corpus.references import GIVEN_SOURCES
from extractor.errors import InputError, located
from extractor.io.inputs import UTF8
from extractor.io.values import parse_encoding, parse_integer, parse_number, split_list, without_nul
from extractor.metrics.setting import Setting
from extractor.objective.registry import parse_label, setting_of
from extractor.text.languages import NAMES, OTHER, english_only, parse_languages
from extractor.text.reading import Reading, parse_text_formats
from extractor.text.style import NONE
from extractor.text.tokenisers import tokeniser_of

# These keys are only ever implied.
TARGET_LANGUAGE = "target_language"
TARGET_TOKENISER = "target_tokeniser"
# Keys that belong to no metric. Only `weights` is part of the objective.
RUN_KEYS = {
    "weights": Setting(lambda text: tuple(map(parse_number, re.split(r"(?<![eE])\+", text)))),
    "encoding": Setting(parse_encoding, UTF8),
    "text_format": Setting(parse_text_formats, ("", "")),
    "empty": Setting.choice("refuse", "allow"),
    "regtype": Setting.choice("none", "min", "average"),
    "regwin": Setting(parse_integer, 0),
}


@dataclass(frozen=True)
class MetricList:
    """Holds a list of metrics with their weights, such as `BLEU:2,TER:1`.

    If `has_weights` is false, the weights are defaults that the key `weights` may replace.
    """

    labels: tuple[str, ...]
    weights: tuple[float, ...]
    has_weights: bool = True

    def __post_init__(self) -> None:
        if not self.labels:
            raise InputError("no metric is named")
        if not 0 < sum(map(abs, self.weights)) < float("inf"):
            raise InputError("the metrics' weights are all zero, or too large to add")

    @classmethod
    def parse(cls, text: str) -> Self:
        """Parses a list such as `BLEU:2,TER:1`. A weight that it leaves out is 1."""
        items = [item.partition(":") for item in text.split(",") if item.strip()]
        labels = tuple(parse_label(label) for label, _, _ in items)
        weights = tuple(parse_number(weight) if colon else 1.0 for _, colon, weight in items)
        return cls(labels, weights, has_weights=":" in text)

    def positions_of(self, wanted: tuple[str, ...]) -> list[int] | None:
        """Returns where each wanted label is in this list, or None if one is absent. Namesakes are matched in order."""
        if any(wanted.count(label) != self.labels.count(label) for label in wanted):
            return None
        places = {label: [at for at, other in enumerate(self.labels) if other == label] for label in wanted}
        return [places[label].pop(0) for label in wanted]


class Assignment(NamedTuple):
    """Holds one `key:value` or `MEMBER.key:value`."""

    member: str
    key: str
    text: str
    folder: str  # where a relative path starts
    is_implied: bool  # by the data, and not typed; so it need not be read

    def __str__(self) -> str:
        return f"{self.member}.{self.key}:{self.text}".removeprefix(".")

    def value(self, setting: Setting) -> Any:
        """Returns the text as this setting parses it. A relative path starts at `folder`."""
        text = self.text
        path = os.path.join(self.folder, os.path.expanduser(text))  # no shell expands a `~` after a colon
        if text not in ("", NONE) and setting.names_path(path):
            text = path
        with located(f"the setting {self}"):
            return setting.parse(text)


@dataclass(frozen=True)
class Settings:
    """Holds a user's assignments in order, of which the later wins.

    `factors` and `filters` have an item for each member, with commas between them.
    """

    assignments: tuple[Assignment, ...] = ()
    factors: str = ""
    filters: str = ""

    @classmethod
    def parse(cls, text: str, folder: str = "") -> Self:
        """Parses `key:value,MEMBER.key:value`, in which `\\,` is a comma within a value."""
        items = [item for item in split_list(without_nul(text)) if item.strip()]
        return cls(tuple(_assignment(item, folder) for item in items))

    @classmethod
    def implied(cls, **texts: str) -> Self:
        """Returns settings that follow from the data or from other options, and so need not be read."""
        return cls(tuple(Assignment("", key, text, "", is_implied=True) for key, text in texts.items()))

    def __add__(self, later: Self) -> Self:
        return replace(later, assignments=self.assignments + later.assignments)

    def __str__(self) -> str:
        return ",".join(str(item).replace(",", "\\,") for item in self.assignments if not item.is_implied)

    def reaching(self, label: str, key: str) -> list[Assignment]:
        """Returns the items that set this member's key, the winning one last: one for the member beats one for all."""
        of_key = [item for item in self.assignments if item.key == key]
        return [item for member in ("", label) for item in of_key if item.member == member]

    def value_of(self, key: str, setting: Setting | None = None) -> Any:
        """Returns the value for a command that reads a key itself: one of RUN_KEYS, or else as `setting` says."""
        assignments = self.reaching("", key)
        setting = setting or RUN_KEYS[key]
        return assignments[-1].value(setting) if assignments else setting.default

    def with_given_sources(self, are_given: bool = True) -> Self:
        """Returns the settings under which metrics read the sources that are in memory, if there are any."""
        return self.implied(source=GIVEN_SOURCES) + self if are_given else self

    def with_language(self, language: str) -> Self:
        """Returns the settings for a target language such as `zh`, or a pair such as `en-zh`. Typed ones still win."""
        if not language:
            return self
        *source, target = parse_languages(language)
        facts = {TARGET_LANGUAGE: target.code, "lang": target.code if target.code in NAMES else OTHER}
        if source:
            facts["source_lang"] = source[0].code
        if tokeniser := tokeniser_of(target):
            facts[TARGET_TOKENISER] = tokeniser
        return self.implied(**facts) + self

    def implied_text(self, key: str) -> str:
        """Returns what the language implies for TARGET_LANGUAGE or TARGET_TOKENISER, or ""."""
        return str(self.value_of(key, Setting(str, "")))

    def check_normaliser(self, name: str) -> None:
        """Refuses the English normaliser if the target language is another."""
        language = self.implied_text(TARGET_LANGUAGE)
        if name == "english" and language not in ("", "en"):
            raise english_only(f"the language is {language}")

    @property
    def encoding(self) -> str:
        """Returns the encoding of the input files."""
        return str(self.value_of("encoding"))

    def reading(self, *, is_moses_command: bool = False) -> Reading:
        """Returns how the input files are read. With `is_moses_command`, that is as Moses' commands read them."""
        return Reading(self.encoding, self.value_of("text_format"), is_moses_command)

    @property
    def smoothing(self) -> tuple[str, int]:
        """Returns the line search's kind of smoothing and its window."""
        return self.value_of("regtype"), self.value_of("regwin")


def _assignment(item: str, folder: str) -> Assignment:
    name, colon, text = item.partition(":")
    label, _, key = name.strip().lower().rpartition(".")
    with located(f"the setting {item.strip()}"):
        if not colon:
            raise InputError("expected key:value")
        assignment = Assignment(label and parse_label(label), key, text, folder, is_implied=False)
        setting = setting_of(assignment.member, key) if label else RUN_KEYS.get(key)
    if setting:
        assignment.value(setting)
    return assignment

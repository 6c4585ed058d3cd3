"""What a user may say about lists: their format, their columns, and which of their numbers are features."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice

from extractor.errors import NAMES_IN_MESSAGE, InputError
from extractor.io.values import split_list
from extractor.text.reading import Reading


class FeatureChoice:
    """Holds the features that the user chose or left out, in any letter case. `TM0` stands for `TM0_0` and so on."""

    def __init__(self, features: Iterable[str] | None = None, exclude: Iterable[str] = ()) -> None:
        self.features: dict[str, str] | None = None
        if features is not None:
            self.features = {name.strip().casefold(): name for name in features}
        self.exclude = {name.strip().casefold(): name for name in exclude}
        self._offered: dict[str, None] = {}

    def wants(self, name: str) -> bool:
        """Returns whether the feature is to be used, and notes that the lists have it."""
        self._offered[name] = None
        spellings = _spellings(name)
        is_chosen = self.features is None or bool(self.features.keys() & spellings)
        return is_chosen and not self.exclude.keys() & spellings

    def unwanted(self) -> list[str]:
        """Returns some of the features that the lists so far have, and that are not to be used."""
        unwanted = (name for name in list(self._offered) if not self.wants(name))
        return list(islice(unwanted, NAMES_IN_MESSAGE))

    def check_found(self) -> None:
        """Refuses a name that no list so far had, as it may be misspelt."""
        known = {spelling for name in self._offered for spelling in _spellings(name)}
        named = (self.features or {}) | self.exclude
        if absent := [name for spelling, name in named.items() if spelling not in known]:
            offered = ", ".join(list(self._offered)[:NAMES_IN_MESSAGE])
            raise InputError(f"there is no feature {absent[0]} to choose or exclude; the lists have {offered}")


def _spellings(name: str) -> set[str]:
    """Returns the names that choose a feature: `tm0_1` and `tm0` for `TM0_1`."""
    label, _, index = name.casefold().rpartition("_")
    return {name.casefold(), label} if label and index.isdecimal() else {name.casefold()}


@dataclass(frozen=True)
class ListOptions:
    """Says how to read lists.

    Attributes:
        reading: The encoding, the names of columns and the log; and the format of samples.
        format: The lists' format, or "" to tell it from the name or the content.
        added: For each further feature, the file that holds its values.
        fields: The columns that the metric reads, which are then no features.
        sentence_roles: Which of the sentences' references and sources are wanted from the lists.
        manifest: NeMo's manifest, which tells how many utterances its beams are for.
        samples: If not 0, the lists are outputs with this many lines for each sentence.
        omittable: Dense features that count as 0 in a format that leaves zeros out, even if a list never has them.
        needs_features: Whether a list without any is refused.
    """

    reading: Reading = field(default_factory=lambda: Reading(is_moses_command=False))
    format: str = ""
    choice: FeatureChoice = field(default_factory=FeatureChoice)
    added: Mapping[str, str] = field(default_factory=dict)
    fields: Collection[str] = ()
    sentence_roles: Sequence[str] = ()
    manifest: str | None = None
    samples: int = 0
    omittable: Collection[str] = ()
    needs_features: bool = True

    @property
    def encoding(self) -> str:
        return self.reading.encoding

    @property
    def columns(self) -> Mapping[str, str]:
        """Returns the user's name for each role's column."""
        return self.reading.columns

    def wants(self, name: str) -> bool:
        """Returns whether a column of numbers is to be read."""
        return name.casefold() in map(str.casefold, self.fields) or self.choice.wants(name)

    def is_named(self, name: str) -> bool:
        """Returns whether the user or the weights have asked for this very column."""
        features = self.choice.features or {}
        return not features.keys().isdisjoint(_spellings(name))


def parse_pairs(text: str) -> list[tuple[str, str]]:
    """Parses `a=b,c=d`."""
    pairs = []
    for item in split_list(text):
        name, _, value = item.partition("=")
        if not name.strip() or not value.strip():
            raise InputError(f"expected NAME=VALUE, not {item!r}")
        pairs.append((name.strip(), value.strip()))
    return pairs

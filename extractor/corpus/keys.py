"""How files name their sentences, and the numbers from 0 that all other code uses for them."""

import re
from collections.abc import Collection, Mapping, Sequence
from copy import copy
from itertools import count
from typing import Self

from extractor.corpus.table import IN_MEMORY_FORMATS
from extractor.errors import InputError, Mention

Key = str | int  # an id as a file spells it; or, in a format without ids, the sentence's position
WHOLE_NUMBER = re.compile(r"([0-9]{1,18})(\.0+)?")  # spreadsheets and data frames turn 7 into 7.0
COUNTED = re.compile(rf"(\D*){WHOLE_NUMBER.pattern}")  # a stem and a number, as in request-7
MAX_SENTENCES = 2**31 - 1  # sentence ids are 32-bit integers


def key_of(value: object) -> str:
    """Returns an id as text. A string stays as it is spelled, but for spaces around it."""
    if isinstance(value, float) and value.is_integer():  # one gap turns a column of integers into floats
        return str(int(value))
    return str(value).strip()


def is_line_number(key: str) -> bool:
    """Returns whether the key is a whole number that could count lines."""
    match = WHOLE_NUMBER.fullmatch(key)
    return match is not None and int(match[1]) < MAX_SENTENCES


def counter_of(keys: Sequence[str]) -> list[int]:
    """Returns the numbers of keys that differ only in a number at their end, as in `7` or `request-7`; or none."""
    numbers = []
    stem = None
    for key in keys:
        match = COUNTED.fullmatch(key)
        if not match or stem not in (None, match[1]):
            return []
        stem = match[1]
        numbers.append(int(match[2]))
    return numbers


def counts_rows(names: Sequence[str], start: int) -> bool:
    """Returns whether the keys are the whole numbers from `start` on, in any order. `007` is a name."""
    if not names or not is_line_number(names[0]):
        return False
    spellings = {_without_zeros(name) if "." in name else name for name in names}
    return spellings == set(map(str, range(start, start + len(spellings))))


class Keys:
    """Numbers the sentences of the references, to which every other input is joined.

    Args:
        path: Names the references in messages.
        names: Each sentence's key. Without any, sentences go by their line numbers.
        is_ordered: Whether the keys' order is the corpus' own, as in SGML, so that a position names a sentence too.
        folds_case: Whether keys match in any letter case, as in sclite.

    Attributes:
        left_out: The keys of sentences that are not to be scored, each with its position among all the sentences.
        first_words: The first words of plain lines, if those words could be keys.
        shuffled_rows: The row numbers that a table kept from before it was shuffled.
        format: The name of their input's format.
    """

    def __init__(
        self, path: str = "", names: Sequence[str] = (), is_ordered: bool = False, folds_case: bool = False
    ) -> None:
        self.path = path
        self.names = names
        self.is_ordered = is_ordered or not names
        # If some key is a number, a list's id 7 means that key and not line 7.
        self.takes_line_numbers = self.is_ordered and not any(map(WHOLE_NUMBER.fullmatch, names))
        self.left_out: Mapping[str, int] = {}
        self.first_words: Sequence[str] = ()
        self.shuffled_rows: Sequence[int] = ()
        self.format = ""
        self._folds_case = folds_case
        self._numbers = {name: number for number, name in enumerate(names)}
        self._normalised_numbers: dict[str, int] = {}

    def __contains__(self, key: str) -> bool:
        return key in self._numbers

    def folding_case(self) -> Self:
        """Returns the same sentences, whose keys match in any letter case."""
        keys = copy(self)
        keys._folds_case = True
        keys._normalised_numbers = {}
        return keys

    def number(self, key: Key) -> int:
        """Returns the number of the sentence that the key or position names."""
        if isinstance(key, int):
            if not self.is_ordered:
                raise InputError(f"its sentences have no ids, and those of {self.path} go by key")
            return key
        if key in self._numbers:
            return self._numbers[key]
        if self.takes_line_numbers and is_line_number(key):
            return int(_without_zeros(key))
        if not self.names:
            error = InputError(f"{key[:60]!r} is not a line number from 0, and {self.path} has no keys")
            if self.format in IN_MEMORY_FORMATS:
                raise error.advising("pass it as a dictionary")
            raise error.advising("if it has, name its format with ", Mention("text_format", "NAME"))
        if not self._normalised_numbers:
            self._normalised_numbers = {self._normalised(name): number for number, name in enumerate(self.names)}
        # Where normalising makes two keys one, only their exact spellings match.
        if len(self._normalised_numbers) < len(self._numbers) or self._normalised(key) not in self._normalised_numbers:
            raise InputError(f"{self.path} has no sentence {key[:60]!r}; its keys are like {self.names[0]!r}")
        return self._normalised_numbers[self._normalised(key)]

    def _normalised(self, key: str) -> str:
        return _without_zeros(key.casefold() if self._folds_case else key)

    def name(self, number: int) -> str:
        """Returns the sentence's key, or its number if there are no keys."""
        return self.names[number] if self.names else str(number)

    def check_complete(self, numbers: Collection[int], least: int, path: str) -> None:
        """Refuses distinct numbers that leave out a key, or a line below the highest or below `least`."""
        present = set(numbers)
        absent = next(sentence for sentence in count() if sentence not in present)
        if absent < len(self.names):
            raise InputError(f"has nothing for the sentence {self.names[absent]}, which {self.path} has", path)
        if absent < max(least, len(present)):
            raise InputError(f"the list has no hypothesis for sentence {absent}, which is line {absent + 1}", path)


def _without_zeros(key: str) -> str:
    """Returns `7` for `7.0`."""
    match = WHOLE_NUMBER.fullmatch(key)
    return match[1] if match else key

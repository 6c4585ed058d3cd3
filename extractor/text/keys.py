"""How files name their sentences, and the numbers from 0 that all other code uses for them."""

import re
from collections.abc import Collection, Iterable, Sequence
from itertools import count

from extractor.errors import InputError

Key = str | int  # an id as a file spells it; or, in a format without ids, the sentence's position
WHOLE_NUMBER = re.compile(r"[0-9]{1,10}")
MAX_SENTENCES = 2**31 - 1


def key_of(value: object) -> str:
    """An id as text. Spreadsheets and data frames turn 7 into 7.0."""
    return re.sub(r"^([0-9]+)\.0+$", r"\1", str(value).strip())


class Keys:
    """The sentences of the references, to which every other file is joined.

    Args:
        path: For messages.
        names: Each sentence's key. Without any, sentences go by their line numbers.
        is_ordered: Whether the keys' order is the corpus' own, as in SGML, so that a position names a sentence too.
    """

    def __init__(self, path: str = "", names: Sequence[str] = (), is_ordered: bool = False) -> None:
        self.path, self.names, self.is_ordered = path, names, is_ordered or not names
        self._numbers = {name: number for number, name in enumerate(names)}
        self.takes_line_numbers = self.is_ordered and not any(map(WHOLE_NUMBER.fullmatch, names))

    @classmethod
    def of_lists(cls, path: str, keys: Iterable[Key], *, are_names: bool | None = False) -> "Keys":
        """For lists without references. Whole numbers are line numbers, unless `are_names`.

        With None for that, they are line numbers just if they count from 0.
        """
        distinct = dict.fromkeys(keys)
        if are_names is None:
            are_names = set(map(str, distinct)) != set(map(str, range(len(distinct))))
        names = [key for key in distinct if isinstance(key, str)]
        is_numbered = len(names) < len(distinct) or (not are_names and all(map(WHOLE_NUMBER.fullmatch, names)))
        return cls(path, () if is_numbered else names)

    def number(self, key: Key) -> int:
        if isinstance(key, int):
            if not self.is_ordered:
                raise InputError(f"its sentences have no ids, and those of {self.path} go by key")
            return key
        if key in self._numbers:
            return self._numbers[key]
        if self.takes_line_numbers and WHOLE_NUMBER.fullmatch(key) and int(key) < MAX_SENTENCES:
            return int(key)
        if self.names:
            raise InputError(f"{self.path} has no sentence {key[:60]!r}; its keys are like {self.names[0]!r}")
        cause = f"{key[:60]!r} is not a line number from 0, and {self.path} has no keys"
        raise InputError(f"{cause}; if it has, name its format with --text-format")

    def name(self, number: int) -> str:
        return self.names[number] if self.names else str(number)

    def check_complete(self, numbers: Collection[int], least: int, path: str) -> None:
        """Refuses distinct numbers that leave out a key, or a line below the highest or below `least`."""
        present = set(numbers)
        absent = next(sentence for sentence in count() if sentence not in present)
        if absent < len(self.names):
            raise InputError(f"has nothing for the sentence {self.names[absent]}, which {self.path} has", path)
        if absent < max(least, len(present)):
            raise InputError(f"the list has no hypothesis for sentence {absent}, which is line {absent + 1}", path)

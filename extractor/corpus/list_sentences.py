"""The sentences of lists that come without references, and so must name them alone."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from extractor.corpus.candidates import Candidates
from extractor.corpus.join import sentence_numbers
from extractor.corpus.keys import Key, Keys, counts_rows, is_line_number
from extractor.errors import InputError

Item = TypeVar("Item")


class ListSentences:
    """Numbers the sentences as their batches pass, and then puts them in order.

    Whole numbers from 0 are line numbers. Others are keys, but in a format that counts lines, where a gap is a loss.

    Args:
        path: Names the lists in messages.
        has_keys: Whether the ids are keys in any case.
        takes_gaps: Whether numbers with gaps are keys in any format.
    """

    def __init__(self, path: str, has_keys: bool = False, takes_gaps: bool = False) -> None:
        self._path = path
        self._has_keys = has_keys
        self._takes_gaps = takes_gaps
        self._counts_lines = False
        self._numbers: dict[Key, int] = {}
        self._given_keys: dict[Key, Any] = {}

    def numbered(self, batches: Iterable[Candidates]) -> Iterator[Candidates]:
        """Yields the batches with their sentences numbered in order of appearance."""
        for batch in batches:
            self._counts_lines |= batch.counts_lines
            by_name = batch.by_name()
            self._given_keys.update(zip(by_name.keys, batch.given_keys(), strict=True))
            found = by_name.keys if self._has_keys else batch.keys
            numbers = np.array([self._numbers.setdefault(key, len(self._numbers)) for key in found], np.int32)
            yield replace(batch, sentence_ids=numbers[batch.sentence_ids], keys=())

    def in_order(self, least: int = 0) -> tuple[Keys, list[int]]:
        """Returns the sentences' keys, and in their order the sentences' numbers. There must be `least` of them."""
        found = list(self._numbers)
        if self._has_keys and all(isinstance(key, str) for key in found):
            keys = Keys(self._path, list(map(str, found)))
        else:
            keys = keys_of_lists(self._path, found, self._counts_lines and not self._takes_gaps)
        positions = sentence_numbers(found, keys, self._path).tolist()
        by_position = dict(zip(positions, self._numbers.values(), strict=True))
        if len(by_position) < len(self._numbers):
            raise InputError("some sentence has two spellings of its id, such as 7 and 07", self._path)
        keys.check_complete(by_position, least, self._path)
        return keys, [by_position[position] for position in range(len(by_position))]

    def as_given(self, items: list[Item], keys: Keys) -> list[Item] | dict[Any, Item]:
        """Returns the sentences' items under their keys as the lists have them, or as they are if there are no keys."""
        if not keys.names:
            return items
        return {self._given_keys[name]: item for name, item in zip(keys.names, items, strict=True)}


def keys_of_lists(path: str, found: Collection[Key], counts_lines: bool) -> Keys:
    """Returns the sentences of these distinct keys. In a format that `counts_lines`, any whole number is a line's."""
    names = [key for key in found if isinstance(key, str)]
    has_positions = len(names) < len(found)
    has_line_numbers = all(map(is_line_number, names)) if counts_lines else counts_rows(names, 0)
    return Keys(path, () if has_positions or has_line_numbers else names)

"""From a list's entries, in whatever format they came, to batches of candidates."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import islice
from typing import NamedTuple

import numpy as np

from extractor.errors import InputError
from extractor.io.values import LARGEST_FLOAT32, NUMBER
from extractor.readers.candidates import Candidates
from extractor.readers.list_options import ListOptions
from extractor.readers.precision import Rounding
from extractor.sparse import SparseRows
from extractor.text.keys import Key
from extractor.text.lines import joined_lines
from extractor.text.segments import Field

ENTRIES_PER_BATCH = 2048
NUMBER_TYPES, TRUTH = (float, int, Decimal, np.integer, np.floating, np.bool_), {"true": 1.0, "false": 0.0}
NO_NUMBER = re.compile(r"[-+]?(nan|inf|infinity)|n/?a|null|none|#\S+|", re.IGNORECASE)  # as programs write a gap


class Entry(NamedTuple):
    line: int
    key: Key
    text: object
    values: Mapping[str, object]  # features, and perhaps other things
    sentence_texts: Mapping[str, object] = {}  # the sentence's reference and source, where the entry has them


def batches_of(entries: Iterable[Entry], path: str, options: ListOptions) -> Iterator[Candidates]:
    """The features are the wanted names that hold numbers. Every entry must have them all."""
    entries = iter(entries)
    names: list[str] | None = None
    while group := list(islice(entries, ENTRIES_PER_BATCH)):
        if names is None:
            names = list(filter(options.wants, _numeric_names(group)))
            rounding = Rounding(path, names)
            known = {name for entry in group for name in entry.values}
            if not names and options.needs_features:
                options.choice.check_found()
                others = ", ".join(f"{name} is {str(value)[:30]!r}" for name, value in group[0].values.items())
                cause = f"there is no number to be a feature: {others or 'only id and text'}"
                raise InputError(cause, path, group[0].line)
        for entry in group:
            if new := [
                name for name in entry.values.keys() - known if _is_number(entry.values[name]) and options.wants(name)
            ]:
                raise InputError(f"the feature {min(new)} is missing from the lines before", path, entry.line)
        places: dict[Key, int] = {}
        ids = np.array([places.setdefault(entry.key, len(places)) for entry in group], np.int32)
        lines, text = np.array([entry.line for entry in group]), b"".join([_line_of(entry, path) for entry in group])
        values = np.array([[_number(entry, name, path) for name in names] for entry in group], np.float64)
        features, sparse = rounding.rounded(values, ids, keys := list(places)), SparseRows.empty(len(group))
        batch = Candidates(path, lines, ids, text, tuple(names), features, sparse, keys, _sentence_texts(group, path))
        for name in options.fields:
            batch = batch.with_feature_as_field(name, Field(name))
        yield batch
    if names is None:
        raise InputError("the list is empty", path)
    rounding.check()


def _sentence_texts(entries: Iterable[Entry], path: str) -> dict[str, dict[Key, tuple[str, ...]]]:
    """A table may give a sentence's reference in each of its rows, or in only one."""
    found: dict[str, dict[Key, tuple[str, ...]]] = {}
    for entry in entries:
        for role, value in entry.sentence_texts.items():
            texts = value if isinstance(value, list | tuple) else [value]
            own = tuple(" ".join(text.split()) for text in texts if isinstance(text, str) and text.strip())
            if (earlier := found.setdefault(role, {}).get(entry.key)) and own and own != earlier:
                raise InputError(f"the sentence {entry.key} has another {role} on an earlier line", path, entry.line)
            found[role][entry.key] = earlier or own
    return found


def _is_number(value: object) -> bool:
    """Leniently, so that a column of `1,234` is refused and not taken for text."""
    if isinstance(value, str):
        return value.lower() in TRUTH or bool(re.fullmatch(r"[-+\u2212(]?[\d.,\s]*\d\S{0,5}", value))
    return isinstance(value, NUMBER_TYPES)


def _numeric_names(entries: Sequence[Entry]) -> list[str]:
    """Those with more numbers than words, or with nothing but gaps."""
    lead: dict[str, int] = {}
    for entry in entries:
        for name, value in entry.values.items():
            is_gap = value is None or (isinstance(value, str) and NO_NUMBER.fullmatch(value))
            lead[name] = lead.get(name, 0) + (0 if is_gap else 1 if _is_number(value) else -1)
    return [name for name, numbers_over_words in lead.items() if numbers_over_words >= 0]


def _as_float(value: object) -> float:
    if isinstance(value, str):
        return float(value) if NUMBER.fullmatch(value) else TRUTH.get(value.lower(), math.nan)
    if isinstance(value, int):
        return value if abs(value) <= LARGEST_FLOAT32 else math.nan
    return float(value) if isinstance(value, NUMBER_TYPES) else math.nan


def _number(entry: Entry, name: str, path: str) -> float:
    value = entry.values.get(name)
    if abs(number := _as_float(value)) <= LARGEST_FLOAT32:
        return number
    lack = (
        "is missing" if value is None or str(value) == "" else f"is {str(value)[:60]!r}, which is not a finite number"
    )
    raise InputError(f"the feature {name} {lack}", path, entry.line)


def _line_of(entry: Entry, path: str) -> bytes:
    if not isinstance(entry.text, str):
        raise InputError("the text is missing, or is no string", path, entry.line)
    try:
        return joined_lines([entry.text])
    except InputError as error:
        raise InputError(error.cause, path, entry.line) from None


def encode_line(text: str) -> bytes:
    """A segment as one line."""
    return joined_lines([text])[:-1]

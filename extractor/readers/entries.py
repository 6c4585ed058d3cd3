"""From a list's entries, in whatever format they came, to batches of candidates."""

import math
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from extractor.errors import InputError
from extractor.io.values import LARGEST_FLOAT32, NUMBER
from extractor.readers.candidates import Candidates
from extractor.readers.precision import Rounding
from extractor.sparse import SparseRows
from extractor.text.segments import Field

ENTRIES_PER_BATCH = 2048
NO_NUMBER = re.compile(r"[-+]?(nan|inf|infinity)|n/?a|null|none|#\S+|", re.IGNORECASE)  # as programs write a gap


class Entry(NamedTuple):
    line: int
    id: object
    text: object
    values: Mapping[str, object]  # features, and perhaps other things such as the source


def batches_of(entries: Iterable[Entry], path: str, fields: Collection[str]) -> Iterator[Candidates]:
    """The features are the names that hold numbers. Every entry must have them all."""
    entries = iter(entries)
    names: list[str] | None = None
    while group := list(islice(entries, ENTRIES_PER_BATCH)):
        if names is None:
            names = _numeric_names(group)
            rounding = Rounding(path, names)
            known = {name for entry in group for name in entry.values}
            if not names:
                others = ", ".join(f"{name} is {str(value)[:30]!r}" for name, value in group[0].values.items())
                cause = f"there is no number to be a feature: {others or 'only id and text'}"
                raise InputError(cause, path, group[0].line)
        for entry in group:
            if new := [name for name in entry.values.keys() - known if _is_number(entry.values[name])]:
                raise InputError(f"the feature {min(new)} is missing from the lines before", path, entry.line)
        ids = np.array([_sentence_id(entry, path) for entry in group], np.int32)
        lines, text = np.array([entry.line for entry in group]), b"".join([_line_of(entry, path) for entry in group])
        features = rounding.rounded(np.array([[_number(entry, name, path) for name in names] for entry in group]), ids)
        batch = Candidates(path, lines, ids, text, tuple(names), features, SparseRows.empty(len(group)))
        for name in fields:
            batch = batch.with_feature_as_field(name, Field(name))
        yield batch
    if names is None:
        raise InputError("the list is empty", path)
    rounding.check()


def _is_number(value: object) -> bool:
    """Leniently, so that a column of `1,234` is refused and not taken for text."""
    looks_numeric = isinstance(value, str) and re.fullmatch(r"[-+\u2212(]?[\d.,\s]*\d\S{0,5}", value)
    return type(value) in (int, float) or bool(looks_numeric)


def _numeric_names(entries: Sequence[Entry]) -> list[str]:
    """Those with more numbers than words, or with nothing but gaps."""
    lead: dict[str, int] = {}
    for entry in entries:
        for name, value in entry.values.items():
            is_gap = value is None or (isinstance(value, str) and NO_NUMBER.fullmatch(value))
            lead[name] = lead.get(name, 0) + (0 if is_gap else 1 if _is_number(value) else -1)
    return [name for name, numbers_over_words in lead.items() if numbers_over_words >= 0]


def _as_float(value: object) -> float:
    if isinstance(value, str) and NUMBER.fullmatch(value):
        return float(value)
    is_number = isinstance(value, int | float) and not isinstance(value, bool) and abs(value) <= LARGEST_FLOAT32
    return float(value) if is_number else math.nan  # type: ignore[arg-type]


def _number(entry: Entry, name: str, path: str) -> float:
    value = entry.values.get(name)
    if abs(number := _as_float(value)) <= LARGEST_FLOAT32:
        return number
    lack = "is missing" if value in (None, "") else f"is {str(value)[:60]!r}, which is not a finite number"
    raise InputError(f"the feature {name} {lack}", path, entry.line)


def _sentence_id(entry: Entry, path: str) -> int:
    number = _as_float(entry.id)
    if not (0 <= number < 2**31 - 1 and number.is_integer()):
        cause = f"{str(entry.id)[:60]!r} is not a sentence id: a line number in the references, from 0"
        raise InputError("there is no id" if entry.id in (None, "") else cause, path, entry.line)
    return int(number)


def _line_of(entry: Entry, path: str) -> bytes:
    if not isinstance(entry.text, str):
        raise InputError("the text is missing, or is no string", path, entry.line)
    return encode_line(entry.text) + b"\n"


def encode_line(text: str) -> bytes:
    """A segment as one line. Bytes that were stray in its file stay so, and any other lone surrogate becomes one."""
    line = text.replace("\r\n", " ").replace("\n", " ").strip()
    try:
        return line.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        return line.encode(errors="surrogatepass")

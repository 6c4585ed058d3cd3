"""Lists of objects, from JSON Lines, Parquet, a table or a data frame: one for each candidate, or for each sentence."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import Any

from extractor.errors import InputError
from extractor.readers.entries import ENTRIES_PER_BATCH, Entry
from extractor.readers.list_options import ID, REFERENCE, SOURCE, TEXT, ListOptions
from extractor.text.keys import Key, key_of

Fields = Mapping[str, Any]
JSON_LAYOUTS = "expected one JSON object a line, or one array of objects, as from to_json(orient='records')"
ITEM_START = re.compile(r"[^\s,]")
# What people call a sentence's candidates. A list of another name counts only if the object has no text of its own.
CANDIDATE_LISTS = {"alternatives", "beams", "candidates", "hypotheses", "hyps", "n_best", "nbest", "outputs", "samples"}
ROW_NUMBERS = "__index_level_0__"  # in a Parquet file from pandas


def json_objects(lines: Iterable[str], path: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object and its line number, from JSON Lines or from one array."""
    numbered = ((number, line.removeprefix("\ufeff").rstrip("\n")) for number, line in enumerate(lines, 1))
    for number, line in numbered:
        is_array = line.lstrip().startswith("[")
        text = "\n".join([line, *(later for _, later in numbered)]) if is_array else line
        if not text.strip():
            continue
        try:
            value = json.loads(text)
        except (ValueError, RecursionError) as error:
            cause = f"{JSON_LAYOUTS} ({getattr(error, 'msg', 'too large')})"
            raise InputError(cause, path, number + getattr(error, "lineno", 1) - 1) from None
        for fields, offset in zip(value, _item_lines(text), strict=False) if is_array else [(value, 0)]:
            if not isinstance(fields, dict):
                raise InputError(JSON_LAYOUTS, path, number + offset)
            yield number + offset, fields


def _item_lines(array: str) -> Iterator[int]:
    """The line, from 0, on which each item of a valid array starts."""
    line, counted_to, end, decoder = 0, 0, array.index("[") + 1, json.JSONDecoder()
    while found := ITEM_START.search(array, end):
        line, counted_to = line + array.count("\n", counted_to, found.start()), found.start()
        yield line
        _, end = decoder.raw_decode(array, found.start())


def object_entries(objects: Iterable[tuple[int, Fields]], path: str, options: ListOptions) -> Iterator[Entry]:
    """An Entry for each candidate of these objects, which come with their line numbers.

    The fields of an inner object count as the candidate's own. So do the items of an array, as `name_0` and so on, if
    it has one length throughout the first batch; an array of token scores does not.
    """
    entries = _Splitter(path, options).entries(objects)
    first = list(islice(entries, ENTRIES_PER_BATCH))
    sizes = {(name, len(value)) for own in first for name, value in own.values.items() if isinstance(value, list)}
    vectors = {name for name, count in Counter(name for name, _ in sizes).items() if count == 1}
    for entry in chain(first, entries):
        values = {}
        for name, value in entry.values.items():
            if name in vectors and isinstance(value, list):
                value = {f"{name}_{index}": item for index, item in enumerate(value)}
            for inner_name, inner_value in value.items() if isinstance(value, dict) else [(name, value)]:
                if inner_name in values:
                    raise InputError(f"the name {inner_name} occurs twice", path, entry.line)
                values[inner_name] = inner_value
        yield entry._replace(values=values)


class _Splitter:
    """Tells an object's id and texts from its other fields, and finds the candidates of one that is a sentence."""

    def __init__(self, path: str, options: ListOptions) -> None:
        self._path, self._options = path, options
        roles = [ID, TEXT, REFERENCE, *([SOURCE] if SOURCE in options.columns else [])]
        self._role_of = {options.column(role): role for role in sorted(roles, key=options.columns.__contains__)}

    def entries(self, objects: Iterable[tuple[int, Fields]]) -> Iterator[Entry]:
        for position, (line, fields) in enumerate(objects):
            known, values = self._split(fields)
            key: Key | None = None if known.get(ID) is None else key_of(known[ID])
            if isinstance(known.get(ID), dict):  # a whole column
                raise InputError(JSON_LAYOUTS, self._path, line)
            if "sentence_id" in values and "translation" in values:
                key, candidates = key or _sockeyes_key(values["sentence_id"]), _sockeyes_candidates(values)
            elif (nested := self._nested(known, values, line)) is not None:
                key, candidates = position if key is None else key, nested
                if "beams" in values and TEXT in known and REFERENCE not in self._options.columns:
                    known[REFERENCE] = known[TEXT]  # as in NeMo's manifest
            else:
                candidates = [(known.get(TEXT), values)]
            if key in (None, "", "nan"):
                raise InputError(self._lack(ID, fields), self._path, line)
            if not candidates or (candidates[0][1] is values and TEXT not in known):
                raise InputError(
                    self._lack(TEXT, fields) if candidates else "the sentence has no candidates", self._path, line
                )
            texts = {role: known[role] for role in (REFERENCE, SOURCE) if role in known}
            yield from (Entry(line, key, text, own, texts) for text, own in candidates)

    def _split(self, fields: Fields) -> tuple[dict[str, Any], dict[str, Any]]:
        known, values = {}, {}
        for name, value in fields.items():
            if role := self._role_of.get(str(name).casefold()):
                known[role] = value
            elif name != ROW_NUMBERS:
                values[str(name)] = value
        return known, values

    def _nested(self, known: Fields, values: Fields, line: int) -> list[tuple[object, Fields]] | None:
        """The candidates in a list of objects, of pairs of text and score, or of texts beside lists of numbers."""
        lists = {name: value for name, value in {**values, TEXT: known.get(TEXT)}.items() if isinstance(value, list)}
        names = [name for name in lists if name.lower() in CANDIDATE_LISTS or name == TEXT]
        if not names and not isinstance(known.get(TEXT), str):
            names = [name for name, items in lists.items() if items and isinstance(items[0], dict | list)]
            names = names or [name for name, items in lists.items() if items and isinstance(items[0], str)]
        if names[1:]:
            cause = f"either {names[0]} or {names[1]} may hold the candidates; name it with --columns text=NAME"
            raise InputError(cause, self._path, line)
        if not names:
            return None
        items = lists.pop(names[0])
        beside = (
            {name: own for name, own in lists.items() if len(own) == len(items) and isinstance(items[0], str)}
            if items
            else {}
        )
        return [self._candidate(item, {name: own[at] for name, own in beside.items()}) for at, item in enumerate(items)]

    def _candidate(self, item: object, beside: Fields) -> tuple[object, Fields]:
        if isinstance(item, dict):
            known, values = self._split(item)
            return known.get(TEXT, item.get(TEXT)), values
        if isinstance(item, list | tuple) and item:
            return item[0], named_scores(item[1:])
        return item, beside

    def _lack(self, role: str, fields: Fields) -> str:
        name, others = self._options.columns.get(role, role), ", ".join(map(str, fields))
        return f"there is no {name}; the line has {others}, and --columns {role}=NAME picks another"


def named_scores(scores: Iterable[object]) -> dict[str, object]:
    """`score`, `score2`, ..., for a format that names none."""
    return {f"score{number if number > 1 else ''}": score for number, score in enumerate(scores, 1)}


def _sockeyes_key(sentence_id: object) -> Key:
    """It counts the input's lines from 1."""
    return sentence_id - 1 if isinstance(sentence_id, int) and sentence_id > 0 else key_of(sentence_id)


def _sockeyes_candidates(values: Fields) -> list[tuple[object, Fields]]:
    """Each candidate's scores are a number, or a list that starts with the total. The rest are its factors'."""
    texts, scores = values.get("translations", [values["translation"]]), values.get("scores", [values.get("score")])
    if not (isinstance(texts, list) and isinstance(scores, list) and len(texts) == len(scores)):
        return [(values["translation"], {"score": None})]
    totals = [own[0] if isinstance(own, list) and own else own for own in scores]
    if totals in ([math.inf], [-math.inf]):  # of the one empty translation of an empty line
        totals = [0]
    return [(text, {"score": total}) for text, total in zip(texts, totals, strict=True)]

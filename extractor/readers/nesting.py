"""Brings a list's tables to one row for each candidate, and settles which columns hold its key and its texts."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from enum import Enum, auto
from itertools import chain
from typing import Any

import numpy as np

from extractor.corpus.keys import counter_of, is_line_number, key_of
from extractor.corpus.table import (
    KEY_COLUMN,
    SENTENCE_PREFIX,
    TEXT_COLUMN,
    Column,
    Table,
    columns_of_records,
    take,
    values_of,
)
from extractor.errors import Mention
from extractor.readers.cells import holds_words, is_empty
from extractor.readers.columns import (
    CANDIDATE_LISTS,
    ID,
    NAMES_IN_LISTS,
    REFERENCE,
    SOURCE,
    TEXT,
    find_columns,
    find_text_columns,
    has_sockeyes_columns,
    index_of_names,
    matching,
    named_column,
    no_column,
    required_column,
)
from extractor.readers.formats.json_tables import JSON

POSITION_COLUMN = "#position"  # each row's sentence, from 0, in a list that has its sentences in order
CANDIDATE_KEY_COLUMN = "#candidate"  # where each candidate has a key of its own
COLUMN_OF_ROLE = {ID: KEY_COLUMN, TEXT: TEXT_COLUMN, REFERENCE: "#reference", SOURCE: "#source"}
OPENAIS_LISTS = "choices"


def named_scores(scores: Iterable[Any]) -> dict[str, Any]:
    """Names them `score`, `score2`, ..., for a format that names none."""
    return {f"score{number if number > 1 else ''}": score for number, score in enumerate(scores, 1)}


class KeyUse(Enum):
    """Says how a list's column of ids is used. Where it is not, the order of the sentences counts."""

    CERTAIN = auto()  # its name says so
    COUNTER = auto()  # it counts from 0, has gaps or is shuffled, as vLLM's `request_id` may
    IF_KNOWN = auto()  # only if the references have its keys, as with `audio_filepath`
    NONE = auto()  # there is none, or it starts again, as in the outputs of several jobs


class RowLayout:
    """Learns a list's layout from its first table, and holds the later ones to it.

    Args:
        named: The user's names for columns.
        sentence_roles: Which of REFERENCE and SOURCE are wanted from the list.
    """

    def __init__(self, first: Table, named: Mapping[str, str], sentence_roles: Sequence[str]) -> None:
        self._named = named
        self._sentence_count = 0
        self._is_sockeyes = first.format == JSON and has_sockeyes_columns(first)
        self._names: dict[str, list[str]] = {}
        self._lists = None
        self._key_use = KeyUse.CERTAIN
        self._seen_keys: set[str] = set()
        self._last_number = -1
        if TEXT_COLUMN in first.columns:  # a toolkit's reader has settled the roles
            return
        first = _with_openais_choices(first)
        self._lists = None if self._is_sockeyes else _candidate_lists(first, named)
        if not {KEY_COLUMN, POSITION_COLUMN} & first.columns.keys():
            names = self._key_names(first)
            self._key_use = self._use_of(first, names[0]) if names else KeyUse.NONE
            self._names[ID] = [] if self._key_use is KeyUse.NONE else names
        if not (self._lists or self._is_sockeyes):
            self._names[TEXT] = _text_names(first, named.get(TEXT))
        for role in sentence_roles:
            self._names[role] = self._sentence_text_names(first, role)

    def candidates(self, table: Table) -> Table:
        """Returns a table with one row for each candidate, and with each role's column under its settled name."""
        table = _with_openais_choices(table)
        columns = dict(table.columns)
        taken = dict(table.taken)
        for role, names in self._names.items():
            if names:
                values = [columns.pop(name) if name in columns else table.values(name) for name in names]
                if len(names) == 1:
                    columns[COLUMN_OF_ROLE[role]] = values[0]
                else:  # several references
                    by_row = zip(*map(values_of, values), strict=True)
                    columns[COLUMN_OF_ROLE[role]] = list(map(list, by_row))
                taken[role] = ", ".join(names)
        table = replace(table, columns=columns, taken=taken)
        if self._is_sockeyes:
            return self._unnested(_with_sockeyes_lists(table), "translations")
        return self._unnested(table, self._lists) if self._lists else table

    def _key_names(self, table: Table) -> list[str]:
        if name := named_column(table, self._named.get(ID)):
            return [name]
        patterns: Sequence[str] = NAMES_IN_LISTS[ID][:1] if self._is_sockeyes else NAMES_IN_LISTS[ID]
        if self._lists == OPENAIS_LISTS:  # its `id` is the server's name for the response
            patterns = patterns[::-1]
        names = find_columns(table, ID, patterns, lambda name: not is_empty(table, name))
        has_order = self._lists or self._is_sockeyes
        # With a row for each candidate, the index would name the candidate and not its sentence.
        if has_order:
            names = names or index_of_names(table)
        if not names and (ID in self._named or not has_order):
            raise no_column(table, ID, self._named.get(ID))
        return names

    def _sentence_text_names(self, table: Table, role: str) -> list[str]:
        if role in self._named:
            return [required_column(table, role, self._named[role])]
        names = find_columns(table, role, NAMES_IN_LISTS[role], lambda name: holds_words(table, name))
        is_nemos_manifest = self._lists == "beams" and role == REFERENCE and TEXT in table.columns
        return names or ([TEXT] if is_nemos_manifest else [])

    def _unnested(self, table: Table, name: str) -> Table:
        """Returns the candidates of rows that are sentences. A sentence's fields are no features."""
        lists = table.values(name)
        for row, items in enumerate(lists):
            if not isinstance(items, list | tuple) or not items:
                raise table.refusal(row, "the sentence has no candidates")
        sentences = np.repeat(np.arange(len(table)), list(map(len, lists)))
        items = list(chain.from_iterable(lists))
        item_columns = _columns_of_items(items, table, name)
        inner = replace(table, columns=item_columns, line_numbers=table.line_numbers[sentences])
        columns = dict(inner.columns)
        if name == OPENAIS_LISTS and "message" in columns:
            columns[TEXT_COLUMN] = [_field_of(message, "content") for message in columns["message"]]
        if TEXT_COLUMN not in columns:
            (text_name,) = _text_names(inner, named_column(inner, self._named.get(TEXT)))
            columns[TEXT_COLUMN] = columns.pop(text_name)
            columns.pop(ID, None)  # a candidate's own number
        unnested = {name, *item_columns} if isinstance(items[0], str) else {name}
        for other, column in table.columns.items():
            if other not in unnested:
                columns[other if other.startswith("#") else SENTENCE_PREFIX + other] = take(column, sentences)
        self._check_counter(table)
        if POSITION_COLUMN not in columns and self._key_use in (KeyUse.NONE, KeyUse.IF_KNOWN):
            columns[POSITION_COLUMN] = self._sentence_count + sentences
        self._sentence_count += len(table)
        return replace(inner, columns=columns, taken={**table.taken, TEXT: name})

    def _use_of(self, table: Table, name: str) -> KeyUse:
        is_servers_id = self._lists == OPENAIS_LISTS and holds_words(table, name)
        if not self._lists or ID in self._named or (name.casefold() == ID and not is_servers_id):
            return KeyUse.CERTAIN
        keys = list(map(key_of, table.values(name)))
        numbers = counter_of(keys)
        if not numbers:
            return KeyUse.IF_KNOWN
        # Names such as `job-2` are certain only if neither their numbers nor their spelling explains their order.
        if not is_line_number(keys[0]):
            is_shuffled = numbers != sorted(numbers) and keys != sorted(keys)
            return KeyUse.COUNTER if is_shuffled and len(set(keys)) == len(keys) else KeyUse.IF_KNOWN
        if len(set(numbers)) < len(numbers):
            return KeyUse.NONE
        goes_on_from_earlier_job = numbers[0] > 0 and numbers == list(range(numbers[0], numbers[0] + len(numbers)))
        return KeyUse.IF_KNOWN if goes_on_from_earlier_job else KeyUse.COUNTER

    def _check_counter(self, table: Table) -> None:
        """Refuses a counter that does not go on as it did in the first table, which settled its use."""
        if self._key_use not in (KeyUse.COUNTER, KeyUse.IF_KNOWN):
            return
        name = table.taken[ID]
        for row, key in enumerate(map(key_of, table.values(KEY_COLUMN))):
            fault = ""
            if self._key_use is KeyUse.COUNTER:
                fault = "starts again" if key in self._seen_keys else ""
                self._seen_keys.add(key)
            elif is_line_number(key):
                fault = "steps back" if float(key) < self._last_number else ""
                self._last_number = int(float(key))
            if fault:
                error = table.refusal(row, f"{name} {fault} here, so it is unclear whether it or the order counts")
                raise error.advising("to go by it, give ", Mention("columns", f"id={name}"))


def _with_openais_choices(table: Table) -> Table:
    """Returns the results of OpenAI's batch API with each response's candidates as a column."""
    if table.format != JSON or not {"custom_id", "response"} <= table.columns.keys():
        return table
    responses = table.values("response")
    if not any(isinstance(response, dict) for response in responses):
        return table
    choices = [_field_of(_field_of(response, "body"), OPENAIS_LISTS) for response in responses]
    columns = {name: column for name, column in table.columns.items() if name != "response"}
    return replace(table, columns=columns | {OPENAIS_LISTS: choices})


def _field_of(record: object, name: str) -> Any:
    return record.get(name) if isinstance(record, Mapping) else None


def _text_names(table: Table, name: str | None) -> list[str]:
    if name is not None:
        return [required_column(table, TEXT, name)]
    names = find_text_columns(table, TEXT, NAMES_IN_LISTS[TEXT])
    if not names:
        raise no_column(table, TEXT, None)
    return names


def _candidate_lists(table: Table, named: Mapping[str, str]) -> str | None:
    """Returns the column that holds each sentence's candidates, or None if each row is a candidate."""
    first_items = {}
    for name in table.columns:
        lists = [value for value in table.sample(name) if isinstance(value, list | tuple)]
        if lists and not matching([name], "|".join(NAMES_IN_LISTS[REFERENCE])) and name != named.get(REFERENCE):
            first_items[name] = next(chain.from_iterable(lists), None)
    if text_name := named_column(table, named.get(TEXT)):
        return text_name if text_name in first_items else None
    text_names = matching(table.columns, NAMES_IN_LISTS[TEXT][0])
    names = [*matching(first_items, CANDIDATE_LISTS), *(name for name in text_names if name in first_items)]
    if not names and not text_names:  # a list of any other name counts only if the row has no text of its own
        names = [name for name, item in first_items.items() if isinstance(item, dict | list | tuple)]
        names = names or [name for name, item in first_items.items() if isinstance(item, str)]
    if len(names) > 1:
        error = table.refusal(0, f"either {names[0]} or {names[1]} may hold the candidates")
        raise error.advising("say which with ", Mention("columns", "text=NAME"))
    return names[0] if names else None


def _columns_of_items(items: list[Any], table: Table, name: str) -> dict[str, Column]:
    """Returns the columns of candidates: records, arrays of a text and its scores, or texts beside other lists."""
    if isinstance(items[0], Mapping):
        return columns_of_records([item if isinstance(item, Mapping) else {} for item in items])
    if isinstance(items[0], list | tuple):
        arrays = (item if isinstance(item, list | tuple) and item else [None] for item in items)
        return columns_of_records([{TEXT_COLUMN: text, **named_scores(scores)} for text, *scores in arrays])
    columns = {TEXT_COLUMN: items}
    sizes = list(map(len, table.values(name)))
    for other in table.columns:
        is_free = other != name and not other.startswith("#")
        if is_free and isinstance(table.sample(other)[0], list | tuple):
            lists = table.values(other)
            # A list as long as the candidates' holds a value for each.
            if len(lists[0]) == sizes[0]:
                pairs = zip(lists, sizes, strict=True)
                fitting = (values if _has_length(values, size) else [None] * size for values, size in pairs)
                columns[other] = list(chain.from_iterable(fitting))
    return columns


def _has_length(value: object, length: int) -> bool:
    return isinstance(value, list | tuple) and len(value) == length


def _with_sockeyes_lists(table: Table) -> Table:
    """Gives each row `translations` and their `score`. Sockeye's `scores` may hold its factors' after each total."""
    all_texts = []
    all_totals = []
    rows = zip(*map(table.values, ("translation", "score", "translations", "scores")), strict=True)
    for text, score, texts, scores in rows:
        totals = [value[0] if isinstance(value, list) and value else value for value in scores or [score]]
        all_texts.append(texts or [text])
        all_totals.append([0] if totals in ([math.inf], [-math.inf]) else totals)  # that of an empty line
    unnested = ("translation", "score", "translations", "scores")
    columns = {name: column for name, column in table.columns.items() if name not in unnested}
    numbers = table.values("sentence_id")
    if KEY_COLUMN not in columns:  # it counts the input's lines from 1, unless the input gave it keys
        counts_lines = all(isinstance(number, int) and number > 0 for number in numbers)
        if counts_lines:
            columns[POSITION_COLUMN] = np.array(numbers) - 1
        else:
            columns[KEY_COLUMN] = numbers
    return replace(table, columns=columns | {"translations": all_texts, "score": all_totals})

"""Lists as JSON Lines, as fairseq-generate prints them, and as NeMo saves its beams."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from extractor.errors import InputError, counted
from extractor.io.inputs import read_lines
from extractor.readers.entries import ENTRIES_PER_BATCH, Entry

ONE_A_LINE = "expected one hypothesis a line as a JSON object, as from to_json(orient='records', lines=True)"
FAIRSEQ_LINE = re.compile(r"([HD])-(\d+)\t([^\t\r\n]*)\t?(.*)", re.DOTALL)


def json_entries(lines: Iterable[str], path: str) -> Iterator[Entry]:
    """An Entry for each line's JSON object.

    The fields of a nested object count as the line's own. So do the items of an array, as `name_0` and so on, if it has
    one length throughout the first batch; an array of token scores does not.
    """
    objects = _json_objects(lines, path)
    first = list(islice(objects, ENTRIES_PER_BATCH))
    sizes = {(name, len(value)) for _, fields in first for name, value in fields.items() if isinstance(value, list)}
    vectors = {name for name, count in Counter(name for name, _ in sizes).items() if count == 1}
    for number, fields in chain(first, objects):
        if isinstance(fields.get("text"), dict | list):
            raise InputError(ONE_A_LINE, path, number)
        values = {}
        for name, value in fields.items():
            if name in vectors and isinstance(value, list):
                value = {f"{name}_{index}": item for index, item in enumerate(value)}
            for inner_name, inner_value in value.items() if isinstance(value, dict) else [(name, value)]:
                if inner_name in values:
                    raise InputError(f"the name {inner_name} occurs twice", path, number)
                values[inner_name] = inner_value
        yield Entry(number, values.pop("id", None), values.pop("text", None), values)


def fairseq_entries(lines: Iterable[str]) -> Iterator[Entry]:
    """Each `H-id score text` line, with the detokenised text of the `D-` line after it. Other lines are its log."""
    pending = None
    for number, line in enumerate(lines, 1):
        if found := FAIRSEQ_LINE.match(line):
            kind, sentence, score, text = found.groups()
            if pending and (kind, sentence) != ("D", pending.id):
                yield pending
            pending = Entry(number, sentence, text, {"score": score})
            if kind == "D":
                yield pending
                pending = None
    if pending:
        yield pending


def nemo_entries(lines: Sequence[str], sentences: int, path: str) -> Iterator[Entry]:
    """Rows of `text TAB score`, the same number for each line of the manifest. More columns are `score2` and so on."""
    rows = [(number, line.rstrip("\r\n").split("\t")) for number, line in enumerate(lines, 1) if line.strip()]
    beams, left_over = divmod(len(rows), sentences)
    if left_over or not beams:
        raise InputError(f"{counted(len(rows), 'row')} are no equal beams for the manifest's {sentences} lines", path)
    for position, (number, (text, *scores)) in enumerate(rows):
        values = {f"score{column if column > 1 else ''}": score.strip() for column, score in enumerate(scores, 1)}
        yield Entry(number, position // beams, text, values)


def read_manifest(path: str) -> list[str | None]:
    """Each utterance's transcript, where it has one."""
    texts = [fields.get("text") for _, fields in _json_objects(read_lines(path), path)]
    if not texts:
        raise InputError("the manifest is empty", path)
    return [text if isinstance(text, str) else None for text in texts]


def _json_objects(lines: Iterable[str], path: str) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, line in enumerate(lines, 1):
        if line.strip():
            try:
                fields = json.loads(line.removeprefix("\ufeff"))
            except (ValueError, RecursionError) as error:
                cause = getattr(error, "msg", "too large")
                raise InputError(f"{cause}: {ONE_A_LINE}", path, number) from None
            if not isinstance(fields, dict):
                raise InputError(ONE_A_LINE, path, number)
            yield number, fields

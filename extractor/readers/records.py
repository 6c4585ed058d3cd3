"""References, sources and outputs as records: JSON objects, or the rows of a table with a header."""

import re
from collections.abc import Iterable, Sequence
from itertools import zip_longest

from extractor.errors import InputError
from extractor.readers.json_lists import Fields, json_objects
from extractor.readers.line_formats import OUTPUT, REFERENCE, SOURCE, TextFile
from extractor.readers.tables import table_rows
from extractor.text.keys import WHOLE_NUMBER, key_of

ANY_TEXT = ("text", "transcript", "transcription", "sentence")
# The first that a record has counts. NeMo's `text` is the reference beside `pred_text`, and Sockeye's is the source.
TEXT_FIELDS = {
    OUTPUT: ("pred_text", "prediction", "hypothesis", "hyp", "translation", *ANY_TEXT),
    REFERENCE: ("reference", "ref", "translation", *ANY_TEXT),
    SOURCE: ("source", "src", *ANY_TEXT),
}
KEY_FIELD = re.compile(r"(?!sentence_id)(.*_)?(id|key|utt|uttid)|audio_filepath|path|file(_?name)?")
HEADER = re.compile(r'"?\w*"?([\t,;|]) ?"?\w+"?(\1 ?"?\w+"?)*')


def parse_json(path: str, lines: list[str], role: str) -> TextFile:
    return _of_records(path, json_objects(lines, path), role)


def parse_table(path: str, lines: list[str], role: str) -> TextFile:
    start = next((number for number, line in enumerate(lines) if line.strip()), 0)
    if not (lines and (found := HEADER.fullmatch(lines[start].strip()))):
        raise InputError("expected a header row such as id,text", path, start + 1)
    (_, header), *rows = table_rows([line + "\n" for line in lines], start, found[1], path)
    for line, row in rows:
        if len(row) > len(header):
            raise InputError(
                f"the row has more cells than the header; a text with {found[1]!r} needs quotes", path, line
            )
    return _of_records(path, ((line, dict(zip_longest(header, row, fillvalue=""))) for line, row in rows), role)


def _of_records(path: str, numbered: Iterable[tuple[int, Fields]], role: str) -> TextFile:
    line_numbers, records, texts = [], [], []
    for line, fields in numbered:
        record = {name.strip().casefold(): value for name, value in fields.items()}
        text = next((record[name] for name in TEXT_FIELDS[role] if name in record), None)
        if not isinstance(text, str):
            cause = f"expected the {role} as a string in `{TEXT_FIELDS[role][0]}` or `text`"
            raise InputError(f"{cause}; the record has {', '.join(fields)[:200]}", path, line)
        line_numbers.append(line)
        records.append(record)
        texts.append(text.replace("\n", " "))
    if keys := _keys(records):
        return TextFile.keyed(path, zip(line_numbers, keys, texts, strict=True), is_ordered=True)
    return TextFile(path, [texts])


def _keys(records: Sequence[Fields]) -> list[str]:
    """Each `id`; or else the first field that is named like a key and tells all records apart."""
    if all(ids := [key_of(record.get("id", "")) for record in records]):
        return ids
    for name in filter(KEY_FIELD.fullmatch, records[0]):
        keys = [key_of(record.get(name, "")) for record in records]
        if len(set(keys)) < len(keys):  # segments of one recording
            keys = [f"{key}@{record.get('offset')}" for key, record in zip(keys, records, strict=True)]
        if all(keys) and len(set(keys)) == len(keys):
            return [f"{name}={key}" if WHOLE_NUMBER.fullmatch(key) else key for key in keys]  # only ids count lines
    return []

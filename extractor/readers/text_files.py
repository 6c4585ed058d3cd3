"""References, and the files that are joined to them by key or by line: outputs and sources."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from extractor.errors import InputError, counted, located
from extractor.io.inputs import UTF8
from extractor.readers.line_formats import OUTPUT, REFERENCE, SOURCE, TextFile
from extractor.readers.text_formats import read_text
from extractor.text.keys import Keys
from extractor.text.reading import LINES, Reading
from extractor.text.references import References
from extractor.text.segments import Segments

LINES_PER_BATCH = 256


def read_references(paths: Sequence[str], reading: Reading) -> References:
    """The first file sets the sentences' order. An `.m2` file's texts count only if there are no others."""
    files = list[TextFile]()
    for path in paths:
        files.append(read_text(path, REFERENCE, reading, set(files[0].keys) if files else ()))
    annotated = [file for file in files if file.corrections]
    if annotated[1:]:
        cause = f"all annotators belong in one .m2 file, and {annotated[0].path} is one already"
        raise InputError(cause, annotated[1].path)
    keys = next((keys_of(file) for file in files if file.keys), Keys(files[0].path))
    files = [in_order_of_keys(keys, file, reading) for file in files if not file.corrections] or annotated
    references = References([(file.path, column) for file in files for column in file.columns], keys, reading)
    columns = [file.alternatives for file in files for _ in file.columns]
    references.alternatives = {(sentence, at): own[sentence] for at, own in enumerate(columns) for sentence in own}
    for file in annotated:
        if not references.required <= (count := len(file.corrections)) <= references.available:
            cause = f"has {counted(count, 'sentence')}, but {references.longest_path} has {references.required}"
            raise InputError(cause, file.path)
        references.corrections, references.required, references.available = file.corrections, count, count
    return references


def keys_of(file: TextFile) -> Keys:
    return Keys(file.path, file.keys, file.is_ordered)


def in_order_of_keys(keys: Keys, file: TextFile, reading: Reading) -> TextFile:
    """The file with its sentences in the order of the keys. Where only one side has keys, lines pair up in order."""
    if file.keys and (keys.names or all(map(str.isdecimal, file.keys))):
        rows = {}
        for row, (key, line) in enumerate(zip(file.keys, file.line_numbers, strict=True)):
            with located(file.path, line):
                rows[keys.number(key)] = row
        keys.check_complete(rows, len(file.keys), file.path)
        order = [rows[sentence] for sentence in range(len(rows))]
        alternatives = {at: file.alternatives[row] for at, row in enumerate(order) if row in file.alternatives}
        columns, lines = (
            [[own[row] for row in order] for own in file.columns],
            [file.line_numbers[row] for row in order],
        )
        return replace(file, columns=columns, line_numbers=lines, alternatives=alternatives)
    if not ((keys.is_ordered and keys_of(file).is_ordered) or LINES in reading.formats):
        keyed, plain = (file.path, keys.path) if file.keys else (keys.path, file.path)
        mend = "to pair their lines in order, name the references' format and the others', as in --text-format"
        raise InputError(
            f"{keyed} has keys and {plain} has none; {mend} {'lines+kaldi' if file.keys else 'kaldi+lines'}"
        )
    return file


def read_joined(path: str, role: str, keys: Keys, reading: Reading) -> TextFile:
    return in_order_of_keys(keys, read_text(path, role, reading, set(keys.names)), reading)


def read_translations(path: str, references: References | None, encoding: str = UTF8) -> list[Segments]:
    """Batches that hold one hypothesis for each sentence of the references."""
    keys, reading = (references.keys, references.reading) if references else (Keys(), Reading(encoding))
    file = read_joined(path, OUTPUT, keys, reading)
    batches = fitted(path, [line.strip().encode() for line in file.columns[0]], references)
    for batch in batches if file.line_numbers else ():
        batch.line_numbers = np.array([file.line_numbers[sentence] for sentence in batch.sentence_ids])
    return batches


def fitted(path: str, lines: list[bytes], references: References | None) -> list[Segments]:
    if references:
        _fit(lines, references, path)
    elif not lines:
        raise InputError("the file is empty", path)
    return in_batches(path, lines)


def read_parallel(path: str, references: References) -> list[str]:
    """A UTF-8 file with a text for each sentence of the references, such as their source."""
    texts = references.given_texts.get(path)
    if texts is None:
        texts = read_joined(path, SOURCE, references.keys, references.reading._replace(encoding=UTF8)).columns[0]
    lines = [line.strip().encode() for line in texts]
    _fit(lines, references, path)
    return [line.decode() for line in lines] + [""] * (references.available - len(lines))


def in_batches(path: str, lines: Sequence[bytes]) -> list[Segments]:
    starts = range(0, len(lines), LINES_PER_BATCH)
    return [Segments.of_lines(path, lines[start : start + LINES_PER_BATCH], start) for start in starts]


def _fit(lines: list[bytes], references: References, path: str) -> None:
    while len(lines) > references.required and not lines[-1].decode(errors="replace").strip():
        lines.pop()
    if len(lines) < max(references.required, 1):
        cause = f"has {counted(len(lines), 'line')}, but {references.longest_path} has {references.required}"
        raise InputError(cause if references.required else "is as blank as the references", path)
    if len(lines) > references.available:
        raise InputError(f"has {len(lines)} lines, but {references.shortest_path} has {references.available}", path)

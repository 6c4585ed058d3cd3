"""Text with equally many candidates for each sentence, one a line: a model's samples, or a system's one output."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from extractor.errors import InputError, counted
from extractor.io.inputs import read_text_lines
from extractor.readers.candidates import Candidates
from extractor.readers.entries import ENTRIES_PER_BATCH
from extractor.readers.line_formats import OUTPUT, TextFile
from extractor.readers.list_options import ListOptions
from extractor.readers.text_files import in_order_of_keys, keys_of
from extractor.readers.text_formats import parse_text
from extractor.text.keys import Key, Keys
from extractor.text.reading import Reading
from extractor.text.segments import Segments


def read_samples(paths: Sequence[str], options: ListOptions) -> Iterator[Candidates]:
    """A file of N samples is N outputs whose lines alternate, so it may have any format that an output has."""
    size, reading = options.samples, Reading(options.encoding, ("", options.text_format), is_plain=False)
    keys, count = None, 0
    for path in paths:
        lines, texts = read_text_lines(path, options.encoding), []
        while lines and not lines[-1].strip() and (len(lines) % size or 0 < count < len(lines) // size):
            lines.pop()  # any other blank line is an empty candidate
        for turn in range(size):
            file = _output(path, lines, turn, size, reading, keys)
            file = in_order_of_keys(keys := keys or keys_of(file), file, reading)
            texts.append(file.columns[0])
            if not texts[-1] or len(texts[-1]) != (count := count or len(texts[-1])):
                sentences = "its sentences" if path == paths[0] else f"the {count} sentences of {paths[0]}"
                raise InputError(f"has {counted(len(lines), 'line')}, not {size} for each of {sentences}", path)
        assert keys
        yield from _batches(
            path, [text for own in zip(*texts, strict=True) for text in own], size, keys.names or range(count)
        )


def _output(path: str, lines: list[str], turn: int, size: int, reading: Reading, keys: Keys | None) -> TextFile:
    try:
        return parse_text(path, lines[turn::size], OUTPUT, reading, set(keys.names) if keys else ())
    except InputError as error:
        raise InputError(error.cause, path, error.line and (error.line - 1) * size + turn + 1) from None


def _batches(path: str, texts: list[str], size: int, keys: Sequence[Key]) -> Iterator[Candidates]:
    for start in range(0, len(texts), ENTRIES_PER_BATCH):
        lines = Segments.of_texts(path, texts[start : start + ENTRIES_PER_BATCH], start)
        batch, ids = Candidates.of(lines, (), np.empty((len(lines), 0), np.float32)), lines.sentence_ids // size
        yield replace(batch, sentence_ids=ids - ids[0], keys=keys[ids[0] : ids[-1] + 1])

"""Plain text with equally many candidates for each sentence, one a line, as a model's samples come."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from extractor.errors import InputError, counted
from extractor.io.inputs import read_text_lines
from extractor.readers.candidates import Candidates
from extractor.readers.entries import ENTRIES_PER_BATCH
from extractor.readers.list_options import ListOptions
from extractor.text.segments import Segments


def read_samples(path: str, options: ListOptions) -> Iterator[Candidates]:
    """A blank line is an empty candidate. Surplus ones at the end go."""
    texts, size = read_text_lines(path, options.encoding), options.samples
    while texts and not texts[-1].strip() and (len(texts) % size or 0 < options.utterances < len(texts) // size):
        texts.pop()
    if not texts or len(texts) % size or options.utterances not in (0, len(texts) // size):
        sentences = f"the first file's {options.utterances} sentences" if options.utterances else "its sentences"
        raise InputError(f"has {counted(len(texts), 'line')}, which are not {size} for each of {sentences}", path)
    for start in range(0, len(texts), ENTRIES_PER_BATCH):
        lines = Segments.of_lines(
            path, (text.strip().encode() for text in texts[start : start + ENTRIES_PER_BATCH]), start
        )
        batch, ids = Candidates.of(lines, (), np.empty((len(lines), 0), np.float32)), lines.sentence_ids // size
        yield replace(batch, sentence_ids=ids - ids[0], keys=range(ids[0], ids[-1] + 1))

"""A file of scores from elsewhere: one number a line, for each hypothesis in the order of the lists."""

from collections.abc import Iterable, Iterator

import numpy as np

from extractor.errors import InputError, counted
from extractor.io.inputs import read_lines
from extractor.io.values import parse_float32
from extractor.text.segments import Batch, Field


def with_scores(batches: Iterable[Batch], field: Field, path: str) -> Iterator[Batch]:
    lines = read_lines(path)
    while lines and not lines[-1]:
        lines.pop()
    scores = np.array([parse_float32(line, path, number) for number, line in enumerate(lines, 1)], np.float32)
    used = 0
    for batch in batches:
        start, used = used, used + len(batch)
        if used <= len(scores):
            batch.fields[field] = scores[start:used]
            yield batch
    if used != len(scores):
        raise InputError(f"has {counted(len(scores), 'score')} for {counted(used, 'hypothesis', 'hypotheses')}", path)

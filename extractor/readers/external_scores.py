"""A file of numbers from elsewhere: one a line, for each hypothesis in the order of the lists."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator

import numpy as np

from extractor.arrays import Doubles
from extractor.corpus.candidates import Candidates
from extractor.errors import InputError, counted
from extractor.io.inputs import read_lines
from extractor.io.values import parse_float32
from extractor.readers.nesting import CANDIDATE_KEY_COLUMN
from extractor.readers.precision import Rounding
from extractor.text.segments import Batch, Field


def with_scores(batches: Iterable[Batch], field: Field, path: str) -> Iterator[Batch]:
    """Yields the batches with the file's numbers as this field."""
    for batch, scores in _in_order(batches, _lines_of(path), path):
        batch.fields[field] = scores.astype(np.float32)
        yield batch


def with_added_feature(batches: Iterable[Candidates], name: str, path: str, needs_keys: bool) -> Iterator[Candidates]:
    """Yields the batches with the file's numbers as one more feature.

    The lines may also be `key number`. Then a key's lines are for that sentence's hypotheses, in their order.
    """
    lines = _lines_of(path)
    rounding = Rounding(path, [name])
    has_keys = bool(lines) and len(lines[0].split()) == 2
    if needs_keys and not has_keys:
        raise InputError("these lists' hypotheses have no one order, so each line here must be `key number`", path, 1)
    with_values = _by_key(batches, lines, path) if has_keys else _in_order(batches, lines, path)
    for batch, values in with_values:
        yield batch.with_feature(name, rounding.rounded(values[:, None], batch.sentence_ids, batch.keys))
    rounding.check()


def _lines_of(path: str) -> list[str]:
    lines = read_lines(path)
    while lines and not lines[-1]:
        lines.pop()
    return lines


def _in_order(batches: Iterable[Batch], lines: list[str], path: str) -> Iterator[tuple[Batch, Doubles]]:
    scores = np.array([parse_float32(line, path, number) for number, line in enumerate(lines, 1)])
    used = 0
    for batch in batches:
        start = used
        used += len(batch)
        rows = np.arange(start, used) if batch.given_rows is None else batch.given_rows
        if rows.max(initial=0) < len(scores):
            yield batch, scores[rows]
        else:
            used = max(used, len(scores) + 1)
    if used != len(scores):
        raise InputError(f"has {counted(len(scores), 'score')} for {counted(used, 'hypothesis', 'hypotheses')}", path)


def _by_key(batches: Iterable[Candidates], lines: list[str], path: str) -> Iterator[tuple[Candidates, Doubles]]:
    scores: dict[str, deque[float]] = defaultdict(deque)
    for number, line in enumerate(lines, 1):
        key, *value = line.split() or [""]
        scores[key].append(parse_float32(" ".join(value), path, number))
    for batch in batches:
        values = []
        for key in _row_keys(batch):
            if key not in scores:
                raise InputError(f"has no key {key}, which the lists have; its own are like {next(iter(scores))}", path)
            if not scores[key]:
                raise InputError(f"has too few numbers for the sentence {key}", path)
            values.append(scores[key].popleft())
        yield batch, np.array(values)
    if left := [key for key, unused in scores.items() if unused]:
        raise InputError(f"has more numbers for the sentence {left[0]} than the lists have hypotheses", path)


def _row_keys(batch: Candidates) -> list[str]:
    """Returns each candidate's own key, as in Kaldi's lists, or else its sentence's."""
    if batch.table is not None and CANDIDATE_KEY_COLUMN in batch.table.columns:
        return batch.table.values(CANDIDATE_KEY_COLUMN)
    keys = list(map(str, batch.keys))
    return [keys[place] for place in batch.sentence_ids.tolist()]

"""A file with a number from elsewhere for each hypothesis: one a line, or as COMET or MetricX writes them."""

import os
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from extractor.arrays import Doubles
from extractor.corpus.candidates import Candidates
from extractor.errors import InputError, counted
from extractor.io.inputs import read_lines
from extractor.io.values import parse_float32
from extractor.readers.formats.neural_metrics import COMET, METRICX, neural_scores
from extractor.readers.nesting import CANDIDATE_KEY_COLUMN
from extractor.readers.precision import Rounding
from extractor.text.segments import Batch, Field

ONE_SET_OF_SCORES = (
    "one set of scores cannot tell systems apart; "
    "use the setting scores:DIR, a folder with a file of scores under each output's own name"
)


class Scores(NamedTuple):
    """Holds a number for each hypothesis, and the file that they came from."""

    path: str
    values: Sequence[float]


def scores_of_lists(field: Field) -> Scores:
    """Reads the field's file, which has the scores of all hypotheses."""
    return Scores(field.name, _only_scores(_read(field.name, field), field.name))


def scores_of_outputs(field: Field, outputs: Sequence[str]) -> list[Scores]:
    """Reads each output's scores: from the file of its name in the field's folder, or from the field's one file."""
    distinct_count = len(set(outputs))
    if os.path.isdir(field.name):
        if len(set(map(os.path.basename, outputs))) < distinct_count:
            raise InputError(ONE_SET_OF_SCORES)
        paths = [os.path.join(field.name, os.path.basename(output)) for output in outputs]
        return [_of_output(_read(path, field), path, output) for path, output in zip(paths, outputs, strict=True)]
    by_output = _read(field.name, field)
    if len(by_output) == 1 < distinct_count:
        raise InputError(ONE_SET_OF_SCORES)
    return [_of_output(by_output, field.name, output) for output in outputs]


def with_scores(batches: Iterable[Batch], field: Field, scores: Scores) -> Iterator[Batch]:
    """Yields the batches with these scores as this field."""
    for batch, values in _in_order(batches, scores):
        batch.fields[field] = values.astype(np.float32)
        yield batch


def with_added_feature(batches: Iterable[Candidates], name: str, path: str, needs_keys: bool) -> Iterator[Candidates]:
    """Yields the batches with the file's numbers as one more feature.

    The lines may also be `key number`. Then a key's lines are for that sentence's hypotheses, in their order.
    """
    lines = _lines_of(path)
    rounding = Rounding(path, [name])
    neural = neural_scores(lines, path)
    has_keys = not neural and bool(lines) and len(lines[0].split()) == 2
    if needs_keys and not has_keys:
        raise InputError("these lists' hypotheses have no one order, so each line here must be `key number`", path, 1)
    if has_keys:
        with_values = _by_key(batches, lines, path)
    else:
        scores = _only_scores(neural.by_output, path) if neural else _numbers(lines, path)
        with_values = _in_order(batches, Scores(path, scores))
    for batch, values in with_values:
        yield batch.with_feature(name, rounding.rounded(values[:, None], batch.sentence_ids, batch.keys))
    rounding.check()


def _lines_of(path: str) -> list[str]:
    lines = read_lines(path)
    while lines and not lines[-1]:
        lines.pop()
    return lines


def _numbers(lines: list[str], path: str) -> list[float]:
    return [parse_float32(line, path, number) for number, line in enumerate(lines, 1)]


def _read(path: str, field: Field) -> Mapping[str, list[float]]:
    """Returns the scores of each output that the file names, and refuses a metric that would count the wrong way."""
    lines = _lines_of(path)
    neural = neural_scores(lines, path)
    if not neural:
        return {"": _numbers(lines, path)}
    if neural.metric == METRICX and not field.lower_is_better:
        raise InputError("has MetricX's error scores, which must not be maximised; add the setting better:lower", path)
    if neural.metric == COMET and field.lower_is_better:
        advice = "give better:lower only to the member that needs it, as in EXTERNAL@metricx.better:lower"
        raise InputError(f"has COMET's scores, of which higher is better; {advice}", path)
    return neural.by_output


def _only_scores(by_output: Mapping[str, list[float]], path: str) -> list[float]:
    first, *others = by_output.values()
    if others:
        cause = f"has the scores of {', '.join(by_output)}"
        raise InputError(f"{cause}; run comet-score on one file with all hypotheses in the lists' order", path)
    return first


def _of_output(by_output: Mapping[str, list[float]], path: str, output: str) -> Scores:
    """Finds an output among several by its path. A single one may have any name, such as that of a plain copy."""
    for name, scores in by_output.items():
        if len(by_output) == 1 or os.path.abspath(name) == os.path.abspath(output):
            return Scores(path, scores)
    raise InputError(f"has no scores of {output}; name it by one of these paths: {', '.join(by_output)}", path)


def _in_order(batches: Iterable[Batch], given: Scores) -> Iterator[tuple[Batch, Doubles]]:
    scores = np.array(given.values)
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
        cause = f"has {counted(len(scores), 'score')} for {counted(used, 'hypothesis', 'hypotheses')}"
        raise InputError(cause, given.path)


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

"""The files that COMET and MetricX write, with a score for each segment.

The layouts are those of COMET 2.2's comet/cli/score.py, and of MetricX's metricx23/predict.py and metricx24/predict.py.
"""

import json
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from extractor.errors import InputError
from extractor.io.values import parse_float32

COMET = "COMET"
METRICX = "MetricX"
METRICX_TEXT = "hypothesis"
METRICX_SCORE = "prediction"
# comet-score puts tabs between the fields, which become spaces when they are copied from a terminal.
COMET_SEGMENT = re.compile(r"(?P<output>.*\S)\s+Segment (?P<number>\d{1,9})\s+score: (?P<score>\S+)")
COMET_MEAN = re.compile(r".*\S\s+score: \S+")
JSON_LAYOUTS = "expected the JSON of `comet-score --to_json`, or MetricX's lines with `hypothesis` and `prediction`"


class NeuralScores(NamedTuple):
    """Holds a metric's name, and the scores of each output that the file names. MetricX's one output is named ""."""

    metric: str
    by_output: Mapping[str, list[float]]


def neural_scores(lines: Sequence[str], path: str) -> NeuralScores | None:
    """Returns the scores in these lines, or None if they are neither COMET's nor MetricX's."""
    first_line = next(filter(None, lines), "")
    if not first_line.startswith("{"):
        if not any("score: " in line and COMET_MEAN.fullmatch(line) for line in lines):
            return None
        return NeuralScores(COMET, _printed_by_comet(lines, path))
    if _is_metricx(first_line):
        return NeuralScores(METRICX, {"": _metricx_predictions(lines, path)})
    return NeuralScores(COMET, _saved_by_comet(lines, path))


def _printed_by_comet(lines: Sequence[str], path: str) -> dict[str, list[float]]:
    """Reads the segments' lines, in which outputs take turns. The rest are means, warnings and progress bars."""
    by_output: dict[str, list[float]] = defaultdict(list)
    for line_number, line in enumerate(lines, 1):
        after_progress_bar = line.rpartition("\r")[2]
        if segment := COMET_SEGMENT.fullmatch(after_progress_bar):
            scores = by_output[segment["output"]]
            if int(segment["number"]) != len(scores):
                cause = f"expected segment {len(scores)} of {segment['output']}, not segment {segment['number']}"
                raise InputError(cause, path, line_number)
            scores.append(parse_float32(segment["score"], path, line_number))
    if not by_output:
        raise InputError("has COMET's mean, but no score for each segment; run comet-score without --only_system", path)
    return by_output


def _saved_by_comet(lines: Sequence[str], path: str) -> dict[str, list[float]]:
    """Reads an object that has a list of segments under each output's path."""
    document = _parse("\n".join(lines), path, first_line=1)
    if not (isinstance(document, dict) and document and all(isinstance(value, list) for value in document.values())):
        raise InputError(JSON_LAYOUTS, path, 1)
    by_output: dict[str, list[float]] = {output: [] for output in document}
    for output, segments in document.items():
        for number, segment in enumerate(segments):
            try:
                by_output[output].append(_number_in(segment, COMET))
            except InputError as error:
                raise error.at(path, prefix=f"segment {number} of {output}: ") from None
    return by_output


def _is_metricx(line: str) -> bool:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):  # COMET's JSON starts with a lone brace
        return False
    return isinstance(record, dict) and METRICX_TEXT in record


def _metricx_predictions(lines: Sequence[str], path: str) -> list[float]:
    scores = []
    for line_number, line in enumerate(lines, 1):
        if line:
            record = _parse(line, path, line_number)
            try:
                scores.append(_number_in(record, METRICX_SCORE))
            except InputError as error:
                raise error.at(path, line_number) from None
    return scores


def _number_in(record: Any, name: str) -> float:
    if not isinstance(record, dict) or name not in record:
        raise InputError(f"the field `{name}` with the score is missing")
    return parse_float32(str(record[name]))


def _parse(text: str, path: str, first_line: int) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        cause = f"{JSON_LAYOUTS} ({getattr(error, 'msg', 'too large')})"
        raise InputError(cause, path, first_line + getattr(error, "lineno", 1) - 1) from None

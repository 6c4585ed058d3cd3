"""merge.init: a line of `metric weight feature-file score-file` for each member of a merge."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from extractor.errors import InputError, located
from extractor.io.inputs import read_settings_lines
from extractor.io.values import NUMBER, format_number, parse_number, split_list
from extractor.moses.pool_files import MERGE, pair_up
from extractor.objective.objective import Objective
from extractor.objective.registry import metric_names, metric_of, parse_label
from extractor.objective.words import MetricList

MERGE_INIT = "merge.init"


@dataclass(frozen=True)
class MergeInit:
    """Holds the metrics that merge.init names, and each one's pairs of files."""

    metrics: MetricList
    files: tuple[list[tuple[str, str]], ...]  # each member's pairs of files, each pair in either order


def is_merge(sctype: str | None) -> bool:
    """Returns whether this `--sctype` stands for the metrics in merge.init."""
    return sctype is not None and sctype.strip().upper() == MERGE


def parse_sctype(sctype: str) -> MetricList:
    """Parses a list of metrics, or MERGE for those of merge.init in the working directory."""
    return read_merge_init().metrics if is_merge(sctype) else MetricList.parse(sctype)


def read_merge_init() -> MergeInit:
    """Reads merge.init from the working directory."""
    labels = []
    weights = []
    files = []
    for position, (number, line) in enumerate(read_settings_lines(MERGE_INIT)):
        uncommented = re.sub(r"\s#\s.*", "", line)
        fields = [field.replace("\\ ", " ") for field in re.findall(r"(?:\\ |\S)+", uncommented)]
        if position == 0 and _is_header_row(fields):
            continue
        with located(MERGE_INIT, number):
            if len(fields) not in (2, 4):
                raise InputError("expected `metric weight feature-file score-file`; write a name's space as `\\ `")
            weights.append(parse_number(fields[1]))
            labels.append(parse_label(fields[0]))
            if len(fields) > 2:
                files.append(pair_up(split_list(fields[2]), split_list(fields[3])))
            else:
                files.append([])
    with located(MERGE_INIT):
        return MergeInit(MetricList(tuple(labels), tuple(weights)), tuple(files))


def format_merge_init(objective: Objective, files: Sequence[Sequence[tuple[str, str]]]) -> str:
    """Returns the text of merge.init. `files` holds each member's feature and score files."""
    rows = [["metric", "weight", "feature-file", "score-file"]]
    for label, weight, pairs in zip(objective.labels, objective.weights, files, strict=True):
        lists = [",".join(map(_escaped, paths)) for paths in zip(*pairs, strict=True)]
        rows.append([label, format_number(weight), *lists])
    return "".join("\t".join(row) + "\n" for row in rows)


def _escaped(path: str) -> str:
    return re.sub("[ ,]", r"\\\g<0>", path)


def _is_header_row(fields: list[str]) -> bool:
    """Returns whether the row has neither a metric nor a weight. One that lacks only one is refused, and not lost."""
    has_metric = metric_of(fields[0].upper()) in metric_names()
    has_weight = len(fields) > 1 and NUMBER.match(fields[1])
    return not has_metric and not has_weight

"""merge.init: a line of `metric weight feature-file score-file` for each member of a merge."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from extractor.errors import InputError
from extractor.io.inputs import read_settings_lines
from extractor.io.values import NUMBER, format_number, parse_number, split_list
from extractor.moses.pool_files import pair_up
from extractor.objective.objective import Member, Objective
from extractor.objective.registry import is_metric

MERGE_INIT = "merge.init"


@dataclass(frozen=True)
class MergeInit:
    path: str
    objective: Objective
    files: tuple[list[tuple[str, str]], ...]  # each member's pairs of files, each pair in either order


def read_merge_init(path: str = MERGE_INIT) -> MergeInit:
    members: list[Member] = []
    files = []
    for position, (number, line) in enumerate(read_settings_lines(path)):
        fields = [field.replace("\\ ", " ") for field in re.findall(r"(?:\\ |\S)+", re.sub(r"\s#\s.*", "", line))]
        if position == 0 and _is_header_row(fields):
            continue
        try:
            if len(fields) not in (2, 4):
                raise InputError("expected `metric weight feature-file score-file`; write a name's space as `\\ `")
            members.append(Member.named(fields[0], parse_number(fields[1])))
            files.append(pair_up(*map(split_list, fields[2:])) if fields[2:] else [])
        except InputError as error:
            raise InputError(error.cause, path, number) from None
    try:
        return MergeInit(path, Objective(tuple(members), has_weights=True), tuple(files))
    except InputError as error:
        raise InputError(error.cause, path) from None


def format_merge_init(objective: Objective, files: Sequence[Sequence[tuple[str, str]]]) -> str:
    """`files` holds each member's feature and score files."""
    rows = [["metric", "weight", "feature-file", "score-file"]]
    for member, pairs in zip(objective.members, files, strict=True):
        lists = (",".join(re.sub("[ ,]", r"\\\g<0>", path) for path in paths) for paths in zip(*pairs, strict=True))
        rows.append([member.label, format_number(member.weight), *lists])
    return "".join("\t".join(row) + "\n" for row in rows)


def _is_header_row(fields: list[str]) -> bool:
    """A line with a fault in only its metric or only its weight is no header, and so is refused rather than lost."""
    return not is_metric(fields[0].partition("@")[0]) and not any(NUMBER.match(field) for field in fields[1:2])

"""The systems that a command line names, each as FILE or NAME=FILE."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from extractor.errors import InputError
from mert.cli.options import split_paths
from mert.reporting.short_names import short_names


class System(NamedTuple):
    """Holds one operand of `score` or `compare`.

    Attributes:
        files: The operand without `NAME=`. It is a path, or for `compare` a list of them with commas.
        name: NAME, or else `files`. Programs get this name, as it does not depend on the other operands.
        row_name: NAME, or else the shortest part of the path that tells it from the others.
    """

    files: str
    name: str
    row_name: str


def systems_of(operands: Sequence[str]) -> list[System]:
    """Returns the system of each operand."""
    pairs = list(map(_name_and_files, operands))
    unnamed = [path for name, files in pairs if not name for path in split_paths(files)]
    short = dict(zip(unnamed, short_names(unnamed), strict=True))
    systems = []
    files_of: dict[str, str] = {}
    for name, files in pairs:
        row_name = name or ",".join(short[path] for path in split_paths(files))
        if files_of.setdefault(row_name, files) != files:
            raise InputError(f"{files_of[row_name]} and {files} are both named {row_name}; give each its own NAME=FILE")
        systems.append(System(files, name or files, row_name))
    return systems


def _name_and_files(operand: str) -> tuple[str, str]:
    """Splits at the first `=` before a file that exists. Names and paths may hold one too, as in `beam=5=lr=1/out`."""
    starts = [0, *(position + 1 for position, character in enumerate(operand) if character == "=")]
    for start in starts:
        paths = split_paths(operand[start:])
        if paths and os.path.exists(paths[0]):
            return operand[:start].removesuffix("="), operand[start:]
    return "", operand

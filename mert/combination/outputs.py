"""The systems' output files, side by side."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from extractor.corpus.join import side_by_side
from extractor.corpus.keys import Keys
from extractor.corpus.table import TEXT_COLUMN, Table
from extractor.errors import InputError, counted
from extractor.readers.cells import text_lines
from extractor.readers.texts import read_outputs
from extractor.text.reading import JSONL, SGML, XML, Reading

MAX_SYSTEMS = 32


def check_system_count(count: int) -> None:
    """Refuses too few or too many systems."""
    if not 2 <= count <= MAX_SYSTEMS:
        raise InputError(f"got {counted(count, 'system')}, but can combine 2 to {MAX_SYSTEMS}")


def system_names(paths: Sequence[str]) -> list[str]:
    """Returns the files' names. Where those repeat, as Kaldi's `text` does, the parts of the paths that differ."""
    names = [os.path.basename(path) for path in paths]
    if len(set(names)) < len(names):
        parts = [Path(os.path.abspath(path)).parts for path in paths]
        start = _shared_parts(parts)
        end = _shared_parts([of_path[::-1] for of_path in parts])
        names = ["/".join(of_path[start : len(of_path) - end]) for of_path in parts]
    for at, path in enumerate(paths):
        if names[at] in names[:at]:
            raise InputError("this file is given twice", path)
    return names


def _shared_parts(paths: Sequence[Sequence[str]]) -> int:
    """Returns how many parts the paths share at their start."""
    count = 0
    for parts in zip(*paths, strict=False):
        if len(set(parts)) > 1:
            break
        count += 1
    return count


def in_order_of(systems: Sequence[str], paths: Sequence[str], model: str) -> list[str]:
    """Returns the paths in the order of the model's systems, each of which must have one."""
    by_name = dict(zip(system_names(paths), paths, strict=True))
    if unknown := [path for name, path in by_name.items() if name not in systems]:
        raise InputError(f"{model} has no system of this name; it has {', '.join(systems)}", unknown[0])
    if missing := [name for name in systems if name not in by_name]:
        raise InputError(f"it also needs the output of {', '.join(missing)}, in a file of that name", model)
    return [by_name[name] for name in systems]


class Systems(NamedTuple):
    """Holds the keys, each sentence's text from each system, and any output format that keys or line breaks need."""

    keys: Keys
    outputs: list[tuple[str, ...]]
    format: str | None


def read_systems(paths: Sequence[str], reading: Reading, keys: Keys | None = None, leader: str = "") -> Systems:
    """Reads the outputs in the order of these sentences, or else of the file `leader`, or else of the first file."""
    check_system_count(len(paths))
    in_reading_order = sorted(paths, key=lambda path: path != leader)
    keys, tables = read_outputs(in_reading_order, reading, keys)
    outputs = texts_by_sentence([tables[in_reading_order.index(path)] for path in paths])
    is_keyed_table = bool(keys.names) and keys.is_ordered and tables[0].format not in (SGML, XML)
    has_breaks = any("\n" in text.strip() for texts in outputs for text in texts)
    return Systems(keys, outputs, JSONL if is_keyed_table or has_breaks else None)


def texts_by_sentence(tables: Sequence[Table]) -> list[tuple[str, ...]]:
    """Returns each sentence's text from each of the joined outputs."""
    for table in tables:
        text_lines(table, TEXT_COLUMN)  # refuses half a character
    return [tuple(text.replace("\r\n", "\n") for text in texts) for texts in side_by_side(tables)]

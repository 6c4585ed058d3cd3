"""Reads a TOML file so that a misspelt key, a wrong type or a missing file is named with its line."""

import difflib
import glob
import os
import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Self, TypeVar

from extractor.errors import InputError
from extractor.io.inputs import read_lines

Value = TypeVar("Value")
KINDS = {str: "a string", int: "a whole number", bool: "true or false", dict: "a table"}


@dataclass(frozen=True)
class TomlTable:
    """Reads the keys of one table of a TOML file, and names their lines in refusals."""

    path: str
    lines: Sequence[str]
    values: Mapping[str, Any]
    first_line: int = 1

    @classmethod
    def read(cls, path: str) -> Self:
        """Returns the file's top table."""
        lines = read_lines(path)
        try:
            values = tomllib.loads("\n".join(lines))
        except (ValueError, RecursionError) as error:
            located = re.fullmatch(r"(.*) \(at line (\d+), .*", str(error))
            if located:
                raise InputError(located[1], path, int(located[2])) from None
            raise InputError(str(error), path) from None
        return cls(path, lines, values)

    @property
    def folder(self) -> str:
        """Returns the folder in which the file's relative paths start."""
        return os.path.dirname(os.path.abspath(self.path))

    def allow(self, *keys: str) -> None:
        """Refuses any key but these."""
        if unknown := [key for key in self.values if key not in keys]:
            close = difflib.get_close_matches(unknown[0], keys, n=1)
            hint = f"is it {close[0]}?" if close else f"they are {', '.join(keys)}"
            raise self.refusal(unknown[0], f"there is no such key; {hint}")
        for key, value in self.values.items():
            items = value if isinstance(value, list) else [value]
            if any(isinstance(item, str) and "\0" in item for item in items):
                raise self.refusal(key, "this holds a NUL character")

    def get(self, key: str, default: Value) -> Value:
        """Returns the key's value, which must have the default's type."""
        value = self.values.get(key, default)
        if type(value) is not type(default):
            raise self.refusal(key, f"expected {KINDS[type(default)]}")
        return value

    def count(self, key: str, default: int, least: int = 0) -> int:
        """Returns the key's value as a whole number from `least` on."""
        value = self.get(key, default)
        if value < least:
            raise self.refusal(key, f"expected {least} or more")
        return value

    def several(self, key: str, kind: type[Value]) -> list[Value]:
        """Returns a list, or one item alone."""
        value = self.values.get(key, [])
        items = value if isinstance(value, list) else [value]
        if any(type(item) is not kind for item in items):
            raise self.refusal(key, f"expected {KINDS[kind]}, or a list of such")
        return items

    def files(self, key: str, or_folders: bool = False) -> list[str]:
        """Returns full paths. A name starts from this file's folder, and may be a pattern such as `run*.gz`."""
        folder = self.folder
        all_paths = []
        for name in map(os.path.expanduser, self.several(key, str)):
            names = [name] if os.path.exists(os.path.join(folder, name)) else glob.glob(name, root_dir=folder)
            paths = [os.path.normpath(os.path.join(folder, name)) for name in sorted(names)]
            exist = [os.path.isfile(path) or (or_folders and os.path.isdir(path)) for path in paths]
            if not paths or not all(exist):
                raise self.refusal(key, f"there is no file {name}")
            all_paths += paths
        return all_paths

    def file(self, key: str) -> str | None:
        """Returns the one file that the key names, or None."""
        paths = self.files(key)
        if len(paths) > 1:
            raise self.refusal(key, "expected one file")
        return paths[0] if paths else None

    def tables(self, key: str) -> list[Self]:
        """Returns the tables under this key."""
        headings = [number for number, line in enumerate(self.lines, 1) if re.match(rf"\[\[?\s*{key}\s*\]", line)]
        starts = iter(headings)
        return [replace(self, values=table, first_line=next(starts, 1)) for table in self.several(key, dict)]

    def refusal(self, key: str, cause: str) -> InputError:
        """Returns an error that names the key's line."""
        return InputError(f"{key}: {cause}", self.path, self._line_of(key))

    @contextmanager
    def reading(self, key: str) -> Iterator[None]:
        """Blames this key for a refusal that names no place of its own."""
        try:
            yield
        except InputError as error:
            if error.line:
                raise
            place = f"{error.path}: " if error.path else ""
            raise error.at(self.path, self._line_of(key), f"{key}: {place}") from None

    def _line_of(self, key: str) -> int:
        following = enumerate(self.lines[self.first_line - 1 :], self.first_line)
        has_key = re.compile(rf"""[\["']*{re.escape(key)}["']?\s*[=\]]""")
        lines_with_key = (number for number, text in following if key in self.values and has_key.match(text))
        return next(lines_with_key, self.first_line)

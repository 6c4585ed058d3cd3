"""moses.ini: `[section]` lines, each followed by its values. Comments and unknown sections pass through."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from extractor.io.inputs import read_byte_lines
from extractor.io.values import parse_float32, without_nul
from mert.moses.weight_files import split_labelled

WEIGHT = "weight"
WEIGHT_ADD = "weight-add"
WEIGHT_OVERWRITE = "weight-overwrite"
WEIGHT_FILE = "weight-file"
FEATURE = "feature"
INPUT_TYPE = "inputtype"
CANDIDATES = "candidates"
# The sections of a system combination
SYSTEMS = "systems"
LANGUAGE = "language"
LOCAL_VOTING = "local-voting"
OUR_PATH_SECTIONS = (CANDIDATES, SYSTEMS, LOCAL_VOTING)  # multimert-decode's


@dataclass(frozen=True)
class MosesIni:
    """Holds the lines of a moses.ini, and reads and rewrites its sections."""

    path: str
    lines: Sequence[tuple[str, str]]  # each line's section, and the line

    @classmethod
    def read(cls, path: str) -> Self:
        """Reads a moses.ini."""
        return cls.parse(path, b"\n".join(read_byte_lines(path)).decode(errors="surrogateescape"))

    @classmethod
    def parse(cls, path: str, text: str) -> Self:
        section = ""
        lines: list[tuple[str, str]] = []
        for line in text.split("\n"):
            without_nul(line, path, len(lines) + 1)
            if heading := re.match(r"\[(.+?)\]", line):
                section = heading[1]
            lines.append((section, line))
        return cls(path, lines)

    def entries(self, section: str) -> list[tuple[int, str]]:
        """Returns the section's numbered values. A comment starts at any `#`."""
        entries = []
        for number, (line_section, line) in enumerate(self.lines, 1):
            if line_section == section and line and not line.startswith(("#", "[")):
                entries.append((number, line.partition("#")[0].strip()))
        return entries

    def values(self, section: str) -> list[str]:
        """Returns the lines of a section, without comments."""
        return [value for _, value in self.entries(section)]

    def paths(self, section: str) -> list[str]:
        """Returns a section's paths as multimert-decode reads them, starting from this file's folder.

        A `#` is part of the path if a file has that very name.
        """
        folder = os.path.dirname(os.path.abspath(self.path))
        paths = []
        for number, value in self.entries(section):
            whole = os.path.join(folder, self.lines[number - 1][1])
            paths.append(whole if os.path.exists(whole) else os.path.join(folder, value))
        return paths

    def weights(self) -> dict[str, list[str]]:
        """Returns each label's values, as written. Its last line wins."""
        weights: dict[str, list[str]] = {}
        for number, line in [*self.entries(WEIGHT_ADD), *self.entries(WEIGHT)]:
            label, values = split_labelled(line, self.path, number)
            for value in values:
                parse_float32(value, self.path, number)
            weights[label] = values
        return weights

    def replacing(self, sections: Mapping[str, Iterable[str]]) -> str:
        """Returns the file's text without these sections, followed by their new lines."""
        kept = "\n".join(line for section, line in self.lines if section not in sections).strip()
        new_sections = ["\n".join([f"[{name}]", *lines]) for name, lines in sections.items()]
        return "\n\n".join([kept, *new_sections]) + "\n"

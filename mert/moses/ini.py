"""moses.ini: `[section]` lines, each followed by its values. Comments and unknown sections pass through."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from extractor.errors import InputError
from extractor.io.inputs import read_byte_lines
from extractor.io.values import parse_float32, without_nul
from mert.moses.weight_files import split_labelled

WEIGHT, WEIGHT_FILE, CANDIDATES = "weight", "weight-file", "candidates"
SYSTEMS, LANGUAGE, LOCAL_VOTING = "systems", "language", "local-voting"  # of a combination
OUR_PATH_SECTIONS = (CANDIDATES, SYSTEMS, LOCAL_VOTING)  # multimert-decode's
Switches = dict[str, list[str]]


@dataclass(frozen=True)
class MosesIni:
    path: str
    lines: Sequence[tuple[str, str]]  # each line's section, and the line

    @classmethod
    def read(cls, path: str) -> Self:
        section = ""
        lines: list[tuple[str, str]] = []
        for data in read_byte_lines(path):
            line = without_nul(data.decode(errors="surrogateescape"), path, len(lines) + 1)
            if heading := re.match(r"\[(.+?)\]", line):
                section = heading[1]
            lines.append((section, line))
        return cls(path, lines)

    def entries(self, section: str) -> list[tuple[int, str]]:
        """The section's numbered lines, without its heading, blank lines and comments."""
        numbered = enumerate(self.lines, 1)
        return [(number, line) for number, (within, line) in numbered if within == section and line[:1] not in "#["]

    def paths(self, section: str) -> list[str]:
        """The section's files. Relative ones start from this file's folder."""
        folder = os.path.dirname(os.path.abspath(self.path))
        return [os.path.join(folder, line) for _, line in self.entries(section)]

    def weights(self) -> dict[str, list[str]]:
        """Each label's values in [weight], as written."""
        weights: dict[str, list[str]] = {}
        for number, line in self.entries(WEIGHT):
            label, values = split_labelled(line.partition(" #")[0], self.path, number)
            if label in weights:
                raise InputError(f"{label} has weights already", self.path, number)
            for value in values:
                parse_float32(value, self.path, number)
            weights[label] = values
        return weights

    def replacing(self, sections: Mapping[str, Iterable[str]]) -> str:
        """The file's text without these sections, followed by their new lines."""
        kept = "\n".join(line for section, line in self.lines if section not in sections).strip()
        return "\n\n".join([kept, *("\n".join([f"[{name}]", *lines]) for name, lines in sections.items())]) + "\n"


def parse_switches(words: Sequence[str]) -> Switches:
    """A Moses command line, on which `-name value ...` stands for a section."""
    switches: Switches = {}
    values = None
    for word in words:
        if name := re.fullmatch(r"--?([A-Za-z]\S*)", word):
            values = switches.setdefault(name[1], [])
        elif values is None:
            raise InputError(f"{word!r} follows no decoder switch such as -threads")
        else:
            values.append(word)
    return switches

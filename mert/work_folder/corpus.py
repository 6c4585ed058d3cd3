"""The tuning set: the decoder's input and its references."""

import hashlib
import os
from dataclasses import dataclass
from typing import Self

from extractor.corpus.references import References
from extractor.errors import InputError, counted
from extractor.io.inputs import read_byte_lines
from extractor.io.outputs import write_together
from extractor.readers.texts import read_references
from mert.work_folder.files import WorkFolder
from mert.work_folder.settings import LoopSettings


def find_references(prefix: str) -> list[str]:
    """Returns the file itself, or else PREFIX0, PREFIX1, ... or PREFIX.ref0, PREFIX.ref1, ..."""
    if os.path.exists(prefix):
        return [prefix]
    stem = prefix if os.path.exists(f"{prefix}0") else f"{prefix}.ref"
    paths: list[str] = []
    while os.path.exists(f"{stem}{len(paths)}"):
        paths.append(f"{stem}{len(paths)}")
    if not paths:
        raise InputError("REFS must be one file, or the prefix of files that end in 0, 1, ... or .ref0, ...", prefix)
    if os.path.exists(f"{stem}{len(paths) + 1}"):
        raise InputError("this reference is missing, though the next one is there", f"{stem}{len(paths)}")
    return paths


def digest(data: bytes) -> str:
    """Returns a short digest, by which a resumed run knows its inputs again."""
    return hashlib.sha256(data).hexdigest()[:16]


@dataclass(frozen=True)
class Corpus:
    """Holds the tuning set's input and references."""

    references: References
    sentence_count: int
    lines: list[bytes]  # of the input, without surplus blank lines at its end
    path: str
    has_surplus: bool

    @classmethod
    def read(cls, settings: LoopSettings) -> Self:
        """Reads the input and the references, which must have equally many sentences."""
        path = settings.decoder.input
        references = read_references(settings.references, settings.reading)
        if os.path.exists(path) and not os.path.isfile(path):
            raise InputError("the input must be a file, since each run reads it again", path)
        lines = read_byte_lines(path)
        if settings.decoder.has_confusion_networks():  # the one input type that has several lines a sentence
            if settings.is_sharded:
                raise InputError("--jobs splits the input by lines, and a confusion network has several")
            return cls(references, references.required, lines, path, has_surplus=False)
        length = len(lines)
        while len(lines) > references.required and not lines[-1]:
            lines.pop()
        if not lines or not references.required <= len(lines) <= references.available:
            other = references.longest_path
            count = references.required
            raise InputError(f"has {counted(len(lines), 'line')}, but {other} has {count}", path)
        return cls(references, len(lines), lines, path, has_surplus=len(lines) < length)

    def setup(self) -> dict[str, str]:
        """Returns the digests that a resumed run must match."""
        return {"references": digest(self.references.content()), "input": digest(b"\n".join(self.lines))}

    def input_for_decoder(self, folder: WorkFolder) -> str:
        """Returns the decoder's input.

        A decoder would translate blank lines at the input's end, which have no reference.
        """
        if not self.has_surplus:
            return self.path
        write_together((folder / "loop.input", (line + b"\n" for line in self.lines)))
        return folder / "loop.input"

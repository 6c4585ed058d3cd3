"""The decoder, as Moses' protocol has it."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from itertools import starmap
from typing import IO, NamedTuple

from extractor.errors import InputError
from extractor.io.inputs import read_byte_lines
from extractor.io.outputs import write_together
from mert.moses.ini import WEIGHT, WEIGHT_ADD
from mert.work_folder.files import WorkFolder
from mert.work_folder.programs import run_program
from mert.work_folder.settings import DecoderSettings

# The loop gives these itself, and Moses would take the user's instead.
LOOP_SWITCHES = ("config", "input-file", "n-best-list", "weight-overwrite", "weight-file", "show-weights")


class Product(Enum):
    """Says what a decoding gives besides the translations."""

    LIST = auto()
    GRAPHS = auto()
    TRANSLATIONS = auto()  # nothing else


class ShownWeights(NamedTuple):
    """Holds the decoder's output and its messages for `-show-weights`."""

    answer: str
    messages: str


class DecoderProgram:
    """Runs the user's decoder by Moses' protocol.

    Attributes:
        config: The configuration to decode with, which is the filtered one once there is one.
    """

    def __init__(self, settings: DecoderSettings, folder: WorkFolder) -> None:
        self._settings = settings
        self._folder = folder
        self.config = settings.config
        self.switches = settings.switches()
        if taken := [name for name in LOOP_SWITCHES if name in self.switches]:
            raise InputError(f"--decoder-flags may not hold -{taken[0]}, which the loop sets from its arguments")
        weight_lines = [*self.switches.get(WEIGHT, []), *self.switches.get(WEIGHT_ADD, [])]
        if any("_" in line.rpartition("=")[0] for line in weight_lines):
            raise InputError("a sparse weight in --decoder-flags would overrule the tuned one; put it in CONFIG")

    def show_weights(self, config: str) -> ShownWeights:
        """Asks the decoder for this configuration's features and their weights."""
        with tempfile.TemporaryFile() as log, tempfile.TemporaryFile() as answer:
            run_program("the decoder", [*self._command(config), "-show-weights"], self._folder.path, log, answer)
            answer.seek(0)
            log.seek(0)
            return ShownWeights(answer.read().decode(errors="surrogateescape"), log.read().decode(errors="replace"))

    def command(self, config: str, switches: list[str], input_path: str) -> list[str]:
        """Returns the command that decodes this input."""
        return [*self._command(config), *switches, "-input-file", input_path]

    def list_switches(self, path: str) -> list[str]:
        return ["-n-best-list", path, str(self._settings.nbest), "distinct"]

    def decode(self, run: int, command: list[str]) -> None:
        """Runs the decoder's command."""
        folder = self._folder
        with open(folder / f"run{run}.decoder.err", "w+b") as log, open(folder / f"run{run}.out", "wb") as output:
            run_program("the decoder", command, folder.path, log, output)

    def translate(self, output_path: str) -> None:
        """Decodes the input once, under the configuration's weights."""
        command = self.command(self.config, [], self._settings.input)
        with open(self._folder / "decoder.err", "w+b") as log, self._scratch() as output:
            run_program("the decoder", command, self._folder.path, log, output)
            output.seek(0)
            write_together((output_path, self.transformed(_pieces(output))))

    def pack_list(self, run: int) -> None:
        """Transforms and compresses the run's raw list, if that is still to do."""
        raw = self._folder.raw_list(run)
        if os.path.exists(raw):
            with open(raw, "rb") as source:
                write_together((self._folder.packed_list(run), self.transformed(_pieces(source))))
            os.unlink(raw)

    def translations(self, run: int, count: int, encoding: str) -> list[bytes]:
        """Returns the run's output, transformed as its list is; or nothing, unless it has so many lines."""
        path = self._folder / f"run{run}.out"
        if not os.path.exists(path):
            return []
        if not self._settings.transform:
            lines = read_byte_lines(path, encoding)
        else:
            with tempfile.NamedTemporaryFile() as listed:
                listed.writelines(self.transformed(starmap(_as_listed, enumerate(read_byte_lines(path)))))
                listed.flush()
                fields = (line.split(b"|||") for line in read_byte_lines(listed.name, encoding))
                lines = [line[1].strip() for line in fields if len(line) > 1]
        return lines if len(lines) == count else []

    def check_transform(self) -> None:
        """Tries the user's transformation of lists on a sample, before any decoding."""
        if not b"".join(self.transformed([_as_listed(0, b"a sample")])).strip():
            raise InputError(f"--transform-decoded-file {self._settings.transform} printed nothing for a sample line")

    def transformed(self, pieces: Iterable[bytes]) -> Iterator[bytes]:
        """Yields pieces of whole lines, after the user's transformation."""
        transform = self._settings.transform
        if transform in ("", "bpe"):
            for text in pieces:
                yield text.replace(b"@@ ", b"") if transform else text
            return
        command = [transform] if os.path.isfile(transform) else ["bash", "-o", "pipefail", "-c", transform]
        with self._scratch() as source, self._scratch() as log, self._scratch() as result:
            source.writelines(pieces)
            if source.tell():  # a command such as grep fails on no input
                source.seek(0)
                run_program("the transform", command, self._folder.path, log, result, source)
            result.seek(0)
            yield from _pieces(result)

    def _scratch(self) -> IO[bytes]:
        return tempfile.TemporaryFile(dir=self._folder.path)

    def _command(self, config: str) -> list[str]:
        return [self._settings.program, *self._settings.flags, "-config", config, *self._settings.input_type_flags()]


def _as_listed(sentence: int, translation: bytes) -> bytes:
    return b"%d ||| %s ||| F0= 0 ||| 0\n" % (sentence, translation)


def _pieces(file: IO[bytes]) -> Iterator[bytes]:
    while text := file.read(1 << 20):
        yield text + file.readline()

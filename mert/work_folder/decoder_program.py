"""The decoder, as Moses' protocol has it."""

import os
import tempfile
from collections.abc import Iterator
from typing import IO

from extractor.errors import InputError
from extractor.io.inputs import read_byte_lines
from extractor.io.outputs import write_together
from mert.moses.ini import WEIGHT, WEIGHT_ADD
from mert.work_folder.files import WorkFolder
from mert.work_folder.programs import run_program
from mert.work_folder.settings import DecoderSettings

# The loop gives these itself, and Moses would take the user's instead.
LOOP_SWITCHES = ("config", "input-file", "n-best-list", "weight-overwrite", "weight-file", "show-weights")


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

    def show_weights(self, config: str) -> str:
        """Asks the decoder for this configuration's features and their weights."""
        with tempfile.TemporaryFile() as log, tempfile.TemporaryFile() as answer:
            run_program("the decoder", [*self._command(config), "-show-weights"], self._folder.path, log, answer)
            answer.seek(0)
            return answer.read().decode(errors="surrogateescape")

    def command(self, config: str, weight_switches: list[str], list_path: str, input_path: str) -> list[str]:
        """Returns the command that decodes this input into an n-best list."""
        nbest = [list_path, str(self._settings.nbest), "distinct"]
        return [*self._command(config), *weight_switches, "-n-best-list", *nbest, "-input-file", input_path]

    def decode(self, run: int, command: list[str]) -> None:
        """Runs the decoder's command, and refuses a run that leaves no list."""
        folder = self._folder
        with open(folder / f"run{run}.decoder.err", "w+b") as log, open(folder / f"run{run}.out", "wb") as output:
            run_program("the decoder", command, folder.path, log, output)
        if not os.path.exists(folder.raw_list(run)):
            raise InputError("the decoder ended without writing this list", folder.raw_list(run))

    def translate(self, output_path: str) -> None:
        """Decodes the input once, under the configuration's weights."""
        command = [*self._command(self.config), "-input-file", self._settings.input]
        with open(self._folder / "decoder.err", "w+b") as log, tempfile.TemporaryFile(dir=self._folder.path) as output:
            run_program("the decoder", command, self._folder.path, log, output)
            output.seek(0)
            write_together((output_path, self._transformed(output)))

    def pack_list(self, run: int) -> None:
        """Transforms and compresses the run's raw list, if that is still to do."""
        raw = self._folder.raw_list(run)
        if os.path.exists(raw):
            with open(raw, "rb") as source:
                write_together((self._folder.packed_list(run), self._transformed(source)))
            os.unlink(raw)

    def translations(self, run: int, count: int) -> list[bytes]:
        """Returns the run's output, transformed as its list is; or nothing, unless it has so many lines."""
        path = self._folder / f"run{run}.out"
        lines = read_byte_lines(path) if os.path.exists(path) else []
        if lines and self._settings.transform:
            listed = self._transformed_text(b"".join(map(_as_listed, range(len(lines)), lines)))
            lines = [line.split(b"|||")[1] for line in listed.split(b"\n") if b"|||" in line]
        return [line.strip() for line in lines] if len(lines) == count else []

    def check_transform(self) -> None:
        """Tries the user's transformation of lists on a sample, before any decoding."""
        if not self._transformed_text(_as_listed(0, b"a sample")).strip():
            raise InputError(f"--transform-decoded-file {self._settings.transform} printed nothing for a sample line")

    def _transformed_text(self, text: bytes) -> bytes:
        with tempfile.TemporaryFile() as source:
            source.write(text)
            source.seek(0)
            return b"".join(self._transformed(source))

    def _command(self, config: str) -> list[str]:
        return [self._settings.program, *self._settings.flags, "-config", config, *self._settings.input_type_flags()]

    def _transformed(self, source: IO[bytes]) -> Iterator[bytes]:
        transform = self._settings.transform
        if transform in ("", "bpe"):
            for text in _pieces(source):
                yield text.replace(b"@@ ", b"") if transform else text
            return
        command = [transform] if os.path.isfile(transform) else ["bash", "-o", "pipefail", "-c", transform]
        with tempfile.TemporaryFile() as log, tempfile.TemporaryFile(dir=self._folder.path) as result:
            run_program("the transform", command, self._folder.path, log, result, source)
            result.seek(0)
            yield from _pieces(result)


def _as_listed(sentence: int, translation: bytes) -> bytes:
    return b"%d ||| %s ||| F0= 0 ||| 0\n" % (sentence, translation)


def _pieces(file: IO[bytes]) -> Iterator[bytes]:
    while text := file.read(1 << 20):
        yield text + file.readline()

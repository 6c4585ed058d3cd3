"""The decoder, as Moses' protocol has it."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from typing import IO

from extractor.errors import InputError, located
from extractor.io.outputs import write_together
from extractor.io.values import parse_integer
from mert.moses.ini import INPUT_TYPE, WEIGHT, WEIGHT_ADD, MosesIni
from mert.moses.switches import parse_switches
from mert.work_folder.files import FILTERED, FINAL_CONFIG, WorkFolder
from mert.work_folder.programs import run_program
from mert.work_folder.settings import DecoderSettings

# The loop gives these itself, and Moses would take the user's instead.
LOOP_SWITCHES = ("config", "input-file", "n-best-list", "weight-overwrite", "weight-file", "show-weights")


def input_type(settings: DecoderSettings) -> int:
    """Returns the input's type as the decoder finds it: on its command line, or else in its configuration."""
    flags = [*settings.flags, *_input_type_flags(settings)]
    values = parse_switches(flags).get(INPUT_TYPE) or MosesIni.read(settings.config).values(INPUT_TYPE) or ["0"]
    with located(f"the decoder's {INPUT_TYPE}"):
        return parse_integer(values[0])


def _input_type_flags(settings: DecoderSettings) -> list[str]:
    return [] if settings.input_type is None else [f"-{INPUT_TYPE}", str(settings.input_type)]


class DecoderProgram:
    """Runs the user's decoder by Moses' protocol."""

    def __init__(self, settings: DecoderSettings, folder: WorkFolder) -> None:
        self._settings = settings
        self._folder = folder
        self.config = folder / os.path.join(FILTERED, FINAL_CONFIG) if settings.filter_command else settings.config
        self._input_type = _input_type_flags(settings)
        self.switches = parse_switches([*settings.flags, *self._input_type])
        if taken := [name for name in LOOP_SWITCHES if name in self.switches]:
            raise InputError(f"--decoder-flags may not hold -{taken[0]}, which the loop sets from its arguments")
        weight_lines = [*self.switches.get(WEIGHT, []), *self.switches.get(WEIGHT_ADD, [])]
        if any("_" in line.rpartition("=")[0] for line in weight_lines):
            raise InputError("a sparse weight in --decoder-flags would overrule the tuned one; put it in CONFIG")

    def filter_model(self) -> None:
        """Runs the user's command that filters the model for the input."""
        settings = self._settings
        shutil.rmtree(self._folder / FILTERED, ignore_errors=True)  # what an unfinished filter left
        command = [*settings.filter_command, f"./{FILTERED}", settings.config, settings.filter_input or settings.input]
        with open(self._folder / "filterphrases.err", "w+b") as log:
            run_program("the model filter", command, self._folder.path, log)
        if not os.path.exists(self.config):
            raise InputError("the model filter did not write this file", self.config)

    def show_weights(self) -> str:
        """Asks the decoder for its features and their weights."""
        with tempfile.TemporaryFile() as log, tempfile.TemporaryFile() as answer:
            run_program("the decoder", [*self._command(self.config), "-show-weights"], self._folder.path, log, answer)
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

    def check_transform(self) -> None:
        """Tries the user's transformation of lists on a sample, before any decoding."""
        with tempfile.TemporaryFile() as sample:
            sample.write(b"0 ||| a sample ||| F0= 0 ||| 0\n")
            sample.seek(0)
            if not b"".join(self._transformed(sample)).strip():
                option = f"--transform-decoded-file {self._settings.transform}"
                raise InputError(f"{option} printed nothing for a sample line")

    def _command(self, config: str) -> list[str]:
        return [self._settings.program, *self._settings.flags, "-config", config, *self._input_type]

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


def _pieces(file: IO[bytes]) -> Iterator[bytes]:
    while text := file.read(1 << 20):
        yield text + file.readline()

"""Decodes the input in parts, each by a decoder of its own, and joins what they write."""

import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from extractor.errors import InputError, counted
from extractor.io.outputs import write_together
from mert.moses.switches import FIRST_SENTENCE
from mert.work_folder.corpus import digest
from mert.work_folder.decoder_program import Product
from mert.work_folder.files import WorkFolder
from mert.work_folder.launcher import launch
from mert.work_folder.programs import LIST, on_this_machine, run_program

LIST_LINE = re.compile(rb"\s*(\d+)(\s*\|\|\|.*)", re.DOTALL)


@dataclass(frozen=True)
class Shard:
    """Decodes a part of the input on any worker. Its folder appears only when whole, so a lost attempt is harmless."""

    work_folder: str
    folder: str
    sentences: range
    command: Sequence[str]  # with LIST for the path of its list or its graphs
    launcher: Sequence[str]  # the command that runs it on a grid, if any

    def __call__(self) -> None:
        if os.path.exists(self.folder):
            return
        role = f"the decoder of lines {self.sentences.start + 1}-{self.sentences.stop}"
        environment = {FIRST_SENTENCE: str(self.sentences.start)}
        with tempfile.TemporaryDirectory(dir=os.path.dirname(self.folder), ignore_cleanup_errors=True) as scratch:
            attempt = os.path.join(scratch, "attempt")
            os.mkdir(attempt)
            if self.launcher:
                command = on_this_machine(self.command)
                attempt = launch(self.launcher, role, command, environment, self.work_folder, attempt)
            else:
                command = on_this_machine(self.command, f"{attempt}/list")
                with open(f"{attempt}/err", "w+b") as log, open(f"{attempt}/out", "wb") as output:
                    run_program(role, command, self.work_folder, log, output, environment=environment)
            if LIST in self.command and not os.path.exists(f"{attempt}/list"):
                raise InputError(f"{role} ended without writing its list")
            with suppress(OSError):  # another attempt was first
                os.rename(attempt, self.folder)

    def renumbered(self) -> Iterator[bytes]:
        """Yields the lines of the shard's list, with ids that count through the whole input."""
        with open(os.path.join(self.folder, "list"), "rb") as lines:
            for number, line in enumerate(lines, 1):
                match = LIST_LINE.match(line.removeprefix(b"\xef\xbb\xbf"))
                if match and int(match[1]) < len(self.sentences):
                    sentence = self.sentences[int(match[1])]
                    yield b"%d%s\n" % (sentence, match[2].removesuffix(b"\n"))
                elif line.strip():
                    refused = tempfile.mkdtemp(dir=os.path.dirname(self.folder))
                    os.rename(self.folder, refused)  # to decode again
                    cause = f"expected an id for one of this shard's {counted(len(self.sentences), 'line')}, from 0"
                    raise InputError(cause, os.path.join(refused, "list"), number)


def shards_folder(folder: WorkFolder, run: int) -> str:
    """Returns the folder that holds this run's shards."""
    return folder / f"run{run}.shards"


def shards_of(
    run: int,
    command_for: Callable[[str], list[str]],
    lines: Sequence[bytes],
    count: int,
    folder: WorkFolder,
    launcher: Sequence[str],
) -> list[Shard]:
    """Splits the input. Shards that an earlier attempt finished will not be decoded again."""
    home = shards_folder(folder, run)
    os.makedirs(home, exist_ok=True)
    count = min(count, len(lines))
    shards = []
    borders = [len(lines) * shard // count for shard in range(count + 1)]
    for start, end in pairwise(borders):
        stem = os.path.join(home, f"{start + 1}-{end}")
        write_together((f"{stem}.input", (line + b"\n" for line in lines[start:end])))
        words = command_for(f"{stem}.input")
        shard_folder = f"{stem}.{digest(os.fsencode(repr(words)))}"
        shards.append(Shard(folder.path, shard_folder, range(start, end), words, launcher))
    return shards


def join_shards(run: int, shards: Sequence[Shard], folder: WorkFolder, product: Product, target: str) -> None:
    """Writes the run's files as one decoder would, with its list or its graphs at `target`."""
    write_together(
        (folder / f"run{run}.decoder.err", (Path(shard.folder, "err").read_bytes() for shard in shards)),
        (folder / f"run{run}.out", (Path(shard.folder, "out").read_bytes() for shard in shards)),
    )
    if product is Product.LIST:
        write_together((target, (line for shard in shards for line in shard.renumbered())))
    if product is Product.GRAPHS:  # their files are named and numbered for the whole input already
        for shard in shards:
            shutil.copytree(os.path.join(shard.folder, "list"), target, dirs_exist_ok=True)


def remove_shards(folder: WorkFolder, run: int) -> None:
    """Removes this run's shards, once their lists are joined."""
    shutil.rmtree(shards_folder(folder, run), ignore_errors=True)

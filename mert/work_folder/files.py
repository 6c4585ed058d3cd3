"""The work folder: its files' names, its lock, and putting an earlier run aside."""

import fcntl
import os
import re
import shutil
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path

from extractor.errors import InputError, located
from extractor.io.inputs import read_lines
from extractor.io.outputs import write_text
from extractor.io.values import parse_integer

STATE = "loop.json"
FINISHED_STEP = "finished_step.txt"
FINAL_CONFIG = "moses.ini"
FILTERED = "filtered"
BASE_CONFIG = "loop.base.ini"  # CONFIG without its lexical feature, if it has one; it is written anew each time
DRAFT_CONFIG = "loop.draft.ini"  # the result, until the decoder has loaded it
# The files of each run, and all others that we write. Anything else may be the user's, and is never touched.
LOOP_FILES = re.compile(
    r"run\d+\.(best\d+\.out(\.gz)?|out|moses\.ini|dense|init\.(opt|pro)|start\d+\.opt|(features|scores)\.dat(\..+)?|weights\.txt"
    r"|(mert|mira|pro|extract|decoder)\.(log|out|err|data)|merge\.init|(sparse|next-sparse|merge)-weights|shards|rounds|graphs(\.\w+)?)"
    r"|loop\.(json|input|draft\.ini)|finished_step\.txt|moses\.ini|features\.list|weights\.txt|init\.opt|merge\.init|progress\.tsv"
    r"|filterphrases\.err|\.run\d+\.scores\.dat.*\.provenance"
)
MOVING = "earlier.moving"
LOCK_PATIENCE = 1.0  # seconds; a run that was just killed may not have let go yet


@dataclass(frozen=True)
class WorkFolder:
    """Names the files of a loop's working directory."""

    path: str  # absolute
    nbest: int

    def __truediv__(self, name: str) -> str:
        return os.path.join(self.path, name)

    def raw_list(self, run: int) -> str:
        """Returns the path at which the decoder writes this run's list."""
        return self / f"run{run}.best{self.nbest}.out"

    def packed_list(self, run: int) -> str:
        """Returns the path of this run's list once it is compressed."""
        return self.raw_list(run) + ".gz"

    def graphs(self, run: int) -> str:
        """Returns the folder of this run's search graphs, which has this name only once it is whole."""
        return self / f"run{run}.graphs"

    def graph_layout(self, run: int) -> str:
        """Returns the file that says how to read this run's graphs while they are written."""
        return self.graphs(run) + ".json"

    def remove_graphs(self, first_run: int = 1) -> None:
        """Removes the graphs of this run and the later ones. They take far more room than lists."""
        for name in os.listdir(self.path):
            if (match := re.fullmatch(r"run(\d+)\.graphs", name)) and int(match[1]) >= first_run:
                shutil.rmtree(self / name)

    def has_list(self, run: int) -> bool:
        """Returns whether this run's list is there, in either form."""
        return os.path.exists(self.raw_list(run)) or os.path.exists(self.packed_list(run))

    def sparse_weights(self, run: int) -> str:
        """Returns the sparse weights that this run decodes with."""
        return self / f"run{run}.sparse-weights"

    def finished_step(self) -> int | None:
        """Returns the last finished run, as Moses' script records it. Users lower it to roll back."""
        path = self / FINISHED_STEP
        with located(path):
            return parse_integer(" ".join(read_lines(path))) if os.path.exists(path) else None

    def write(self, text: str, *names: str) -> None:
        """Writes the text into each of these files."""
        for name in names:
            write_text(self / name, text)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Creates the folder, and keeps other runs out. The system drops the lock however this process ends."""
        os.makedirs(self.path, exist_ok=True)
        with open(self / "loop.lock", "ab") as lock:
            deadline = time.monotonic() + LOCK_PATIENCE
            while True:
                try:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                except BlockingIOError:
                    if time.monotonic() > deadline:
                        cause = "another run is using this folder; choose another --working-dir"
                        raise InputError(cause, self.path) from None
                    time.sleep(0.05)
            for draft in Path(self.path).glob(".multimert-*.tmp"):  # of a run that was killed
                draft.unlink()
            yield

    def entry_of(self, path: str) -> str:
        """Returns the name of the file or subfolder that holds this path, which may be relative; `..` if none does."""
        return os.path.relpath(os.path.realpath(self / path), os.path.realpath(self.path)).split(os.sep)[0]

    def check_holds_none_of(self, inputs: Iterable[str]) -> None:
        """Refuses an input that the loop would replace or move."""
        for path in inputs:
            if LOOP_FILES.fullmatch(self.entry_of(os.path.abspath(path))):
                raise InputError("the loop would replace this file; copy it, or choose another --working-dir", path)

    def free_name(self, names: Iterable[str]) -> str:
        """Returns the first of the names that nothing in the folder has."""
        return next(name for name in names if not os.path.lexists(self / name))

    def free_name_for_filtered(self) -> str:
        return self.free_name(chain([FILTERED], (f"{FILTERED}.{number}" for number in count(1))))

    def is_being_cleared(self) -> bool:
        """Returns whether moving an earlier run's files away was cut short."""
        return os.path.exists(self / MOVING)

    def set_aside(self, subfolders: Collection[str], inputs: Collection[str]) -> str | None:
        """Moves an earlier loop's files and these subfolders to a new subfolder, which it returns.

        The new loop's `inputs` among those files stay, and are copied.
        """
        names = [name for name in os.listdir(self.path) if LOOP_FILES.fullmatch(name) or name in subfolders]
        is_nothing_replaced = all(name in inputs and name != FINAL_CONFIG for name in names)
        if is_nothing_replaced and not self.is_being_cleared():
            return None
        os.makedirs(self / MOVING, exist_ok=True)
        for name in sorted(names, key=lambda name: name == STATE):  # last, since it names the subfolders
            move = shutil.copyfile if name in inputs else os.replace
            move(self / name, os.path.join(self / MOVING, name))
        target = self / self.free_name(f"earlier.{number}" for number in count(1))
        os.rename(self / MOVING, target)
        return target

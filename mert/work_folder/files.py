"""The work folder: its files' names, its lock, and putting an earlier run aside."""

import fcntl
import os
import re
import shutil
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from extractor.errors import InputError, located
from extractor.io.inputs import read_lines
from extractor.io.outputs import write_text
from extractor.io.values import parse_integer

STATE = "loop.json"
FINISHED_STEP = "finished_step.txt"
FINAL_CONFIG = "moses.ini"
FILTERED = "filtered"
# All that we or Moses' script write. Anything else in the folder is the user's, and is never touched.
LOOP_FILES = re.compile(
    r"run\d+\.(best\d+\.out(\.gz)?|out|moses\.ini|dense|init\.(opt|pro)|start\d+\.opt|(features|scores)\.dat(\..+)?|weights\.txt"
    r"|(mert|mira|pro|extract|decoder)\.(log|out|err|data)|merge\.init|(sparse|next-sparse|merge)-weights|shards)"
    r"|loop\.(json|input)|finished_step\.txt|moses\.ini|features\.list|weights\.txt|init\.opt|merge\.init|progress\.tsv"
    r"|(mert|extract|filterphrases)\.(log|out|err)|extractor\.sh|\.run\d+\.scores\.dat.*\.provenance"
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

    def check_holds_none_of(self, inputs: Iterable[str], filters: bool) -> None:
        """Refuses an input that the loop would replace or move."""
        for path in inputs:
            name, *_ = os.path.relpath(os.path.realpath(path), os.path.realpath(self.path)).split(os.sep)
            if _belongs_to_loop(name, filters):
                raise InputError("the loop would replace this file; copy it, or choose another --working-dir", path)

    def is_being_cleared(self) -> bool:
        """Returns whether moving an earlier run's files away was cut short."""
        return os.path.exists(self / MOVING)

    def set_aside(self, filters: bool, keep: Collection[str] = ()) -> str | None:
        """Moves an earlier run's files to a new subfolder, which it returns. The paths in `keep` are copied instead."""
        names = [name for name in os.listdir(self.path) if _belongs_to_loop(name, filters)]
        has_only_inputs = all(self / name in keep for name in names)
        if has_only_inputs and not self.is_being_cleared():
            return None
        os.makedirs(self / MOVING, exist_ok=True)
        for name in names:
            move = shutil.copyfile if self / name in keep else os.replace
            move(self / name, os.path.join(self / MOVING, name))
        targets = (self / f"earlier.{number}" for number in count(1))
        target = next(path for path in targets if not os.path.lexists(path))
        os.rename(self / MOVING, target)
        return target


def _belongs_to_loop(name: str, filters: bool) -> bool:
    return bool(LOOP_FILES.fullmatch(name)) or (filters and name == FILTERED)

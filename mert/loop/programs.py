"""Runs the loop's child programs. No path or text of the user's passes through a shell."""

import os
import shlex
import shutil
import signal
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import IO

from extractor.errors import InputError
from extractor.io.children import child
from mert.cluster import is_abandoned

FIRST_SENTENCE = "MULTIMERT_FIRST_SENTENCE"  # tells a decoder where in the corpus its shard starts
PATIENCE = 0.5  # seconds between looks at whether the job is still wanted
TAIL_LINES, TAIL_BYTES = 10, 4000


def run_program(
    role: str,
    arguments: Sequence[str],
    folder: str,
    log: IO[bytes],
    stdout: IO[bytes] | None = None,
    stdin: IO[bytes] | None = None,
    environment: Mapping[str, str] | None = None,
) -> None:
    """Runs in `folder`. Its messages go to `log`, which must be readable, and so does its output by default."""
    try:
        streams = {"stdin": stdin or subprocess.DEVNULL, "stdout": stdout or log, "stderr": log}
        with child(arguments, cwd=folder, env={**os.environ, **(environment or {})}, **streams) as process:
            status = _wait(process)
    except OSError as error:
        raise InputError(f"cannot start {role}: {error.strerror}", arguments[0]) from None
    if status:
        log.seek(max(log.seek(0, os.SEEK_END) - TAIL_BYTES, 0))
        tail = log.read().decode(errors="replace").splitlines()[-TAIL_LINES:] or ["(nothing)"]
        fate = f"failed with status {status}" if status > 0 else f"was ended by a signal ({signal.strsignal(-status)})"
        lines = [f"{role} {fate}. The end of its messages:", *(f"    {line}" for line in tail)]
        raise InputError("\n".join([*lines, f"The command, in {folder}: {shlex.join(arguments)}"]))


def _wait(process: subprocess.Popen[bytes]) -> int:
    abandoned = is_abandoned.get(None)
    while abandoned and process.poll() is None:
        if abandoned():
            raise InputError("the job was abandoned")
        with suppress(subprocess.TimeoutExpired):
            process.wait(PATIENCE)
    return process.wait()


def executable(name: str, role: str) -> str:
    path = name if os.path.exists(name) else shutil.which(name)
    if not path or not os.path.isfile(path) or not os.access(path, os.X_OK):
        raise InputError(f"{role} is not an executable file", name)
    return os.path.abspath(path)

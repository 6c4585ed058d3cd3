"""Runs the loop's child programs. No shell reads a path or text of the user's as code."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import IO

from extractor.errors import InputError
from extractor.parallel.children import child
from extractor.parallel.clusters import is_abandoned

# These stand in a command for what depends on where it runs: the path of its list or its graphs, and our interpreter.
LIST = "{list}"
PYTHON = "{python}"
PATIENCE = 0.5  # seconds between looks at whether the job is still wanted
TAIL_LINES = 10
TAIL_BYTES = 4000


def on_this_machine(command: Sequence[str], list_path: str = LIST) -> list[str]:
    """Fills in the command's placeholders."""
    return [{LIST: list_path, PYTHON: sys.executable}.get(word, word) for word in command]


def run_program(
    role: str,
    arguments: Sequence[str],
    folder: str,
    log: IO[bytes],
    stdout: IO[bytes] | None = None,
    stdin: IO[bytes] | None = None,
    environment: Mapping[str, str] | None = None,
    seconds_to_end: int = 0,
) -> None:
    """Runs a program in `folder`. Its messages go to `log`, which must be readable, and by default its output too."""
    streams = {"stdin": stdin or subprocess.DEVNULL, "stdout": stdout or log, "stderr": log}
    variables = {**os.environ, **(environment or {})}
    try:
        with child(arguments, seconds_to_end, cwd=folder, env=variables, **streams) as process:
            status = _wait(process)
    except OSError as error:
        raise InputError(f"cannot start {role}: {error.strerror}", arguments[0]) from None
    if status > 0:
        raise failure(f"{role} failed with status {status}", log, arguments, folder)
    if status < 0:
        raise failure(f"{role} was ended by a signal ({signal.strsignal(-status)})", log, arguments, folder)


def failure(cause: str, log: IO[bytes], arguments: Sequence[str], folder: str) -> InputError:
    """Returns the error for a program that failed, with its last messages and its command."""
    command = f"The command, in {folder}: {shlex.join(arguments)}"
    return InputError(f"{cause}. The end of its messages:\n{last_messages(log)}\n{command}")


def last_messages(log: IO[bytes]) -> str:
    """Returns the log's last lines, indented."""
    size = log.seek(0, os.SEEK_END)
    log.seek(max(size - TAIL_BYTES, 0))
    lines = log.read().decode(errors="replace").splitlines()[-TAIL_LINES:] or ["(nothing)"]
    return "\n".join(f"    {line}" for line in lines)


def _wait(process: subprocess.Popen[bytes]) -> int:
    abandoned = is_abandoned.get(None)
    while abandoned and process.poll() is None:
        if abandoned():
            raise InputError("the job was abandoned")
        with suppress(subprocess.TimeoutExpired):
            process.wait(PATIENCE)
    return process.wait()


def executable(name: str, role: str) -> str:
    """Returns the full path of a program, and refuses one that cannot be run."""
    path = name if os.path.exists(name) else shutil.which(name)
    if not path or not os.path.isfile(path) or not os.access(path, os.X_OK):
        raise InputError(f"{role} is not an executable file", name)
    return os.path.abspath(path)

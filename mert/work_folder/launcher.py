"""Runs a program as a job of a grid, through a command such as `srun` or `qsub`.

The job is a shell script in a folder that all machines share. So the launcher only has to run one file, wait for it,
and cancel it on SIGTERM. Nothing depends on how it passes on arguments, variables or output.
"""

import os
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path

from extractor.errors import InputError
from mert.work_folder.programs import LIST, failure, last_messages, run_program

# Waits for the job, and gives it our environment and a POSIX shell. Its own log goes to the job's folder.
QSUB = ("qsub", "-sync", "y", "-V", "-S", "/bin/sh", "-cwd", "-j", "y", "-o", "scheduler.log")
SECONDS_TO_CANCEL = 60

# A grid may start a job twice, even at once, as `srun` does in an allocation. So each start has a folder of its own.
SCRIPT = """\
#!/bin/sh
own=$(mktemp -d {job_folder}/start.XXXXXX) && cd "$own" || exit
(cd {work_folder} && export {variables} && exec {command}) < /dev/null > out 2> err
echo $? > ending && mv ending status
"""


def launch(
    launcher: Sequence[str],
    role: str,
    arguments: Sequence[str],
    environment: Mapping[str, str],
    work_folder: str,
    job_folder: str,
) -> str:
    """Runs the program in `work_folder`, and waits. Returns the subfolder that has its `list`, `out` and `err`."""
    script = Path(job_folder, "multimert.sh")
    assignments = [f"{name}={value}" for name, value in environment.items()]
    text = SCRIPT.format(
        job_folder=shlex.quote(job_folder),
        work_folder=shlex.quote(work_folder),
        variables=shlex.join(assignments),
        command=" ".join('"$own/list"' if word == LIST else shlex.quote(word) for word in arguments),
    )
    script.write_bytes(os.fsencode(text))
    script.chmod(0o700)

    command = [*launcher, str(script)]
    with open(os.path.join(job_folder, "launcher.log"), "w+b") as log:
        try:
            run_program(f"the job of {role}", command, job_folder, log, seconds_to_end=SECONDS_TO_CANCEL)
        except InputError as error:
            raise InputError(error.cause + _last_words(job_folder), error.path) from None
        endings = [(int(path.read_text()), path.parent) for path in Path(job_folder).glob("start.*/status")]
        if not endings:
            cause = f"the launcher of {role} returned before its job ended, but must wait"
            raise failure(cause, log, command, job_folder)
    status, start = min(endings)
    if status:
        with open(start / "err", "rb") as messages:
            raise failure(f"{role} failed with status {status}", messages, arguments, work_folder)
    return str(start)


def _last_words(job_folder: str) -> str:
    """Returns what a program had said when the grid ended its job, for example at a limit of memory or time."""
    for path in Path(job_folder).glob("start.*/err"):
        with open(path, "rb") as messages:
            return f"\nThe end of the program's own messages:\n{last_messages(messages)}"
    return ""

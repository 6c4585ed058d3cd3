"""Child processes that cannot outlive us."""

import os
import signal
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

# Leads the child's process group, and ends that group when its input closes: at our word, or at our death.
# Its argument is the number of seconds between SIGTERM and SIGKILL; with 0 it sends only SIGKILL.
GUARD = 'read -r _; test "$1" = 0 || { trap "" TERM; kill -s TERM 0; sleep "$1"; }; kill -s KILL 0'


@contextmanager
def child(arguments: Sequence[str], seconds_to_end: int = 0, **popen_options: Any) -> Iterator[subprocess.Popen[bytes]]:
    """Yields the running child. It and all that it started end with the block, even if this process gets SIGKILL.

    With `seconds_to_end` they first get SIGTERM, and that long to clean up, as a grid's client needs to cancel its job.
    """
    guard_command = ["/bin/sh", "-c", GUARD, "guard", str(seconds_to_end)]
    quiet = subprocess.DEVNULL
    with subprocess.Popen(guard_command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, process_group=0) as guard:
        assert guard.stdin
        try:
            process = subprocess.Popen(arguments, process_group=guard.pid, **popen_options)
        except BaseException:  # a signal may arrive when the child runs already
            _kill_group(guard.pid)
            raise
        with process:
            try:
                yield process
            finally:
                guard.stdin.close()
                with suppress(subprocess.TimeoutExpired):
                    process.wait(seconds_to_end)
                _kill_group(guard.pid)
                process.kill()  # in case it left the group


def _kill_group(leader: int) -> None:
    with suppress(ProcessLookupError, PermissionError):  # macOS gives the latter for a group of zombies
        os.killpg(leader, signal.SIGKILL)

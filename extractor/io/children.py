"""Child processes that cannot outlive us."""

import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

# Leads the child's process group, and kills that group when its input closes: at our word, or at our death.
GUARD = ["/bin/sh", "-c", "read -r _; kill -s KILL 0"]


@contextmanager
def child(arguments: Sequence[str], **popen_options: Any) -> Iterator[subprocess.Popen[bytes]]:
    """The running child. It and all that it started end with the block, even if this process gets SIGKILL."""
    quiet = subprocess.DEVNULL
    with (
        subprocess.Popen(GUARD, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, process_group=0) as guard,
        subprocess.Popen(arguments, process_group=guard.pid, **popen_options) as process,
    ):
        try:
            yield process
        finally:
            guard.communicate()
            process.kill()  # in case it left the group

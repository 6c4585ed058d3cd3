"""How commands tell the user of their work.

Moses' experiment manager takes words such as `error` on standard error for a failure, so a good run never prints them.
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from extractor.io.log import Log

PROGRESS_DELAY = 0.5  # seconds; quicker work shows no bar


class Terminal(Log):
    """Logs to standard error, with progress bars if that is a terminal."""

    def __init__(self, on_stdout: bool = False) -> None:
        self._on_stdout = on_stdout

    def say(self, message: str) -> None:
        with suppress(OSError):  # the work goes on if nobody listens
            print(message, file=sys.stdout if self._on_stdout else sys.stderr, flush=True)

    @contextmanager
    def progress(self, task: str, unit: str, total: int | None = None) -> Iterator[Callable[[int], object]]:
        if not sys.stderr.isatty():
            yield lambda _: None
            return
        from tqdm import tqdm

        with tqdm(desc=task, unit=f" {unit}", total=total, delay=PROGRESS_DELAY, leave=False) as bar:
            yield bar.update


LOG = Terminal()

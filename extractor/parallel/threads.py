"""Threads over kernels that release the GIL."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Self, TypeVar

from extractor.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_DEFAULT_THREADS = 8


def default_threads() -> int:
    """Returns the number of cores that the process may use, up to MAX_DEFAULT_THREADS."""
    if hasattr(os, "sched_getaffinity"):  # Linux has it, and macOS does not
        return min(len(os.sched_getaffinity(0)), MAX_DEFAULT_THREADS)
    cores = os.cpu_count() or 1
    return min(cores, MAX_DEFAULT_THREADS)


class Workers:
    """Runs jobs on a pool of threads, which has `default_threads()` if `threads` is None.

    With one thread, the caller does the work itself, since handing it over costs a tenth of the time.
    """

    def __init__(self, threads: int | None = 1) -> None:
        if threads is None:
            threads = default_threads()
        if threads < 1:
            raise InputError("threads must be 1 or more")
        self.threads = threads
        self._executor = ThreadPoolExecutor(threads)
        self.closed = False  # long jobs poll this, and give up

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.closed = True
        self._executor.shutdown(wait=False, cancel_futures=True)

    def map(self, job: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Yields the results in the order of `items`, which is read only a few items ahead."""
        return map(job, items) if self.threads == 1 else self._map_on_threads(job, items)

    def _map_on_threads(self, job: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(self._executor.submit(job, item))
            if len(pending) == 2 * self.threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()

"""Where independent jobs run: on this machine's threads, or on a Dask cluster that shares our file system."""

import importlib
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from contextlib import closing
from contextvars import ContextVar
from typing import Any, Protocol, TypeVar

from extractor.errors import InputError
from extractor.extras import require
from mert import __version__

Result = TypeVar("Result")
CONNECT_SECONDS = 10
# Within a job: whether nobody waits for it any more. A job that runs a child program asks, and ends that program.
is_abandoned: ContextVar[Callable[[], bool]] = ContextVar("is_abandoned")


class Cluster(Protocol):
    def close(self) -> None: ...

    def size(self) -> int:
        """How many jobs can run at once."""

    def run(self, jobs: Sequence[Callable[[], Result]]) -> Iterator[tuple[int, Result]]:
        """Each job's position and result, as they finish. A job may run twice, if its worker is lost."""


def open_cluster(jobs: int, scheduler: str | None) -> closing[Cluster]:
    return closing(DaskCluster(scheduler) if scheduler else ThisMachine(jobs))


class ThisMachine:
    """Threads are enough, since a job is a kernel or a child process. So nothing listens on any port."""

    def __init__(self, jobs: int) -> None:
        self._jobs, self._executor, self._closed = jobs, ThreadPoolExecutor(jobs), threading.Event()

    def close(self) -> None:
        self._closed.set()
        self._executor.shutdown(wait=False, cancel_futures=True)

    def size(self) -> int:
        return self._jobs

    def run(self, jobs: Sequence[Callable[[], Result]]) -> Iterator[tuple[int, Result]]:
        def run_one(job: Callable[[], Result]) -> Result:
            is_abandoned.set(self._closed.is_set)
            return job()

        positions = {self._executor.submit(run_one, job): position for position, job in enumerate(jobs)}
        return ((positions[future], future.result()) for future in as_completed(positions))


class DaskCluster:
    def __init__(self, address: str) -> None:
        require("cluster", "--scheduler")
        self._dask: Any = importlib.import_module("distributed")
        self._address = address
        try:
            self._client = self._dask.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"found no Dask scheduler there ({str(error).splitlines()[0]})", address) from None

    def close(self) -> None:
        self._client.close()

    def size(self) -> int:
        return max(len(self._client.nthreads()), 1)

    def run(self, jobs: Sequence[Callable[[], Result]]) -> Iterator[tuple[int, Result]]:
        futures = [self._client.submit(_on_worker, job, __version__, pure=False) for job in jobs]
        positions = {future.key: position for position, future in enumerate(futures)}
        try:
            for future in self._dask.as_completed(futures, loop=self._client.loop):
                yield positions[future.key], future.result()
        except self._dask.KilledWorker:
            raise InputError("several workers died on one job; do they have enough memory?", self._address) from None
        except CancelledError:
            raise InputError("the scheduler was lost", self._address) from None


def _on_worker(job: Callable[[], Result], version: str) -> Result:
    if version != __version__:
        raise InputError(f"the worker on {os.uname().nodename} has multimert {__version__}, and not {version}")
    worker = importlib.import_module("distributed").get_worker()
    task = worker.state.tasks[worker.get_current_task()]
    is_abandoned.set(lambda: task.state not in ("executing", "long-running"))
    return job()

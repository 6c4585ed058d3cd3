"""Where independent jobs run: on this machine's threads, or on a Dask cluster that shares our file system."""

import importlib
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar
from pkgutil import resolve_name
from typing import Any, Protocol, TypeVar

from extractor import __version__
from extractor.errors import InputError
from extractor.extras import require
from extractor.io.log import Log

Result = TypeVar("Result")
CONNECT_SECONDS = 10
PATIENCE = 1.0  # seconds between looks at the workers
VERSION = "extractor:__version__"  # asked for through the standard library, which every machine has
# Within a job: whether nobody waits for it any more. A job that runs a child program asks, and ends that program.
is_abandoned: ContextVar[Callable[[], bool]] = ContextVar("is_abandoned")


class Cluster(Protocol):
    """Runs jobs at the same time, on this machine or on others."""

    def close(self) -> None:
        """Gives up the jobs that have not finished."""

    def size(self) -> int:
        """Returns how many jobs can run at once."""

    def run(self, jobs: Sequence[Callable[[], Result]]) -> Iterator[tuple[int, Result]]:
        """Returns each job's position and result, as they finish. A job may run twice, if its worker is lost."""


def open_cluster(jobs: int, scheduler: str | None, log: Log) -> closing[Cluster]:
    """Opens the Dask cluster at `scheduler`, or else this machine for so many jobs at once."""
    return closing(DaskCluster(scheduler, log) if scheduler else ThisMachine(jobs))


class ThisMachine:
    """Runs jobs on threads, which are enough since a job is a kernel or a child process. It opens no port."""

    def __init__(self, jobs: int) -> None:
        self._jobs = jobs
        self._executor = ThreadPoolExecutor(jobs)
        self._closed = threading.Event()

    def close(self) -> None:
        """Gives up the jobs that have not started."""
        self._closed.set()
        self._executor.shutdown(wait=False, cancel_futures=True)

    def size(self) -> int:
        """Returns how many jobs run at once."""
        return self._jobs

    def run(self, jobs: Sequence[Callable[[], Result]]) -> Iterator[tuple[int, Result]]:
        """Yields each job's position and result, as it finishes."""

        def run_one(job: Callable[[], Result]) -> Result:
            is_abandoned.set(self._closed.is_set)
            return job()

        positions = {self._executor.submit(run_one, job): position for position, job in enumerate(jobs)}
        return ((positions[future], future.result()) for future in as_completed(positions))


class DaskCluster:
    """Runs jobs on a Dask cluster. It checks each machine first, since Dask stalls on one that cannot load a job."""

    def __init__(self, address: str, log: Log) -> None:
        require("cluster", "--scheduler")
        self._dask: Any = importlib.import_module("distributed")
        self._address = address
        self._log = log
        self._checked: set[str] = set()
        try:
            self._client = self._dask.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"found no Dask scheduler there ({str(error).splitlines()[0]})", address) from None
        try:
            version = self._client.run_on_scheduler(resolve_name, VERSION)
        except (ImportError, AttributeError) as error:
            version = error
        self._check_version("the scheduler", version)
        self._workers()

    def close(self) -> None:
        """Disconnects from the scheduler."""
        self._client.close()

    def size(self) -> int:
        """Returns the number of workers, once there is one."""
        with self._failures_as_refusals():
            return self._wait_for_workers()

    def run(self, jobs: Sequence[Callable[[], Result]]) -> Iterator[tuple[int, Result]]:
        """Yields each job's position and result, as it finishes."""
        with self._failures_as_refusals():
            if jobs:
                self._wait_for_workers()
            pending = {self._client.submit(_on_worker, job, pure=False): at for at, job in enumerate(jobs)}
            while pending:
                with suppress(TimeoutError), self._client.as_current():
                    self._dask.wait(list(pending), PATIENCE, return_when="FIRST_COMPLETED")
                for future in [future for future in pending if future.done()]:
                    yield pending.pop(future), future.result()
                if pending:
                    self._wait_for_workers()

    def _wait_for_workers(self) -> int:
        count = self._workers()
        if not count:
            self._log.say(f"Waiting for a worker to join the cluster at {self._address}")
        while not count:
            time.sleep(PATIENCE)
            count = self._workers()
        return count

    def _workers(self) -> int:
        """Returns how many workers there are. Those that have joined since the last call are checked."""
        workers = self._client.nthreads().keys()
        if new := sorted(workers - self._checked):
            for worker, version in self._client.run(resolve_name, VERSION, workers=new, on_error="return").items():
                if not isinstance(version, OSError):  # which means that it has just left
                    self._check_version(f"the worker {worker}", version)
                    self._checked.add(worker)
        return len(workers)

    def _check_version(self, role: str, version: object) -> None:
        if version != __version__:
            cause = f"has multimert {version}" if isinstance(version, str) else f"cannot import multimert ({version})"
            raise InputError(f"{role} {cause}; install multimert {__version__} in its environment", self._address)

    @contextmanager
    def _failures_as_refusals(self) -> Iterator[None]:
        try:
            yield
        except self._dask.KilledWorker:
            raise InputError("several workers died on one job; do they have enough memory?", self._address) from None
        except (CancelledError, self._dask.comm.CommClosedError):
            raise InputError("the scheduler was lost", self._address) from None


def _on_worker(job: Callable[[], Result]) -> Result:
    worker = importlib.import_module("distributed").get_worker()
    task = worker.state.tasks[worker.get_current_task()]
    is_abandoned.set(lambda: task.state not in ("executing", "long-running"))
    return job()

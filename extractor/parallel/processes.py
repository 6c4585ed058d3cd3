"""Calls in worker processes, for Python code that holds the GIL and so gains nothing from threads.

The workers are loky's. Unlike those of `multiprocessing`, they do not run the user's script again, so a script needs
no `__main__` guard. Each calling thread gets an executor of one worker, so that one worker's death fails only one call.
"""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from typing import Any, TypeVar

from extractor.errors import InputError

Result = TypeVar("Result")

SECONDS_BETWEEN_LOOKS = 0.5  # of a worker, at whether its parent lives


class _Executors:
    """Keeps workers for later calls, with all that they have loaded."""

    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        """Starts afresh, as a forked child must: the workers are still its parent's."""
        self._idle: list[Any] = []
        self._running: set[Any] = set()
        self._changed = threading.Condition()

    def take(self, may_start: bool) -> Any:
        """Returns an idle executor or a new one. Unless `may_start`, it waits for a busy one instead."""
        from loky import ProcessPoolExecutor  # slow to import

        with self._changed:
            self._changed.wait_for(lambda: self._idle or may_start or not self._running)
            if self._idle:
                return self._idle.pop()
            variables = {"OPENBLAS_NUM_THREADS": "1"}
            executor = ProcessPoolExecutor(1, initializer=_prepare_worker, initargs=(os.getpid(),), env=variables)
            self._running.add(executor)
            return executor

    def give_back(self, executor: Any) -> None:
        with self._changed:
            self._idle.append(executor)
            self._changed.notify()

    def end(self, executor: Any) -> None:
        executor.shutdown(kill_workers=True)
        with self._changed:
            self._running.discard(executor)
            self._changed.notify()

    def end_all(self) -> None:
        with self._changed:
            self._idle.clear()
            running = list(self._running)
        for executor in running:
            self.end(executor)


_EXECUTORS = _Executors()
os.register_at_fork(after_in_child=_EXECUTORS.forget)


def call_in_process(function: Callable[..., Result], *arguments: object, worth_a_process: bool = True) -> Result:
    """Returns `function(*arguments)` from a worker. If all are busy, a call that is not worth another one waits."""
    from multiprocessing import parent_process

    if parent_process():  # our caller shares the work out already, and its workers may not have children
        return function(*arguments)
    executor = _working_executor(worth_a_process)
    try:
        future = executor.submit(_call_in_folder, os.getcwd(), function, arguments)
        error = future.exception()
    except BaseException:  # such as Ctrl-C
        _EXECUTORS.end(executor)
        raise
    if isinstance(error, BrokenExecutor):
        _EXECUTORS.end(executor)
        raise InputError("a worker process died; is there memory for one on each thread?")
    _EXECUTORS.give_back(executor)
    result: Result = future.result()
    return result


def end_workers() -> None:
    """Ends all workers now, for a process that will exit without Python's own cleaning up."""
    _EXECUTORS.end_all()


def _working_executor(may_start: bool) -> Any:
    """Returns an executor whose worker answers. One whose worker died while it was idle is replaced."""
    executor = _EXECUTORS.take(may_start)
    try:
        executor.submit(os.getpid).result()
    except BrokenExecutor:
        _EXECUTORS.end(executor)
        return _EXECUTORS.take(may_start=True)
    return executor


def _call_in_folder(folder: str, function: Callable[..., Result], arguments: tuple[object, ...]) -> Result:
    os.chdir(folder)
    return function(*arguments)


def _prepare_worker(parent_id: int) -> None:
    """Leaves Ctrl-C and standard output to the parent, and makes the worker end when the parent does."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    threading.Thread(target=_end_with_parent, args=(parent_id,), daemon=True).start()


def _end_with_parent(parent_id: int) -> None:
    while os.getppid() == parent_id:
        time.sleep(SECONDS_BETWEEN_LOOKS)
    os._exit(1)

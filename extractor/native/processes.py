"""Calls in processes of their own, for Python code that holds the GIL and so gains nothing from threads.

Such a process runs this module. It reads a function and its arguments, answers with the result or the error, and ends
when its input does. Only our own processes write these pickles. `multiprocessing` would run the user's script again in
each process.
"""

import atexit
import os
import pickle
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue
from subprocess import PIPE, Popen
from threading import Lock
from typing import TypeVar, cast

from extractor.errors import InputError

Result = TypeVar("Result")

PATIENCE = 0.1  # seconds
BROKEN_OFF = BrokenPipeError, EOFError, pickle.UnpicklingError


class _Processes:
    """They stay for later calls, with all that they have loaded."""

    def __init__(self) -> None:
        self._forget()
        os.register_at_fork(after_in_child=self._forget)  # two callers on one pipe would get each other's answers
        atexit.register(lambda: list(map(self._end, list(self._running))))

    def call(self, function: Callable[..., Result], *arguments: object, worth_a_process: bool = True) -> Result:
        """Takes an idle process. If all are busy, a call that is not worth another waits for one."""
        request = pickle.dumps((function, arguments))
        process = self._take(worth_a_process)
        assert process.stdin
        assert process.stdout
        answer = None
        try:
            with suppress(*BROKEN_OFF):
                process.stdin.write(request)
                process.stdin.flush()
                answer = pickle.load(process.stdout)
        finally:
            (self._idle.put if answer else self._end)(process)
        if answer is None:
            raise InputError("a worker process died; is there memory for one on each thread?")
        result, error = answer
        if error:
            raise error
        return cast(Result, result)

    def _forget(self) -> None:
        self._idle, self._running, self._lock = SimpleQueue["Popen[bytes]"](), set["Popen[bytes]"](), Lock()

    def _take(self, may_start: bool) -> "Popen[bytes]":
        while True:
            with self._lock:
                with suppress(Empty):
                    return self._idle.get_nowait()
                if may_start or not self._running:
                    self._running.add(process := _start())
                    return process
            with suppress(Empty):
                return self._idle.get(timeout=PATIENCE)

    def _end(self, process: "Popen[bytes]") -> None:
        self._running.discard(process)
        with suppress(BrokenPipeError), process:
            process.kill()


call_in_process = _Processes().call


def _start() -> "Popen[bytes]":
    """It finds modules where we do, and a session of its own keeps Ctrl-C from it."""
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1", "PYTHONPATH": os.pathsep.join(map(str, sys.path))}
    return Popen([sys.executable, "-Pm", __name__], stdin=PIPE, stdout=PIPE, env=environment, start_new_session=True)


def _serve() -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # to end in silence once nobody listens
    answers, sys.stdout = sys.stdout.buffer, sys.stderr
    with suppress(*BROKEN_OFF):
        while True:
            function, arguments = pickle.load(sys.stdin.buffer)
            try:
                answers.write(pickle.dumps((function(*arguments), None)))
            except Exception as error:
                answers.write(pickle.dumps((None, error)))
            answers.flush()


if __name__ == "__main__":
    _serve()

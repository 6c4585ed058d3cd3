"""Parses in processes of their own, since spaCy and our discourse parser hold the GIL.

Such a process runs this module. It reads a line of JSON with a discourse parser's path and some texts, answers with a
line that has their parses, and ends when its input does.
"""

import atexit
import json
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from queue import Empty, SimpleQueue
from subprocess import PIPE, Popen
from threading import Lock

from extractor.errors import InputError
from extractor.metrics.discourse.parser import Parser
from extractor.metrics.discourse.syntax import parse_texts

WORTH_A_PROCESS = 100  # texts; a process takes as long to start as to parse several times that
PATIENCE = 0.1  # seconds


class _Processes:
    """A thread takes an idle process. If there is none, it starts one for many texts, and waits with few."""

    def __init__(self) -> None:
        self._idle, self._running, self._lock = SimpleQueue["Popen[str]"](), set["Popen[str]"](), Lock()
        atexit.register(lambda: list(map(self._end, list(self._running))))

    def parse(self, parser_path: str, texts: Sequence[str]) -> list[str]:
        process = self._take(may_start=len(texts) >= WORTH_A_PROCESS)
        assert process.stdin
        assert process.stdout
        answer = ""
        try:
            with suppress(BrokenPipeError):
                print(json.dumps([parser_path, texts]), file=process.stdin, flush=True)
                answer = process.stdout.readline()
        finally:
            (self._idle.put if answer.endswith("\n") else self._end)(process)
        if not answer.endswith("\n"):
            raise InputError("the parser's process died; is there enough memory for one on each thread?")
        return list(json.loads(answer))

    def _take(self, may_start: bool) -> "Popen[str]":
        while True:
            with self._lock:
                if not self._running or (may_start and self._idle.empty()):
                    command, environment = [sys.executable, "-Pm", __name__], os.environ | {"OPENBLAS_NUM_THREADS": "1"}
                    process = Popen(
                        command, stdin=PIPE, stdout=PIPE, text=True, env=environment, start_new_session=True
                    )
                    self._running.add(process)
                    return process
            with suppress(Empty):
                return self._idle.get(timeout=PATIENCE)

    def _end(self, process: "Popen[str]") -> None:
        self._running.discard(process)
        with suppress(BrokenPipeError), process:
            process.kill()


parse_elsewhere = _Processes().parse


def _serve() -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # to end in silence once nobody listens
    parser_at = cache(lambda path, _changed: Parser.read(path))
    for path, texts in map(json.loads, sys.stdin):
        parser, parses = parser_at(path, os.stat(path).st_mtime_ns), []
        for syntax in parse_texts(texts):
            columns = syntax.words, syntax.tags, syntax.relations, syntax.heads
            parses.append(json.dumps([columns, parser.parse(syntax)], separators=(",", ":")))
        print(json.dumps(parses), flush=True)


if __name__ == "__main__":
    _serve()

"""Runs text through a user's `--filter` command."""

import os
import select
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack

from extractor.errors import InputError, counted
from extractor.limits import MAX_LINE_BYTES
from extractor.text.segments import Batch

PIPE_BYTES = 1 << 16  # what a pipe holds on Linux


def through_filters(commands: Iterable[str], batches: Iterable[Batch], cleanup: ExitStack) -> Iterable[Batch]:
    """Returns the same batches, with each command's output in `filtered`. The commands end when `cleanup` does."""
    for command in commands:
        batches = _Filter(command, cleanup).apply(batches)
    return batches


class _Filter:
    """Runs a command that answers each line with a line, at once or after it has read them all.

    Since the answers may lag, batches wait in a queue until all their lines have come back.
    """

    def __init__(self, command: str, cleanup: ExitStack) -> None:
        from subprocess import PIPE  # slow to import, and most commands start no program

        from extractor.parallel.children import child

        self._command = command
        # The command is the user's own shell code, as in Moses. Their text only passes through the pipes.
        self._process = cleanup.enter_context(child(["bash", "-c", command], stdin=PIPE, stdout=PIPE, bufsize=0))
        assert self._process.stdin
        assert self._process.stdout
        self._input = self._process.stdin
        self._output = self._process.stdout
        os.set_blocking(self._input.fileno(), False)
        self._answers: deque[bytes] = deque()
        self._unfinished_line = b""
        self._sent = self._received = 0
        self._listening = True
        self._path = ""

    def apply(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        pending: deque[Batch] = deque()
        for batch in batches:
            pending.append(batch)
            self._path = batch.path
            self._sent += len(batch)
            if not self._send(batch.text):
                break
            yield from self._answered(pending)
        self._input.close()
        while self._receive():
            yield from self._answered(pending)
        if self._process.wait():
            raise self._refusal(f"failed with status {self._process.returncode}")
        if self._unfinished_line:
            self._accept([self._unfinished_line])
        if self._received < self._sent:
            raise self._refusal(f"answered {counted(self._sent, 'line')} with {self._received}; it must keep them all")
        if not self._listening:
            raise self._refusal("stopped before the end of its input")
        yield from self._answered(pending)

    def _send(self, text: bytes) -> bool:
        """Writes while it reads, since either pipe may fill. Returns whether the command took it all."""
        rest = memoryview(text)
        while rest and self._listening:
            readable, writable, _ = select.select([self._output], [self._input], [])
            try:
                if writable:
                    rest = rest[os.write(self._input.fileno(), rest) :]
                elif readable:
                    self._listening = self._receive()
            except BrokenPipeError:
                self._listening = False
        return self._listening

    def _receive(self) -> bool:
        """Reads what the command has written, waiting if there is nothing. Returns False at the end of its output."""
        data = os.read(self._output.fileno(), PIPE_BYTES)
        *lines, self._unfinished_line = (self._unfinished_line + data).split(b"\n")
        self._accept(lines)
        if len(self._unfinished_line) > MAX_LINE_BYTES:
            raise self._refusal("wrote a line without an end")
        return bool(data)

    def _accept(self, lines: list[bytes]) -> None:
        self._answers.extend(lines)
        self._received += len(lines)
        if self._received > self._sent:
            raise self._refusal("wrote more lines than it read; it must answer each line with one")

    def _answered(self, pending: deque[Batch]) -> Iterator[Batch]:
        """Takes the batches whose lines have all come back from the queue, and yields them with that output."""
        while pending and len(pending[0]) <= len(self._answers):
            batch = pending.popleft()
            lines = [self._answers.popleft() for _ in range(len(batch))]
            batch.filtered[self._command] = b"".join(line + b"\n" for line in lines)
            yield batch

    def _refusal(self, cause: str) -> InputError:
        return InputError(f"on {self._path}, the filter {self._command!r} {cause}")

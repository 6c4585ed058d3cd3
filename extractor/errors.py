"""The one exception for input that we refuse."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Bad input. It reads `file:line: cause`, with as much of the place as is known."""

    def __init__(self, cause: str, path: str | None = None, line: int | None = None) -> None:
        super().__init__(cause, path, line)
        self.cause, self.path, self.line = cause, path, line

    def __str__(self) -> str:
        if self.path is None:
            return self.cause
        return f"{self.path}: {self.cause}" if self.line is None else f"{self.path}:{self.line}: {self.cause}"


@contextmanager
def located(path: str, line: int | None = None) -> Iterator[None]:
    """Gives this place, a file or an option, to an InputError that has none."""
    try:
        yield
    except InputError as error:
        raise error if error.path else InputError(error.cause, path, line) from None


def counted(count: int, noun: str, plural: str = "") -> str:
    """`1 line`, `3 lines`: a count for a message."""
    return f"{count} {noun if count == 1 else plural or noun + 's'}"

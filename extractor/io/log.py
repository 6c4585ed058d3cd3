"""How the library tells of its work without printing. A command passes a subclass that does print."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

Item = TypeVar("Item")


class Log:
    """Receives messages and progress, and shows none of them."""

    def say(self, message: str) -> None:
        """Reports one line to the user."""

    @contextmanager
    def progress(self, task: str, unit: str, total: int | None = None) -> Iterator[Callable[[int], object]]:
        """Gives a function to call with each amount of work done."""
        yield lambda _: None

    def tracked(
        self,
        items: Iterable[Item],
        task: str,
        unit: str,
        total: int | None = None,
        size: Callable[[Item], int] = lambda _: 1,
    ) -> Iterator[Item]:
        """Yields the items, and shows their progress."""
        with self.progress(task, unit, total) as advance:
            for item in items:
                yield item
                advance(size(item))


SILENT = Log()

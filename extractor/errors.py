"""The one exception for input that we refuse."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# From an option's name and value to the way a front end's user types them; None if it has no such option.
Spelling = Callable[[str, str], str | None]
NAMES_IN_MESSAGE = 30  # at most, since a list may have thousands of features

# Unicode sets these noncharacters aside for a program's own use.
NAME_MARK = "\ufdd0"
VALUE_MARK = "\ufdd1"
END_MARK = "\ufdd2"
OPTION = re.compile(f"{NAME_MARK}(.*?){VALUE_MARK}(.*?){END_MARK}", re.DOTALL)


def option(name: str, value: str = "") -> str:
    """Stands for an option in a message, so that each front end can spell it in its own way.

    `option("text_format", "lines")` becomes `--text-format lines` in a command, and `text_format="lines"` in Python.
    """
    return f"{NAME_MARK}{name}{VALUE_MARK}{value}{END_MARK}"


def as_keyword(name: str, value: str) -> str:
    """Spells an option as an argument of a Python function."""
    if name == "columns":
        return f"columns={dict(pair.split('=') for pair in value.split(','))}".replace("'", '"')
    if not value:
        return f"`{name}`"
    if name in ("features", "exclude"):
        return f"{name}={value.split(',')}".replace("'", '"')
    return f"{name}={value}" if value in ("N", "FILE") else f'{name}="{value}"'


def spelled(message: str, spell: Spelling) -> str:
    """Returns the message with its options spelled out. Advice after a `; ` is left out if an option is not offered."""
    clauses: list[str] = []
    for clause in message.split("; "):
        is_offered = all(spell(name, value) for name, value in OPTION.findall(clause))
        if is_offered or not clauses:
            clauses.append(OPTION.sub(lambda match: spell(match[1], match[2]) or match[1], clause))
    return "; ".join(clauses)


class InputError(ValueError):
    """Refuses bad input. It reads `file:line: cause`, with as much of the place as is known."""

    def __init__(self, cause: str, path: str | None = None, line: int | None = None) -> None:
        super().__init__(cause, path, line)
        self.cause = cause
        self.path = path
        self.line = line

    def __str__(self) -> str:
        return self.message(as_keyword)

    def message(self, spell: Spelling) -> str:
        """Returns the whole message, with its options as a front end spells them."""
        if self.path is None:
            return spelled(self.cause, spell)
        place = self.path if self.line is None else f"{self.path}:{self.line}"
        return spelled(f"{place}: {self.cause}", spell)


@contextmanager
def located(path: str, line: int | None = None) -> Iterator[None]:
    """Gives this place, a file or an option, to an InputError that has none."""
    try:
        yield
    except InputError as error:
        if error.path:
            raise
        raise InputError(error.cause, path, line) from None


def counted(count: int, noun: str, plural: str = "") -> str:
    """Returns a count for a message, such as `1 line` or `3 lines`."""
    if count == 1:
        return f"1 {noun}"
    return f"{count} {plural or noun + 's'}"

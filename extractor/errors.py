"""The one exception for input that we refuse."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

# From an option's name and value to the way a front end's user types them; None if it has no such option.
Spelling = Callable[[str, str], str | None]
NAMES_IN_MESSAGE = 30  # at most, since a list may have thousands of features


@dataclass(frozen=True)
class Mention:
    """Names an option in a message, so that each front end can spell it in its own way.

    `Mention("text_format", "lines")` is `--text-format lines` in a command, and `text_format="lines"` in Python.
    """

    name: str
    value: str = ""


@dataclass(frozen=True)
class SettingMention:
    """Names a setting in a message. It reads `TER.tokenize:zh` once the member that it is about is known."""

    setting: str
    member: str = ""

    def __str__(self) -> str:
        return f"{self.member}.{self.setting}".removeprefix(".")


Piece = str | Mention | SettingMention
Clause = tuple[Piece, ...]


def as_keyword(name: str, value: str) -> str:
    """Spells an option as an argument of a Python function."""
    if name == "columns":
        return f"columns={dict(pair.split('=') for pair in value.split(','))}".replace("'", '"')
    if not value:
        return f"`{name}`"
    if name in ("features", "exclude", "keep"):
        return f"{name}={value.split(',')}".replace("'", '"')
    return f"{name}={value}" if value in ("N", "FILE") else f'{name}="{value}"'


class InputError(ValueError):
    """Refuses bad input. It reads `file:line: cause; advice`, with as much of the place as is known.

    Args:
        cause: A text, or its pieces if it mentions options.
        advice: Each clause is shown only by a front end that has the options which it mentions.
    """

    def __init__(
        self, cause: str | Clause, path: str | None = None, line: int | None = None, advice: tuple[Clause, ...] = ()
    ) -> None:
        super().__init__(cause, path, line, advice)
        self._cause = (cause,) if isinstance(cause, str) else cause
        self.path = path
        self.line = line
        self.advice = advice

    def __str__(self) -> str:
        return self.message(as_keyword)

    @property
    def cause(self) -> str:
        """Returns what is wrong, without the place and the advice."""
        return _spelled(self._cause, as_keyword)

    def advising(self, *pieces: Piece) -> "InputError":
        """Returns the error with one more clause of advice."""
        return InputError(self._cause, self.path, self.line, (*self.advice, pieces))

    def at(self, path: str | None, line: int | None = None, prefix: str = "") -> "InputError":
        """Returns the error at another place, perhaps with some words before its cause."""
        return InputError((prefix, *self._cause), path, line, self.advice)

    def about(self, member: str) -> "InputError":
        """Returns the error whose advice names this member in each setting, so that it changes no other metric."""

        def named(piece: Piece) -> Piece:
            return SettingMention(piece.setting, member) if isinstance(piece, SettingMention) else piece

        advice = tuple(tuple(map(named, clause)) for clause in self.advice)
        return InputError(self._cause, self.path, self.line, advice)

    def message(self, spell: Spelling) -> str:
        """Returns the whole message, with its options as a front end spells them."""
        clauses = [self._cause]
        for clause in self.advice:
            if all(spell(piece.name, piece.value) for piece in clause if isinstance(piece, Mention)):
                clauses.append(clause)
        text = "; ".join(_spelled(clause, spell) for clause in clauses)
        if self.path is None:
            return text
        return f"{self.path}: {text}" if self.line is None else f"{self.path}:{self.line}: {text}"


def _spelled(clause: Clause, spell: Spelling) -> str:
    pieces = (spell(piece.name, piece.value) or piece.name if isinstance(piece, Mention) else piece for piece in clause)
    return "".join(map(str, pieces))


@contextmanager
def located(path: str, line: int | None = None) -> Iterator[None]:
    """Gives this place, a file or an option, to an InputError that has none."""
    try:
        yield
    except InputError as error:
        if error.path:
            raise
        raise error.at(path, line) from None


def counted(count: int, noun: str, plural: str = "") -> str:
    """Returns a count for a message, such as `1 line` or `3 lines`."""
    if count == 1:
        return f"1 {noun}"
    return f"{count} {plural or noun + 's'}"

"""Command lines with GNU getopt's spellings, as Moses' tools take them."""

from __future__ import annotations

import getopt
import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

from extractor.errors import InputError
from extractor.io.values import parse_integer
from extractor.native.workers import default_threads
from mert import __version__

HELP_COLUMN, HELP_WIDTH = 32, 100


@dataclass(frozen=True)
class Option:
    short: str  # may be empty
    name: str
    value: str  # how the help shows the value; empty for a switch
    help: str
    parse: Callable[[str], object] = str
    default: object = None
    adds_up: bool = False  # whether repeats of a list are joined; otherwise the last wins

    @property
    def attribute(self) -> str:
        return self.name.replace("-", "_")


HELP = Option("h", "help", "", "show this help")
SCCONFIG = Option("c", "scconfig", "KEY:VALUE,...", "settings such as case:false or reflen:shortest", default="")
FACTORS = Option("f", "factors", "0|2", "score only these factors of each word; one item a member", default="")
FILTER = Option("l", "filter", "COMMAND", "pass all text through this shell command; one a member", default="")
RSEED = Option("r", "rseed", "N", "the random seed (from the clock)", lambda text: parse_integer(text, least=None))
THREADS = Option(
    "T",
    "threads",
    "N",
    "threads (the cores that the process may use, at most 8)",
    lambda text: max(parse_integer(text), 1),
    default_threads(),
)


class Arguments(SimpleNamespace):
    """Each option's last value as an attribute, and in `given` every option and value in order."""

    given: list[tuple[Option, Any]]
    operands: list[str]


def parse_arguments(
    command: str, summary: str, options: Sequence[Option], words: Sequence[str], operands: str = ""
) -> Arguments | None:
    """Returns None after it has answered --help or --version. `operands` shows the other words, if any are allowed."""
    if list(words) == ["--version"]:  # not an option, which would make Moses' `--ver` ambiguous
        print(f"{command} (multimert) {__version__}")
        return None
    options = [*options, HELP]
    texts, stray = _getopt(command, options, words) if operands else (split_options(command, options, words), [])
    given = [(option, _value(option, text)) for option, text in texts]
    if any(option is HELP for option, _ in given):
        print(_help(f"{command} {operands}".rstrip(), summary, options))
        return None
    if operands and not stray:
        raise InputError(f"expected {operands}; see {command} --help")
    values: dict[str, Any] = {option.attribute: option.default for option in options}
    for option, value in given:
        values[option.attribute] = [*(values[option.attribute] or ()), *value] if option.adds_up else value
    return Arguments(given=given, operands=stray, **values)


def run_action(usage: str, actions: Mapping[str, Callable[[Sequence[str]], None]], words: Sequence[str]) -> None:
    """For a subcommand whose first word says what to do."""
    if list(words) in ([], ["-h"], ["--help"]):
        print(usage)
    elif words[0] in actions:
        actions[words[0]](words[1:])
    else:
        raise InputError(f"expected {', '.join(actions)}, not {words[0]!r}")


def split_options(command: str, options: Sequence[Option], words: Sequence[str]) -> list[tuple[Option, str]]:
    """Each option that the words give, with the text of its value."""
    texts, stray = _getopt(command, options, words)
    if stray:
        raise InputError(f"{stray[0]!r} belongs to no option; lists are comma-separated, without spaces")
    return texts


def _getopt(
    command: str, options: Sequence[Option], words: Sequence[str]
) -> tuple[list[tuple[Option, str]], list[str]]:
    by_flag = {flag: option for option in options for flag in (f"-{option.short}", f"--{option.name}")}
    shorts = "".join(option.short + ":" * bool(option.value) for option in options if option.short)
    try:
        flags, stray = getopt.gnu_getopt(list(words), shorts, [o.name + "=" * bool(o.value) for o in options])
    except getopt.GetoptError as error:
        raise InputError(f"{error}; see {command} --help") from None
    return [(by_flag[flag], text) for flag, text in flags], stray


def _value(option: Option, text: str) -> Any:
    try:
        return option.parse(text) if option.value else True
    except InputError as error:
        raise InputError(f"--{option.name}: {error.cause}") from None


def _help(command: str, summary: str, options: Sequence[Option]) -> str:
    lines = [f"usage: {command} [options]", "", summary, ""]
    for option in options:
        flags = f"  {f'-{option.short},' if option.short else '':3} --{option.name} {option.value} ".ljust(HELP_COLUMN)
        lines.append(textwrap.fill(option.help, HELP_WIDTH, initial_indent=flags, subsequent_indent=" " * HELP_COLUMN))
    return "\n".join(lines)

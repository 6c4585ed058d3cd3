"""Command lines with GNU getopt's spellings, as Moses' tools take them."""

import getopt
import operator
import os
import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, Generic, Self, TypeVar, cast

from extractor.errors import InputError, located
from extractor.io.values import parse_choice, parse_integer, split_list
from extractor.objective.words import Settings
from extractor.parallel.threads import default_threads
from extractor.text.reading import OUTPUT_FORMATS
from mert import __version__
from mert.cli.examples import EXAMPLES
from mert.cli.process import Answered

HELP_COLUMN = 32
HELP_WIDTH = 100


Value = TypeVar("Value")


@dataclass(frozen=True)
class Option(Generic[Value]):
    """Describes one option of a command. As an attribute of a CommandLine, it stands for the option's value.

    Attributes:
        short: Its letter, or "".
        value: How the help shows the value; "" for a switch.
        adds_up: Whether the values of repeats are added up. Otherwise the last wins.
        is_input: Whether it names files that the command reads, which no output may replace.
    """

    short: str
    name: str
    value: str
    help: str
    parse: Callable[[str], Value]
    default: Value
    adds_up: bool = False
    is_input: bool = False

    def __get__(self, line: "CommandLine", _: type) -> Value:
        values = [value for option, value in line.typed if option is self]
        if not values:
            return self.default
        return cast(Value, reduce(operator.add, values) if self.adds_up else values[-1])


def switch(short: str, name: str, help: str) -> Option[bool]:
    """Returns an option without a value, which is off unless it is given."""
    return Option(short, name, "", help, lambda _: True, False)


def repeatable(short: str, name: str, value: str, help: str) -> Option[list[str]]:
    """Returns an option whose value is the list of all that it was given."""
    return Option(short, name, value, help, lambda text: [text], [], adds_up=True)


def input_files(
    short: str, name: str, help: str, default: Sequence[str] = (), adds_up: bool = False
) -> Option[list[str]]:
    """Returns an option that takes a comma-separated list of files to read."""
    return Option(short, name, "FILE,...", help, split_list, list(default), adds_up, is_input=True)


def at_least(least: int | None) -> Callable[[str], int]:
    """Returns a parser of whole numbers from `least` on, or of any with None."""
    return lambda text: parse_integer(text, least)


def one_of(*choices: str) -> Callable[[str], str]:
    """Returns a parser that takes one of these words."""
    return lambda text: parse_choice(text, *choices)


def parse_threads(text: str) -> int:
    """Parses a number of threads, or `all`."""
    return default_threads() if text == "all" else max(parse_integer(text), 1)


def split_paths(text: str) -> list[str]:
    """Splits a comma-separated list, unless a file has that very name."""
    return [text] if os.path.exists(text) else split_list(text)


HELP = switch("h", "help", "show this help")
THREADS_HELP = "the number of threads (default: the cores that the process may use, at most 8)"
THREADS = Option("T", "threads", "N", THREADS_HELP, parse_threads, default_threads())
# Those of Moses' commands
SCCONFIG = Option("c", "scconfig", "KEY:VALUE,...", "settings such as case:false", Settings.parse, Settings())
FACTORS = Option(
    "f", "factors", "0|2", "score only these factors of each word; a merge takes one item for each metric", str, ""
)
FILTER = Option(
    "l", "filter", "COMMAND", "pass all text through this shell command; a merge takes one for each metric", str, ""
)
RSEED = Option("r", "rseed", "N", "the random seed (default: from the clock)", at_least(None), None)
# Those of the `multimert` subcommands
SETTINGS = replace(SCCONFIG, help="settings such as case:false; may be repeated", adds_up=True)
OUTPUT_FORMAT = Option(
    "",
    "output-format",
    "NAME",
    f"one of {', '.join(OUTPUT_FORMATS)} (default: kaldi if there are keys, else lines)",
    one_of(*OUTPUT_FORMATS),
    None,
)
SEED = Option("", "seed", "N", "the random seed (default: 1)", at_least(None), 1)
REFERENCE = Option[list[str]](
    "r", "reference", "FILE", "references; may be repeated", split_paths, [], adds_up=True, is_input=True
)


@dataclass(frozen=True)
class CommandLine:
    """Holds a parsed command line. A subclass declares each of a command's options as an attribute.

    Attributes:
        typed: Each option that was given and its value, in order.
        operands: The other words.
    """

    typed: Sequence[tuple[Option[Any], Any]]
    operands: list[str]

    @classmethod
    def options(cls) -> list[Option[Any]]:
        """Returns the class' own options, and then those that it inherits."""
        attributes: dict[str, object] = {}
        for base in cls.__mro__:
            attributes |= {name: value for name, value in vars(base).items() if name not in attributes}
        return [value for value in attributes.values() if isinstance(value, Option)]

    @classmethod
    def parse(cls, command: str, summary: str, words: Sequence[str], operands: str = "") -> Self:
        """Parses a command line.

        `operands` shows the other words: none, one, or with `...` several. --help and --version raise Answered.
        """
        if list(words) == ["--version"]:  # not an option, which would make Moses' `--ver` ambiguous
            print(f"{command} (multimert) {__version__}")
            raise Answered
        options = [*cls.options(), HELP]
        texts, stray = split_options(command, options, words, bool(operands))
        typed = [(option, _value(option, text)) for option, text in texts]
        if any(option is HELP for option, _ in typed):
            print(_help(command, operands, summary, options))
            raise Answered
        if operands and (not stray or (len(stray) > 1 and "..." not in operands)):
            raise InputError(f"expected {operands}; see {command} --help")
        return cls(typed, stray)

    @property
    def inputs(self) -> list[str]:
        """Returns the operands, and the files of the options that name inputs."""
        inputs = list(self.operands)
        for option in self.options():
            if option.is_input and (paths := option.__get__(self, type(self))):
                inputs += [paths] if isinstance(paths, str) else paths
        return inputs


def run_action(usage: str, actions: Mapping[str, Callable[[Sequence[str]], None]], words: Sequence[str]) -> None:
    """Runs the action that a subcommand's first word names."""
    if list(words) in ([], ["-h"], ["--help"]):
        print(usage)
    elif words[0] in actions:
        actions[words[0]](words[1:])
    else:
        raise InputError(f"expected {', '.join(actions)}, not {words[0]!r}")


def split_options(
    command: str, options: Sequence[Option[Any]], words: Sequence[str], has_operands: bool = False
) -> tuple[list[tuple[Option[Any], str]], list[str]]:
    """Returns each option that the words give, with the text of its value; and the other words."""
    longs = [option.name + ("=" if option.value else "") for option in options]
    by_flag = {flag: option for option in options for flag in (f"-{option.short}", f"--{option.name}")}
    shorts = "".join(option.short + (":" if option.value else "") for option in options if option.short)
    try:
        flags, stray = getopt.gnu_getopt(list(words), shorts, longs)
    except getopt.GetoptError as error:
        raise InputError(f"{error}; see {command} --help") from None
    if stray and not has_operands:
        raise InputError(f"{stray[0]!r} belongs to no option; lists are comma-separated, without spaces")
    return [(by_flag[flag], text) for flag, text in flags], stray


def _value(option: Option[Any], text: str) -> Any:
    with located(f"--{option.name}"):
        return option.parse(text)


def _help(command: str, operands: str, summary: str, options: Sequence[Option[Any]]) -> str:
    usage = f"{command} {operands}".rstrip()
    lines = [f"usage: {usage} [options]", "", summary, ""]
    for option in options:
        short = f"-{option.short}," if option.short else ""
        flags = f"  {short:3} --{option.name} {option.value} ".ljust(HELP_COLUMN)
        lines.append(textwrap.fill(option.help, HELP_WIDTH, initial_indent=flags, subsequent_indent=" " * HELP_COLUMN))
    return "\n".join([*lines, "", "Example:", f"  {command} {EXAMPLES[command]}"])

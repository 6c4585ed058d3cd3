"""Command lines with GNU getopt's spellings, as Moses' tools take them."""

import getopt
import os
import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from types import SimpleNamespace
from typing import Any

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


@dataclass(frozen=True)
class Option:
    """Describes one option of a command.

    Attributes:
        short: Its letter, or "".
        value: How the help shows the value; "" for a switch.
        adds_up: Whether repeats are added to the default. Otherwise the last wins.
        is_input: Whether it names files that the command reads, which no output may replace.
    """

    short: str
    name: str
    value: str
    help: str
    parse: Callable[[str], Any] = str
    default: Any = None
    adds_up: bool = False
    is_input: bool = False

    @property
    def attribute(self) -> str:
        """Returns the option's name in Arguments."""
        return self.name.replace("-", "_")


def switch(short: str, name: str, help: str) -> Option:
    """Returns an option without a value, which is off unless it is given."""
    return Option(short, name, "", help, default=False)


def input_files(short: str, name: str, help: str, default: list[str] | None = None, adds_up: bool = False) -> Option:
    """Returns an option that takes a comma-separated list of files to read."""
    return Option(short, name, "FILE,...", help, split_list, default, adds_up, is_input=True)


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
    "f", "factors", "0|2", "score only these factors of each word; a merge takes one item for each metric", default=""
)
FILTER = Option(
    "l", "filter", "COMMAND", "pass all text through this shell command; a merge takes one for each metric", default=""
)
RSEED = Option("r", "rseed", "N", "the random seed (default: from the clock)", at_least(None))
# Those of the `multimert` subcommands
SETTINGS = replace(SCCONFIG, help="settings such as case:false; may be repeated", adds_up=True)
OUTPUT_FORMAT = Option(
    "",
    "output-format",
    "NAME",
    f"one of {', '.join(OUTPUT_FORMATS)} (default: kaldi if there are keys, else lines)",
    one_of(*OUTPUT_FORMATS),
)
SEED = Option("", "seed", "N", "the random seed (default: 1)", at_least(None), 1)
REFERENCE = Option(
    "r", "reference", "FILE", "references; may be repeated", split_paths, [], adds_up=True, is_input=True
)
LANGUAGE_PAIRS = Option(
    "l",
    "language",
    "en-de",
    "a pair of languages; may be repeated for a shared task's folder (default: all of it, or as the folder is named)",
    lambda text: [text],
    [],
    adds_up=True,
)
SUBMITTED_HELP = "add the folder's own metrics whose names match, as in '*-src'; may be repeated (default: none)"
SUBMITTED = Option("", "submitted", "PATTERN", SUBMITTED_HELP, lambda text: [text], [], adds_up=True)
RANKINGS = Option("", "rankings", "FILE", "WMT's five-way CSV for all sets, in place of their own", default="")


class Arguments(SimpleNamespace):
    """Holds each option's value as an attribute."""

    typed: list[tuple[Option, Any]]  # every option and its value, in order
    operands: list[str]
    inputs: list[str]  # the operands, and the files of the options that name inputs


def parse_arguments(
    command: str, summary: str, options: Sequence[Option], words: Sequence[str], operands: str = ""
) -> Arguments:
    """Parses a command line.

    `operands` shows the other words: none, one, or with `...` several. --help and --version raise Answered.
    """
    if list(words) == ["--version"]:  # not an option, which would make Moses' `--ver` ambiguous
        print(f"{command} (multimert) {__version__}")
        raise Answered
    options = [*options, HELP]
    texts, stray = split_options(command, options, words, bool(operands))
    typed = [(option, _value(option, text)) for option, text in texts]
    if any(option is HELP for option, _ in typed):
        print(_help(command, operands, summary, options))
        raise Answered
    if operands and (not stray or (len(stray) > 1 and "..." not in operands)):
        raise InputError(f"expected {operands}; see {command} --help")
    values = {option.attribute: option.default for option in options}
    for option, value in typed:
        earlier = values[option.attribute]
        values[option.attribute] = earlier + value if option.adds_up and earlier else value
    inputs = list(stray)
    for option in options:
        paths = values[option.attribute]
        if option.is_input and paths:
            inputs += [paths] if isinstance(paths, str) else paths
    return Arguments(typed=typed, operands=stray, inputs=inputs, **values)


def run_action(usage: str, actions: Mapping[str, Callable[[Sequence[str]], None]], words: Sequence[str]) -> None:
    """Runs the action that a subcommand's first word names."""
    if list(words) in ([], ["-h"], ["--help"]):
        print(usage)
    elif words[0] in actions:
        actions[words[0]](words[1:])
    else:
        raise InputError(f"expected {', '.join(actions)}, not {words[0]!r}")


def split_options(
    command: str, options: Sequence[Option], words: Sequence[str], has_operands: bool = False
) -> tuple[list[tuple[Option, str]], list[str]]:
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


def _value(option: Option, text: str) -> Any:
    with located(f"--{option.name}"):
        return option.parse(text) if option.value else True


def _help(command: str, operands: str, summary: str, options: Sequence[Option]) -> str:
    usage = f"{command} {operands}".rstrip()
    lines = [f"usage: {usage} [options]", "", summary, ""]
    for option in options:
        short = f"-{option.short}," if option.short else ""
        flags = f"  {short:3} --{option.name} {option.value} ".ljust(HELP_COLUMN)
        lines.append(textwrap.fill(option.help, HELP_WIDTH, initial_indent=flags, subsequent_indent=" " * HELP_COLUMN))
    return "\n".join([*lines, "", "Example:", f"  {command} {EXAMPLES[command]}"])

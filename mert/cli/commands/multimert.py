"""The `multimert` command, when it is given no subcommand that it knows."""

from collections.abc import Sequence

from extractor.errors import InputError
from mert import __version__
from mert.cli import SUBCOMMANDS


def main(words: Sequence[str]) -> None:
    """Runs the command on these arguments."""
    if list(words) == ["--version"]:
        print(f"multimert {__version__}")
    elif list(words) in ([], ["-h"], ["--help"]):
        print("usage: multimert SUBCOMMAND ...; each has --help\n")
        print("\n".join(f"  {name:11}{purpose}" for name, purpose in SUBCOMMANDS.items()))
        print("\nMoses' tools have their own names: mert-moses.multi.pl, extractor, mert, pro, kbmira and evaluator.")
    else:
        raise InputError(f"there is no subcommand {words[0]!r}; they are {', '.join(SUBCOMMANDS)}")

"""The `multimert` command, when it is given no subcommand that it knows."""

from collections.abc import Sequence

from extractor.errors import InputError
from mert import __version__
from mert.cli import SUBCOMMANDS, SUBCOMMANDS_BY_JOB


def main(words: Sequence[str]) -> None:
    if list(words) == ["--version"]:
        print(f"multimert {__version__}")
    elif list(words) in ([], ["-h"], ["--help"]):
        print("usage: multimert SUBCOMMAND ...; each has --help")
        for job, purposes in SUBCOMMANDS_BY_JOB.items():
            print(f"\n{job}")
            for name, purpose in purposes.items():
                print(f"  {name:11}{purpose}")
        print("\nTo tune Moses, run mert-moses.multi.pl. Its tools are extractor, mert, pro, kbmira and evaluator.")
    else:
        raise InputError(f"there is no subcommand {words[0]!r}; they are {', '.join(SUBCOMMANDS)}")

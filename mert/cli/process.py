"""The life of a command's process: signals, refusals and the exit code."""

import gc
import importlib
import io
import os
import signal
import sys
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import partial
from typing import NoReturn

from extractor.errors import InputError
from mert.cli.terminal import LOG


class Stopped(BaseException):
    """A signal asked us to stop. It unwinds the stack, so that drafts are removed and children ended."""


class Answered(Exception):
    """The command line asked only for help or the version, which is printed."""


ALSO_SETTINGS = ("encoding", "text_format")  # Moses' commands have no such options, and take them in --scconfig
MODULES = {"mert-moses.multi.pl": "loop", "multimert-decode": "decode"}  # where a command's name is no module's


def run_command(name: str, arguments: Sequence[str]) -> int:
    """Returns the exit code. This is the one place where bad input becomes a message."""
    module_name = MODULES.get(name, name.split()[-1].replace("-", "_"))
    command = importlib.import_module(f"mert.cli.commands.{module_name}")
    try:
        with suppress(Answered):
            command.main(arguments)
        sys.stdout.flush()
    except InputError as error:
        options = command.Arguments.options() if hasattr(command, "Arguments") else ()
        offered = {option.name.replace("-", "_") for option in options}
        spelling = getattr(command, "SPELLING", partial(_as_flag, offered))
        cause = error.message(spelling)
    except MemoryError:
        cause = "out of memory"
    except BrokenPipeError:  # as under `| head`, where a message would be noise
        return 1
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename else str(error.strerror)
    else:
        return 0
    LOG.say(f"{name}: {cause}")
    return 1


def _as_flag(offered: Collection[str], name: str, value: str) -> str | None:
    """Spells an option for a command that offers these. Some commands take it only as a setting."""
    if name in offered:
        return f"--{name.replace('_', '-')} {value}".rstrip()
    if name in ALSO_SETTINGS and "scconfig" in offered:
        return f"--scconfig {name}:{value}"
    return None


def run_process(name: str, arguments: Sequence[str]) -> NoReturn:
    """Runs a command as the whole of this process, and exits with its code."""
    # Our threads are the only ones we want; numpy's would spin up a thread a core on import.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(100_000)  # the imports make many objects, and no garbage
    _open_closed_streams()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")  # file names need not be UTF-8
    try:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                signal.signal(number, _stop)
        code = run_command(name, arguments)
    except Stopped as stopped:
        number = stopped.args[0]
    else:
        _end_workers()
        with suppress(OSError):
            sys.stderr.flush()
        os._exit(code)  # without waiting for threads whose results nobody wants any more
    # Leaving the handler has closed the generators that the exception kept alive.
    _end_workers()
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
    os._exit(128 + number)  # the shell's code for that signal, should it not have ended us


def _end_workers() -> None:
    """Ends the worker processes, if the command had a use for any."""
    if processes := sys.modules.get("extractor.parallel.processes"):
        processes.end_workers()


def _open_closed_streams() -> None:
    """Opens any closed standard streams, or the next file to be opened would take their place.

    Printing a result to a closed output still fails.
    """
    for number, (name, mode) in enumerate({"stdin": "r", "stdout": "w", "stderr": "w"}.items()):
        if getattr(sys, name) is None:
            os.dup2(os.open(os.devnull, os.O_WRONLY if name == "stderr" else os.O_RDONLY), number)
            os.set_inheritable(number, True)
            setattr(sys, name, os.fdopen(number, mode))


def _stop(number: int, _: object) -> NoReturn:
    raise Stopped(number)

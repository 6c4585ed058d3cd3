"""The installed commands as processes."""

import os
import pty
import resource
import signal
import subprocess
import sys
import termios
from pathlib import Path

import pytest

from mert.cli.examples import EXAMPLES
from tests.support import BIN, ROOT, read

ENDLESS_TUNING = [BIN / "mert", "-F", "f", "-S", "s", "-t", "random-direction", "-m", str(10**12)]


@pytest.mark.parametrize("command", ["extractor", "mert", "evaluator", "pro", "kbmira"])
def test_help_and_version(command):
    assert "--sctype" in subprocess.check_output([BIN / command, "-h"], text=True)
    assert "multimert" in subprocess.check_output([BIN / command, "--version"], text=True)


@pytest.mark.parametrize("command", EXAMPLES)
def test_the_help_ends_with_an_example_of_its_own_options(cli, command):
    words = command.split()
    *described, example = cli.run(" ".join(words[:2]), *words[2:], "-h").out.splitlines()
    assert example.startswith(f"  {command} ")
    assert {word for word in example.split() if word[0] == "-"} <= set(" ".join(described).replace(",", "").split())


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_endless_work_quietly(cli, number):
    cli.extract()
    with subprocess.Popen(ENDLESS_TUNING, stderr=subprocess.PIPE, text=True, preexec_fn=hear_interrupts) as process:
        next(line for line in process.stderr if line.startswith("Start"))
        process.send_signal(number)
        assert process.stderr.read() == ""
    assert process.returncode == -number
    assert not Path("weights.txt").exists()


def hear_interrupts():
    """A shell's background job starts with them ignored."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@pytest.mark.usefixtures("cli")
def test_a_signal_ends_the_filter_too():
    arguments = [BIN / "evaluator", "-R", "ref", "-C", "ref", "-l", "echo started >&2; sleep 600 | cat"]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr.readline() == "started\n"
        process.terminate()
        assert process.communicate(timeout=60)[1] == ""  # ends only once the filter's processes have


def test_a_terminal_shows_progress(cli):
    cli.extract()
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    with subprocess.Popen([BIN / "mert", "-F", "f", "-S", "s", "-n", str(10**9)], stderr=terminal) as process:
        os.close(terminal)
        shown = b""
        while b"starts/s" not in shown:
            shown += os.read(screen, 1000)
        process.kill()
    os.close(screen)
    assert b"Tuning" in shown


def test_a_full_disk_leaves_the_earlier_files(cli):
    cli.extract("-s", "TER")
    before = {name: read(name) for name in os.listdir()}
    done = subprocess.run(
        [BIN / "extractor", "-r", "ref", "-n", "nbest", "-F", "f", "-S", "s", "-s", "BLEU,BLEU"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (300, 300)),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (1, "extractor: s: cannot write: File too large\n")
    assert {name: read(name) for name in os.listdir()} == before


def test_the_extractor_package_stands_alone():
    imports = "import extractor.moses.loading, extractor.scoring, sys; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", imports], text=True, cwd=ROOT).split()
    assert not {"mert", "sacrebleu", "tqdm", "isal"} & set(loaded)


def with_closed(descriptor, *command):
    return subprocess.run(command, capture_output=True, text=True, preexec_fn=lambda: os.close(descriptor))


@pytest.mark.parametrize("descriptor", [0, 1, 2])
def test_a_closed_stream_that_is_not_needed_does_no_harm(cli, descriptor):
    cli.extract()
    assert with_closed(descriptor, BIN / "mert", "-F", "f", "-S", "s", "-r", "1", "-n", "5").returncode == 0
    weights = read("weights.txt")
    cli.mert()
    assert weights == read("weights.txt")


@pytest.mark.usefixtures("cli")
def test_a_result_that_cannot_be_printed_is_a_failure():
    done = with_closed(1, BIN / "evaluator", "-R", "ref", "-C", "ref")
    assert (done.returncode, done.stderr) == (1, "evaluator: Bad file descriptor\n")

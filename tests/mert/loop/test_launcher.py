"""Decoding on a grid: through any prefix, and through a real Grid Engine that only these tests can reach."""

import gzip
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from extractor.parallel.children import child
from tests.support import read, write

OPTIONS = ("--maximum-iterations", 2)
HANG = "exec 3> ../alive; echo started >&3; sleep 600"
WRITE_OWN_LIST = """
if "-n-best-list" in sys.argv:
    at = sys.argv.index("-n-best-list") + 1
    nbest, sys.argv[at] = sys.argv[at], f"{sys.argv[at]}.{os.getpid()}"
"""
ADD_TO_LIST = """
if decodes:
    with open(nbest, "a") as file:
        file.write(pathlib.Path(sys.argv[at]).read_text())
"""


@pytest.fixture(scope="module")
def grid(tmp_path_factory):
    """Returns the prefix of a command that can reach the grid."""
    isolated = ["unshare", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
    if not shutil.which("sge_qmaster") or subprocess.run([*isolated, "true"], capture_output=True).returncode:
        pytest.skip("needs Debian's gridengine, and the right to make namespaces")
    settings = ["env", f"SGE_ROOT={tmp_path_factory.mktemp('grid')}", "SGE_CELL=default"]
    script = Path(__file__).with_name("gridengine.sh")
    with child([*isolated, *settings, "sh", script], stdout=subprocess.PIPE) as daemons:
        assert b"ready\n" in daemons.stdout
        yield ["nsenter", f"--net=/proc/{daemons.pid}/ns/net", *settings]


def test_a_launcher_gives_the_lists_of_one_decoder(system):
    system.use_example(sentences=11)
    whole = system.tune(*OPTIONS, folder="whole")
    write("launcher", f'#!/bin/sh\necho "$1" >> {os.getcwd()}/launched; cd /; exec env -i "$2"\n')
    os.chmod("launcher", 0o755)
    assert system.tune(*OPTIONS, "--jobs=3", "--launcher=./launcher 'a flag'", folder="it's $far") == whole
    assert read("launched") == b"a flag\n" * 6
    assert read("it's $far/run2.out") == read("whole/run2.out")


def test_a_part_that_is_started_twice_at_once_gives_a_whole_list(system):
    system.use_example(sentences=11)
    whole = system.tune(*OPTIONS, folder="whole")
    # This decoder adds to its list, as two Moses do that have opened one file.
    write("twice", """#!/bin/sh\n"$1" & "$1"; wait\n""")
    os.chmod("twice", 0o755)
    system.change_decoder(before=WRITE_OWN_LIST, after=ADD_TO_LIST)
    assert system.tune(*OPTIONS, "--jobs=2", "--launcher=./twice") == whole
    assert gzip.decompress(read("mert-work/run1.best4.out.gz")) == gzip.decompress(read("whole/run1.best4.out.gz"))


def test_the_log_says_that_jobs_alone_run_on_this_machine(system):
    system.tune("--jobs=2", "--max=1")
    assert "All 2 parts of the input are decoded on this machine. To submit them with qsub" in system.output


@pytest.mark.parametrize(
    ("launcher", "cause"),
    [
        ("true", "the launcher of the decoder of lines 1-3 returned before its job ended"),
        ("sh -c 'echo no such queue; exit 2'", "the job of the decoder of lines 1-3 failed with status 2"),
    ],
)
def test_a_launcher_that_fails_or_does_not_wait_is_named(system, launcher, cause):
    assert cause in system.refusal("--launcher", launcher)


def test_grid_engine_runs_the_parts_and_a_failed_job_is_named(system, grid):
    system.use_example(sentences=11)
    whole = system.tune("--max=1", folder="whole")
    system.prefix, options = grid, ("--max=1", "--jobs=2", "--queue-flags=-q all.q")
    for call in (2, 3):  # 99 would make Grid Engine run the job again, for ever
        write(
            f"before-{call}.sh",
            'test "$MULTIMERT_FIRST_SENTENCE" = 0 || { echo "job $JOB_ID lacks memory" >&2; exit 99; }',
        )
    message = system.refusal(*options, "--working-dir=my grid")
    assert "the decoder of lines 6-11 failed with status 99" in message
    assert "job 1 lacks memory" in message or "job 2 lacks memory" in message
    for call in (2, 3):
        os.unlink(f"before-{call}.sh")
    assert system.tune(*options, "--continue", folder="my grid") == whole
    assert "unknown queue" in system.refusal("--jobs=2", "--queue-flags=-q absent.q")


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_loop_cancels_its_running_and_waiting_jobs(system, grid, ending):
    def jobs():
        return subprocess.check_output([*grid, "qstat"]).count(b"multimert")

    def wait_until_there_are(count):
        for _ in range(600):
            if jobs() == count:
                return
            time.sleep(0.1)
        pytest.fail(f"the grid has {jobs()} jobs, not {count}")

    system.use_example(sentences=6)
    system.prefix = grid
    os.mkfifo("alive")
    write("before-1.sh", HANG)
    with (
        child(system.command("--jobs=6", "--queue-flags=-hard"), stdout=subprocess.DEVNULL) as loop,
        open("alive") as alive,
    ):
        assert alive.readline() == "started\n"
        wait_until_there_are(6)
        loop.send_signal(ending)
        wait_until_there_are(0)

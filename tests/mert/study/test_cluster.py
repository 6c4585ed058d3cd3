"""Studies and sharded decoding, on this machine's threads and on a real Dask cluster on loopback."""

import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from extractor.parallel.children import child
from tests.support import BIN, read, write

OPTIONS = ("--maximum-iterations", 2)
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
ON_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def wait_for(condition):
    for _ in range(1200):
        if condition():
            return
        time.sleep(0.05)
    pytest.fail("waited a minute in vain")


class Cluster(ExitStack):
    """Starts Dask's programs, and ends them. Where multimert is `lacking`, a module of its name fails to import."""

    def __init__(self, folder):
        super().__init__()
        self.folder, self.workers = folder, []
        write(folder / "broken" / "extractor.py", "raise ImportError('not here')")

    def start(self, *words, lacking, **options):
        environment = os.environ | ({"PYTHONPATH": str(self.folder / "broken")} if lacking else {})
        return self.enter_context(child([BIN / "dask", *words, *ON_LOOPBACK], cwd="/", env=environment, **options))

    def start_scheduler(self, lacking=False):
        record = self.folder / "scheduler.json"
        self.start("scheduler", "--port", "0", "--scheduler-file", record, lacking=lacking, **QUIET)
        wait_for(lambda: record.exists() and record.read_text().endswith("}"))
        self.address = json.loads(record.read_text())["address"]

    def start_worker(self, lacking=False):
        log = self.folder / f"worker{len(self.workers)}.log"
        words = "worker", self.address, "--nthreads", "1", "--no-nanny"
        self.workers.append(self.start(*words, lacking=lacking, stderr=self.enter_context(log.open("wb"))))
        wait_for(lambda: b"Registered to" in log.read_bytes())


@pytest.fixture
def dask(tmp_path):
    with Cluster(tmp_path) as programs:
        yield programs


@pytest.fixture
def cluster(dask):
    """The scheduler's address, and its two workers."""
    dask.start_scheduler()
    dask.start_worker()
    dask.start_worker()
    return dask.address, dask.workers


def test_a_scheduler_without_multimert_is_refused(system, dask):
    dask.start_scheduler(lacking=True)
    assert "the scheduler cannot import multimert (not here)" in system.refusal("--scheduler", dask.address)


@pytest.mark.parametrize("lacking", [False, True])
def test_it_says_that_it_waits_for_a_worker_and_checks_the_one_that_comes(system, dask, lacking):
    dask.start_scheduler()
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(system.command("--scheduler", dask.address), **pipes) as loop:
        assert any(line.startswith("Waiting for a worker") for line in loop.stdout)
        dask.start_worker(lacking)
        _, messages = loop.communicate(timeout=60)
    assert (loop.returncode, "cannot import multimert" in messages) == (lacking, lacking), messages


def test_a_study_survives_a_killed_worker_and_equals_the_local_one(cli, study, cluster):
    address, workers = cluster
    write("in/study.toml", study.replace("seeds = 2", "seeds = 4").replace("restarts = 2", "restarts = 60"))
    cli.run("multimert study", "in/study.toml", "-o", "local")
    with subprocess.Popen([BIN / "multimert", "study", "in/study.toml", "-o", "far", "--scheduler", address]) as run:
        wait_for(lambda: list(Path().glob("far/cache/cell-*")))
        workers[0].kill()
        assert len(list(Path().glob("far/cache/cell-*"))) < 12
    assert run.returncode == 0
    assert read("far/results.tsv") == read("local/results.tsv")


def test_shards_give_one_decoders_lists_also_when_a_worker_is_killed(system, cluster):
    address, workers = cluster
    system.use_example(sentences=11)
    whole = system.tune(*OPTIONS, folder="whole")
    assert system.tune(*OPTIONS, "--jobs", 3, folder="local") == whole
    assert len(system.calls) == 2 + 2 * 3
    write("calls", "")
    write("before-1.sh", f"mkdir ../once 2> /dev/null && kill -9 {workers[0].pid}; true")
    assert system.tune(*OPTIONS, "--jobs", 4, "--scheduler", address, folder="far") == whole
    assert workers[0].poll() is not None
    for name in ("run2.out", "run2.features.dat", "run2.scores.dat"):
        assert read(f"far/{name}") == read(f"local/{name}") == read(f"whole/{name}")


def test_ending_the_loop_ends_the_clusters_decoder(system, cluster):
    os.mkfifo("alive")
    write("before-1.sh", "exec 3> ../alive; echo started >&3; sleep 600")
    command = system.command("--scheduler", cluster[0], "--jobs", 1)
    with subprocess.Popen(command, **QUIET) as loop, open("alive") as alive:
        assert alive.readline() == "started\n"
        loop.kill()
        subprocess.run([sys.executable, "-c", "import sys; sys.stdin.read()"], stdin=alive, timeout=60, check=True)


def test_a_failed_shard_shows_its_messages_and_only_it_is_decoded_again(system):
    fail_last = 'test "$MULTIMERT_FIRST_SENTENCE" = 2 || exit 0; '
    fail_last += 'until test "$(ls -d run1.shards/*/list | wc -l)" = 2; do sleep 0.1; done'
    for call in (1, 2, 3):
        write(f"before-{call}.sh", f"{fail_last}; echo no memory >&2; exit 9")
    assert "the decoder of lines 3-3 failed with status 9" in system.refusal("--jobs", 3, "--max", 1)
    os.unlink("before-3.sh")
    system.tune("--jobs", 3, "--max", 1, "--continue")
    assert len(system.calls) == 3

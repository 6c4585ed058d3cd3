"""Studies and sharded decoding, on this machine's threads and on a real Dask cluster on loopback."""

import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from extractor.io.children import child
from tests.support import BIN, read, write

OPTIONS = ("--predictable-seeds", "--maximum-iterations", 2)
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
ON_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def wait_for(condition):
    for _ in range(1200):
        if condition():
            return
        time.sleep(0.05)
    pytest.fail("waited a minute in vain")


@pytest.fixture
def cluster(tmp_path):
    """The scheduler's address, and its two workers."""
    record = tmp_path / "scheduler.json"
    with ExitStack() as stack:
        scheduler = [BIN / "dask", "scheduler", *ON_LOOPBACK, "--port", "0", "--scheduler-file", record]
        stack.enter_context(child(scheduler, **QUIET))
        wait_for(lambda: record.exists() and record.read_text().endswith("}"))
        address = json.loads(record.read_text())["address"]
        worker = [BIN / "dask", "worker", address, *ON_LOOPBACK, "--nthreads", "1", "--no-nanny"]
        logs = [tmp_path / f"worker{number}.log" for number in range(2)]
        workers = [
            stack.enter_context(child(worker, cwd="/", stderr=stack.enter_context(log.open("wb")))) for log in logs
        ]
        wait_for(lambda: all(b"Registered to" in log.read_bytes() for log in logs))
        yield address, workers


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

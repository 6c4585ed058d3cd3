"""Nothing is lost to a failure, a kill, the iteration cap or a second run."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from random import Random

import pytest

from tests.support import NBEST, REFERENCE, read, write

OPTIONS = ("--sctype=BLEU:2,TER:1", "--maximum-iterations", 3)
# Writes to the pipe `alive` and holds it open, also from a grandchild.
HANG = "exec 3> ../alive; echo started >&3; sleep 600 & wait"


def scores_in(folder):
    rows = [line.split(b"\t") for line in read(f"{folder}/progress.tsv").splitlines()]
    return [row[: rows[0].index(b"seconds")] + row[-1:] for row in rows]


def test_thirty_kills_at_random_moments_change_nothing(system):
    system.use_example()
    options = (*OPTIONS, "--continue")
    started = time.monotonic()
    unbroken = system.tune(*options, folder="unbroken")
    duration, random, kills = time.monotonic() - started, Random(1), 0  # it only spreads the kills over the run
    while kills < 30:
        write("calls", "")
        shutil.rmtree("mert-work", ignore_errors=True)
        recorded = 0
        while True:
            calls_before = len(system.calls)
            with subprocess.Popen(system.command(*options), stdout=subprocess.DEVNULL) as process:
                try:
                    process.wait(random.uniform(0.05, 0.6) * duration)
                except subprocess.TimeoutExpired:
                    process.kill()
            lists = [call[call.index("-n-best-list") + 1] for call in system.calls[calls_before:]]
            assert not {f"run{run}.best4.out" for run in range(1, recorded + 1)} & set(lists)
            if process.returncode != -signal.SIGKILL:
                break
            kills += 1
            recorded = json.loads(read("mert-work/loop.json"))["decoded"] if Path("mert-work/loop.json").exists() else 0
        assert process.returncode == 0
        assert system.weights("mert-work/moses.ini") == unbroken
        assert scores_in("mert-work") == scores_in("unbroken")


@pytest.mark.parametrize("method", [["--schedule=moses"], ["--batch-mira", "--schedule=moses"]])
def test_the_seed_is_stored_before_the_first_decoding_and_the_cap_can_rise(system, method):
    system.use_example()
    write("before-1.sh", "echo the model is missing >&2; exit 7")
    message = system.refusal(*OPTIONS, *method)
    assert "the decoder failed with status 7" in message
    assert "    the model is missing\nThe command, in " in message
    assert "-n-best-list run1.best4.out 4 distinct" in message
    os.unlink("before-1.sh")
    system.drop_seed()
    shutil.copytree("mert-work", "copy")
    system.tune(*OPTIONS, *method, "--continue", "--maximum-iterations", 1)
    resumed = system.tune(*OPTIONS, *method, "--continue")
    assert len(system.calls) == 3
    assert resumed == system.tune(*OPTIONS, *method, "--continue", folder="copy")


def test_a_seed_from_the_clock_is_stored_too(system):
    system.drop_seed()
    write("before-1.sh", "exit 1")
    seeds = []
    for options in ([], ["--continue"], []):
        system.refusal(*options)
        seeds.append(json.loads(read("mert-work/loop.json"))["seed"])
    assert seeds[0] == seeds[1] != seeds[2]


def test_a_converged_run_stays_finished(system):
    weights = system.tune()
    assert system.tune("--continue", "--sctype=BLEU") == weights
    assert len(system.calls) == 2


def test_a_list_that_was_refused_is_decoded_again(system):
    write("nbest", "".join(f"{number} |||  ||| LM0= 1 TM0= 1 ||| 0\n" for number in range(3)))
    assert "run1.best100.out.gz: every hypothesis is empty" in system.refusal()
    write("nbest", NBEST)
    system.tune("--continue", "--maximum-iterations", 1)
    assert len(system.calls) == 2


def test_a_list_whose_transform_failed_is_not_decoded_again(system):
    options = ("--transform-decoded-file", "test ! -e ../broken && cat", "--maximum-iterations", 1)
    write("before-1.sh", "touch ../broken")
    assert "the transform failed" in system.refusal(*options)
    os.unlink("broken")
    system.tune(*options, "--continue")
    assert len(system.calls) == 1


@pytest.mark.parametrize(
    ("options", "files", "cause"),
    [
        (["--sctype=TER"], {}, "the objective TER, as this run was made with BLEU"),
        (["--nocase"], {}, "the settings BLEU|case:false"),
        (["--nbest=5"], {}, "--nbest 5"),
        ([], {"ref": REFERENCE.replace("noon", "dusk")}, "cannot continue with references"),
        ([], {"source": "one\ntwo\nthree\n"}, "cannot continue with input"),
        ([], {"mert-work/loop.json": '{"format_version": 5}'}, "needs a newer multimert"),
        ([], {"mert-work/loop.json": "{"}, "loop.json:1: this is not JSON"),
        ([], {"mert-work/loop.json": '{"format_version": 2}'}, "loop.json: the file is damaged"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "",
)
def test_continuing_does_not_mix_setups(system, options, files, cause):
    system.tune("--maximum-iterations", 1)
    for name, content in files.items():
        write(name, content)
    assert cause in system.refusal("--continue", *options)
    assert len(system.calls) == 1


def test_a_folder_of_format_version_1_continues(system):
    shutil.copytree(Path(__file__).with_name("folder-v1"), "mert-work")
    weights = system.tune("--continue", "--sctype=BLEU:2,TER:1")
    assert len(system.calls) == 1
    assert [*weights["LM0"], *weights["TM0"]] == list(map(float, read("mert-work/run1.weights.txt").split()))


def test_a_new_run_moves_only_the_earlier_runs_files_aside(system):
    system.tune()
    write("mert-work/notes.txt", "mine")
    earlier = read("mert-work/moses.ini")
    system.tune("--skip-decoder", "--sctype=TER", "--maximum-iterations", 1)
    assert len(system.calls) == 2
    assert read("mert-work/earlier.1/moses.ini") == earlier
    assert {"run1.best100.out.gz", "run2.out"} <= set(os.listdir("mert-work/earlier.1"))
    assert read("mert-work/notes.txt") == b"mine"
    assert not Path("mert-work/run2.out").exists()


@pytest.mark.parametrize(
    "result", [{"weights.txt": "0.25 0.75 \n"}, {"weights.txt": "not used\n", "mert.out": "F0 1\nF1 3\n"}]
)
def test_a_folder_of_moses_script_is_taken_over(system, result):
    files = {"best100.out.gz": NBEST, "dense": "LM0= 0.5\nTM0= 0\n", "scores.dat": "Moses' own TER", **result}
    for name, content in files.items():
        write(f"mert-work/run1.{name}", content)
    write("mert-work/finished_step.txt", "2\n")  # as that script leaves it at a cap of 1
    write("mert-work/features.list", "Stale0= 1\n")
    system.tune("--continue", "--sctype=TER")
    (call,) = system.calls
    assert "LM0= 0.25 TM0= 0.75" in call
    assert read("mert-work/run1.scores.dat").startswith(b"SCORES_TXT_BEGIN_0 0 2 3 TER {")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_second_run_is_refused_and_ending_the_loop_ends_its_decoder(system, number):
    os.mkfifo("alive")
    write("before-1.sh", HANG)
    with (
        subprocess.Popen(system.command(), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as first,
        open("alive") as alive,
    ):
        assert alive.readline() == "started\n"
        assert "another run is using this folder" in system.refusal("--continue")
        first.send_signal(number)
        # The pipe ends when its last writer does.
        subprocess.run([sys.executable, "-c", "import sys; sys.stdin.read()"], stdin=alive, timeout=60, check=True)

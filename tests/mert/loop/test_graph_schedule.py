"""The loop on search graphs, with a stand-in for Moses."""

import gzip
import json
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

from mert.loop.trust_region import distance
from mert.weights import Weights
from tests.support import BEST_POINT, BIN, read, write

OPTIONS = ("--sctype=BLEU:2,TER:1", "--predictable-seeds", "--nbest=20")
GRAPHS, LIST = "-output-search-graph-extended", "-n-best-list"


@pytest.fixture
def moses(system):
    system.use_toy_moses(sentences=40)
    return system


def products(system):
    return [next((word for word in call if word in (GRAPHS, LIST)), "check") for call in system.calls]


def stored(name):
    return json.loads(read("mert-work/loop.json"))[name]


def objective_of(path):
    return float(subprocess.check_output([BIN / "evaluator", "-R", "ref", "-C", path, "-s", "BLEU:2,TER:1"]))


@pytest.mark.parametrize("method", [[], ["--hg-mira"], ["--pairwise-ranked"], ["--decoder-flags=-v 0"]])
def test_two_graphs_and_a_check_give_a_better_system_and_the_usual_files(moses, method):
    weights = moses.tune(*OPTIONS, *method)
    assert products(moses)[:2] == [GRAPHS, GRAPHS]
    assert products(moses)[2:] in ([], ["check"], [GRAPHS, "check"])
    assert "The loop iterates on search graphs" in moses.output
    assert "LM0= 0.5 " in moses.calls[0][moses.calls[0].index("-weight-overwrite") + 1]

    logged = re.findall(r"Decoder: \S+ = (\S+)", moses.output)
    outputs = [f"mert-work/run{run}.out" for run in range(1, len(moses.calls) + 1)]
    assert list(map(float, logged)) == pytest.approx(list(map(objective_of, outputs)), abs=6e-5)
    kept = int(re.search(r"moses.ini: the weights of run (\d)", moses.output)[1])
    assert weights == moses.weights(f"mert-work/run{kept}.moses.ini")
    assert float(logged[kept - 1]) > float(logged[0])

    ids = [int(line.split()[0]) for line in gzip.decompress(read("mert-work/run1.best20.out.gz")).splitlines()]
    assert ids == sorted(ids)
    assert len(ids) > 20 * 40
    assert not [name for name in os.listdir("mert-work") if "graphs" in name or "rounds" in name]
    again = subprocess.run([BIN / "mert", "-s", "MERGE"], cwd="mert-work", capture_output=True, text=True)
    assert float(BEST_POINT.search(again.stderr)[2]) >= float(logged[0])


def tune_with_garbage_at_the_check(moses):
    """Returns the number of the run that is the check."""
    moses.use_start(weight=1)
    moses.tune(*OPTIONS, folder="unbroken")
    check = products(moses).index("check") + 1
    write("calls", "")
    write(f"garbage-{check}", "")
    moses.tune(*OPTIONS)
    assert f"({check}) The step to these weights failed, so the loop goes back to run {check - 1}" in moses.output
    return check


def test_a_failed_check_ends_the_loop_if_a_shorter_step_promises_nothing(moses):
    check = tune_with_garbage_at_the_check(moses)
    assert f"Stopped after run {check}: the check of the last step failed" in moses.output
    assert f"moses.ini: the weights of run {check - 1}," in moses.output


def test_a_failed_check_is_followed_by_a_shorter_step_and_is_never_the_result(moses):
    moses.use_toy_moses(sentences=60)
    check = tune_with_garbage_at_the_check(moses)
    kept, failed, shorter = (Weights(np.array(dense)) for dense in stored("dense_weights")[check - 2 : check + 1])
    assert distance(kept, shorter, keeps_scale=False) <= 0.5001 * distance(kept, failed, keeps_scale=False)
    assert products(moses)[check:] == ["check"]
    assert re.search(rf"moses.ini: the weights of run ({check - 1}|{check + 1}),", moses.output)


def test_a_graph_whose_best_path_is_not_the_output_gives_way_to_lists(moses):
    write("garbage-1", "")
    weights = moses.tune(*OPTIONS, "--max=2")
    assert "goes on with n-best lists, since only 0% of the decoder's translations are the best paths" in moses.output
    assert products(moses) == [GRAPHS, LIST, LIST]
    assert weights == moses.tune(*OPTIONS, "--max=2", "--schedule=careful", folder="lists")
    moses.tune(*OPTIONS, "--max=3", "--continue", "--schedule=graph")
    assert products(moses)[-1] == LIST


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        (["--schedule=careful"], "its schedule is careful"),
        (["--decoder-flags=-search-algorithm 3"], "a chart decoder's graphs are hypergraphs"),
        (["--decoder-flags=-mbr"], "under minimum Bayes risk"),
        (["--decoder-flags=-t"], "the decoder has the switch -report-segmentation"),
        (["--sctype=EXTERNAL", "--scconfig=field:4"], "the metric reads a field"),
    ],
)
def test_the_log_says_why_a_run_needs_lists(moses, options, reason):
    moses.tune("--max=1", *options)
    assert f"The loop iterates on n-best lists, since {reason}" in moses.output
    assert products(moses) == [LIST]


def test_no_other_program_is_asked_for_graphs(system):
    system.configure("LM0= 1\nTM0= 0", "[feature]\nOurs\n[verbose]\n0\n")
    system.tune("--max=1")
    assert "since the decoder does not log its features as Moses does" in system.output
    assert products(system) == [LIST]


@pytest.mark.parametrize("options", [["--jobs=3"], ["--jobs=2", "--launcher=env"], ["--threads=2"]])
def test_shards_and_threads_change_nothing(moses, options):
    whole = moses.tune(*OPTIONS, "--threads=1", folder="whole")
    assert moses.tune(*OPTIONS, *options) == whole
    assert gzip.decompress(read("mert-work/run1.best20.out.gz")) == gzip.decompress(read("whole/run1.best20.out.gz"))


def test_listed_hypotheses_are_transformed(moses):
    plain = moses.tune(*OPTIONS, "--max=2", folder="plain")
    write("nbest", read("nbest").replace(b" the ", b" th@@ e "))
    assert moses.tune(*OPTIONS, "--max=2", "--transform-decoded-file=sed 's/@@ //g'") == plain


def test_going_on_after_a_cap_a_failure_or_a_kill_gives_the_unbroken_runs_weights(moses):
    unbroken = moses.tune(*OPTIONS, folder="unbroken")
    decodings = len(moses.calls)
    write("calls", "")
    write("fail-2", "")
    assert "out of memory" in moses.refusal(*OPTIONS)
    moses.tune(*OPTIONS, "--continue", "--max=2")
    # As a kill between the run's files and its record would leave it
    state = json.loads(read("mert-work/loop.json"))
    of_steps = ("tuned_scores", "kept_runs", "radii", "whole_steps", "final_steps", "dense_weights")
    write("mert-work/loop.json", json.dumps(state | {name: state[name][:-1] for name in of_steps}))
    write("mert-work/finished_step.txt", "1\n")
    assert moses.tune(*OPTIONS, "--continue") == unbroken
    assert len(moses.calls) == decodings + 1


def test_a_finished_loop_goes_on_with_new_graphs_and_lost_statistics_are_extracted_again(moses):
    moses.tune(*OPTIONS)
    finished = len(moses.calls)
    scores = stored("decoder_totals")
    for path in Path("mert-work").glob("run*.scores.dat"):
        path.unlink()
    moses.tune(*OPTIONS, "--continue", f"--minimum-iterations={finished + 1}")
    assert products(moses)[finished] == GRAPHS
    assert stored("decoder_totals")[:finished] == scores


def test_a_folder_of_the_last_release_goes_on_with_lists(moses):
    moses.tune("--schedule=careful", "--max=1")
    new_fields = ("asked_schedule", "final_steps", "seconds", "keeps_scale", "filtered_in")
    state = {name: value for name, value in json.loads(read("mert-work/loop.json")).items() if name not in new_fields}
    write("mert-work/loop.json", json.dumps(state | {"format_version": 3}))
    moses.tune("--continue", "--max=2")
    assert products(moses) == [LIST, LIST]


def test_the_advice_for_going_on_leaves_room_for_new_graphs_and_a_step(moses):
    moses.tune(*OPTIONS)
    decodings = len(moses.calls)
    advice = re.search(r"To go on anyway, add (.*) or more", moses.output)[1].split()
    moses.tune(*OPTIONS, *advice)
    assert products(moses)[decodings] == GRAPHS
    assert len(moses.calls) >= decodings + 2

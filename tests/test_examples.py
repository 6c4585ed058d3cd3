"""The scripts under examples/, on small data. Those that a guide runs are in test_docs.py."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import mert
from examples.combination import voting
from tests.support import EXAMPLE, ROOT, write


def run(script, *arguments):
    return subprocess.check_output([sys.executable, ROOT / "examples" / script, *arguments], text=True)


def test_the_combination_demo_beats_each_of_its_systems(tmp_path):
    run("combination/demo.py", tmp_path)
    references = mert.read_references(*EXAMPLE.glob("test.ref?"))
    combined, *systems = (
        mert.score(mert.read_output(path), references) for path in [tmp_path / "combined", *tmp_path.glob("test/*")]
    )
    assert combined > max(systems)


def test_chosen_words_are_counted_by_how_many_systems_have_them():
    assert voting.chosen_shares([["a b c"], ["a b d"], ["a e f"]], ["a c"]) == "25.0% 0.0% 100.0%"


def test_a_shared_task_becomes_a_list_of_its_fully_rated_segments(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("task/references/en-de.refA.txt", "eins\nzwei\n")
    write("task/documents/en-de.docs", "news first\nweb second\n")
    write("task/system-outputs/en-de/A.txt", "ein\nzwei\n")
    write("task/system-outputs/en-de/B.txt", "eins\nzwo\n")
    write("task/human-scores/en-de.mqm.seg.score", "A\tNone\nA\t0\nB\t0\nB\t-1\n")
    write("task/metric-scores/en-de/QE-src.seg.score", "A\t0.25\nA\t0.75\nB\t1\nB\t0.5\n")
    run("quality-estimation/candidates.py", "task", "en-de")
    assert list(map(json.loads, Path("en-de.jsonl").read_text().splitlines())) == [
        {"id": 0, "text": "zwei", "QE": 0.75, "mqm": 0},
        {"id": 0, "text": "zwo", "QE": 0.5, "mqm": -1},
    ]
    assert Path("en-de.docs").read_text() == "web second\n"


@pytest.mark.parametrize("script", ["combination/voting.py", "discotk/wmt.py"])
def test_a_script_for_outside_data_finds_what_it_imports(script):
    assert run(script, "--help").startswith("usage: ")

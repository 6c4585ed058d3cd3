"""The scripts under examples/, on small data. Those that a guide runs are in test_docs.py."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from random import Random

import pytest

import mert
from examples.combination import voting
from examples.discotk import wmt
from tests.support import EXAMPLE, ROOT, needs_spacy, write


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


def with_errors(lines, count, random):
    """Replaces that many words of each line with words that nobody else has."""
    changed = []
    for line in lines:
        words = line.split()
        for place in random.sample(range(len(words)), count):
            words[place] = f"x{random.randrange(10**6)}"
        changed.append(" ".join(words) + "\n")
    return "".join(changed)


def long_references(count):
    lines = (EXAMPLE / "dev.ref0").read_text().splitlines()
    return [line for line in lines if 12 <= len(line.split()) <= 20][:count]


def test_combining_systems_with_independent_errors_gains_on_the_best_of_them(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    references = long_references(30)
    random = Random(1)
    write("data/ref.txt", with_errors(references, 0, random))
    for name, error_count in {"A": 3, "B": 2, "C": 3, "D": 3, "E": 3}.items():
        write(f"data/systems/{name}", with_errors(references, error_count, random))
    task = voting.Task("toy", "A B C", slice(20), slice(20, None), "en", "case:false")
    monkeypatch.setattr(voting, "TASKS", [task._replace(folder="data"), task._replace(folder="absent")])
    monkeypatch.setattr(voting, "VARIANTS", {"paper": (voting.PAPERS_FEATURES, 1)})
    monkeypatch.setattr(sys, "argv", ["voting.py", "."])
    voting.main()

    leader, trained, *votes = capsys.readouterr().out.splitlines()
    best_input = voting.bleu(task, Path("data/systems/B").read_text().splitlines()[20:], references[20:])
    assert leader == f"data: B is best in tuning, and has {best_input:.2f}"
    score, gain = map(float, re.match(r"  paper: (\S+); gain (\S+),", trained).groups())
    assert gain == pytest.approx(score - best_input, abs=0.011)
    assert gain > 10
    assert len(votes) == 5
    for line in votes:
        voted, best, mean = map(float, re.findall(r"\d+\.\d+", line))
        assert voted > best >= mean


@needs_spacy
def test_discotk_learns_on_one_year_what_people_prefer_in_the_other(tmp_path, monkeypatch, capsys, toy_meteor):
    monkeypatch.chdir(tmp_path)
    references = long_references(4)
    random = Random(1)
    # The judges of one year prefer the right translation, and those of the other the wrong one.
    for year, preference in {"wmt12": "right\twrong", "wmt13": "wrong\tright"}.items():
        write(f"{year}/fr-en/ref.txt", with_errors(references, 0, random))
        write(f"{year}/fr-en/systems/right", with_errors(references, 0, random))
        write(f"{year}/fr-en/systems/wrong", with_errors(references, 8, random))
        write(f"{year}/fr-en/pairs.tsv", "".join(f"{line}\t{preference}\n" for line in range(1, 5)))
    monkeypatch.setattr(sys, "argv", ["wmt.py", ".", str(toy_meteor)])
    wmt.main()

    rows = [map(str.strip, line.strip("|").split("|")) for line in capsys.readouterr().out.splitlines()[2:]]
    taus = {(year, metric): tau for year, metric, tau, *_ in rows}
    assert taus["wmt12", "light, uniform"] == "1.000"
    assert taus["wmt13", "light, uniform"] == "-1.000"
    for year in wmt.YEARS:
        assert taus[year, "light, learned"] == taus[year, "party"] == "-1.000"
        assert taus[year, "the kernels' worth"] == "+0.0000 (+0.0000 to +0.0000)"


@pytest.mark.skipif(
    "NEURAL_PYTHON" not in os.environ, reason="needs NEURAL_PYTHON: a Python that has run examples/neural/beams.py"
)
def test_neural_beams_keep_their_sentence_and_come_best_first(tmp_path):
    source = tmp_path / "source.en"
    source.write_text("The house is small, and it is very old.\nThank you.\n")  # the shorter is translated first
    command = [os.environ["NEURAL_PYTHON"], ROOT / "examples/neural/beams.py", source]
    beams = list(map(json.loads, subprocess.check_output(command).splitlines()))

    assert [beam["id"] for beam in beams] == [1] * 8 + [0] * 8
    assert "dank" in beams[0]["text"].lower()
    assert "Haus" in beams[8]["text"]
    for of_sentence in (beams[:8], beams[8:]):
        scores = [beam["t5"] for beam in of_sentence]
        assert scores == sorted(scores, reverse=True)
        assert all(beam["flan_t5"] < 0 < beam["agreement"] <= 1 for beam in of_sentence)

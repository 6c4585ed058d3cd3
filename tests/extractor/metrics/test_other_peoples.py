"""EXTERNAL, and metrics from other packages."""

import os
import re
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from extractor.errors import InputError
from extractor.metrics.plain import BatchMetric
from extractor.objective.registry import METRICS
from extractor.text.style import TextStyle
from tests.support import BIN, NBEST, ROOT, blocks, statistics, write

SCORES = [0.25, 0.75, 0.5, 1, -1, 0.5]


def with_field(form):
    return "".join(form(line, score) + "\n" for line, score in zip(NBEST.splitlines(), SCORES, strict=True))


@pytest.mark.parametrize(
    ("scconfig", "content"),
    [
        ("scores:scores", NBEST),
        ("field:5", with_field(lambda line, score: f"{line} ||| {score}")),
        ("field:my_reward", with_field(lambda line, score: line.replace("TM0", f"my_reward= {score} TM0"))),
    ],
    ids=["file", "number", "label"],
)
def test_external_scores_need_no_references_and_are_no_feature(cli, scconfig, content):
    write("nbest", content)
    write("scores", "\r\n".join(map(str, SCORES)) + "\r\n\r\n")
    features, scores = cli.extract("-r", "", "-s", "EXTERNAL", "-c", scconfig)
    assert blocks(features)[0] == ["-1 -4", "-3 -1"]
    assert blocks(scores)[2] == ["-1 1", "0.5 1"]
    assert cli.mert()[1] == 0.75
    assert cli.mert("-s", "EXTERNAL:-1")[1] == pytest.approx(0.25 / 3, abs=1e-6)
    cli.extract("-s", "EXTERNAL,BLEU", "-c", scconfig)
    assert cli.mert()[1] == 0.875
    assert cli.run("evaluator", "-n", "nbest", "-s", "EXTERNAL", "-c", scconfig).out == "-0.0833\n"


@pytest.mark.parametrize(
    ("scconfig", "scores", "message"),
    [
        ("", "", "EXTERNAL needs one source"),
        ("scores:scores", "1\n" * 5, "scores: has 5 scores for 6 hypotheses"),
        ("scores:scores", "1\n" * 7, "scores: has 7 scores for 6 hypotheses"),
        ("scores:scores", "1\nnan\n", "scores:2: 'nan' is not a finite number"),
        ("field:5", "", "nbest:1: the line has no field 5"),
        ("field:reward", "", "nbest:1: there is no feature reward_0"),
    ],
)
def test_bad_external_scores(cli, scconfig, scores, message):
    write("scores", scores)
    assert cli.refusal("extractor", "-n", "nbest", "-s", "EXTERNAL", "-c", scconfig).startswith(message)


@pytest.mark.usefixtures("cli")
def test_the_documented_package_installs_and_tunes():
    page = (ROOT / "docs" / "metrics.md").read_text()
    for language, name in {"python": "numbers_kept.py", "toml": "pyproject.toml"}.items():
        write(f"package/{name}", re.search(f"```{language}\n(.*?)```", page, re.DOTALL)[1])
    install = ["install", "--quiet", "--no-index", "--no-deps", "--no-build-isolation", "--target", "site", "./package"]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True, capture_output=True)
    write("ref", "in 1999 and 2001\n")
    write("nbest", "0 ||| in 1999 and then ||| 1 ||| 0\n0 ||| 1999 2001 ||| 0 ||| 0\n")
    command = [BIN / "multimert", "tune", "nbest", "-r", "ref", "-s", "numbers:9,TER:1", "--optimizer", "mira"]
    printed = subprocess.check_output(command, env=os.environ | {"PYTHONPATH": "site"}, text=True)
    assert re.search(r"NUMBERS +50.00 +100.00 +100.00 +100.00\n", printed)


class StandInForComet:
    """Has the calls that the docs use. Its score is the share of words that the source or the reference has."""

    def __init__(self):
        self.seen = []

    def download_model(self, name):
        return name

    def load_from_checkpoint(self, path):
        return self

    def predict(self, samples, **_):
        self.seen += samples
        shares = [
            np.mean([word in f"{sample['src']} {sample['ref']}" for word in sample["mt"].split()]) for sample in samples
        ]
        return SimpleNamespace(scores=shares)


def test_the_documented_batch_metric_gets_sources_and_is_cached(cli, monkeypatch, tmp_path_factory):
    code = re.findall("```python\n(.*?)```", (ROOT / "docs" / "metrics.md").read_text(), re.DOTALL)[1]
    write("comet_metric.py", code)
    monkeypatch.syspath_prepend(".")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.setitem(sys.modules, "comet", model := StandInForComet())
    monkeypatch.setitem(METRICS, "COMET", "comet_metric:Comet")
    write("source", "road\npiano each\ntrains\n")
    assert "needs the setting source:FILE" in cli.refusal("extractor", "-r", "ref", "-n", "nbest", "-s", "COMET")
    first, second = (cli.extract("-s", "COMET", "-c", "source:source")[1] for _ in range(2))
    assert first == second
    assert [float(row.split()[0]) for row in blocks(first)[0] + blocks(first)[1]] == pytest.approx([6 / 7, 1, 1, 1])
    assert len(model.seen) == 6


class Scripted(BatchMetric):
    cached_as = "scripted"
    answer = None

    def batch(self, examples):
        return self.answer


@pytest.mark.parametrize(
    ("answer", "message"), [([np.nan], "gave nan,"), ([[1.0]], "gave .1.0.,"), ([], "0 scores for 1")]
)
def test_a_batch_metrics_bad_answer_is_refused_and_not_kept(answer, message, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    metric = Scripted(TextStyle())
    metric.answer = answer
    with pytest.raises(InputError, match=message):
        statistics(metric, ["a"], [["a"]])
    metric.answer = np.array([0.5], np.float32)
    assert statistics(metric, ["a"], [["a"]]).tolist() == [[0.5, 1]]

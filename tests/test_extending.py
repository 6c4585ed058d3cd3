"""The examples of docs/extending.md work as they stand."""

import re
import subprocess
import sys

import pytest

import mert
from extractor.objective.registry import METRICS
from mert.optimize.registry import OPTIMISERS
from tests.support import ROOT, write

BLOCKS = re.findall(r"```\w+\n(.*?)```", (ROOT / "docs" / "extending.md").read_text(), re.DOTALL)
METRIC, METRICS_LINE, OPTIMISER, OPTIMISERS_LINE = BLOCKS


@pytest.fixture
def register(tmp_path, monkeypatch):
    """Adds the line to its table, for a module in the scratch folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)

    def add(table, line):
        name, target = re.fullmatch(r'"(\w+)": "[\w.]+\.(\w+:\w+)",\n', line).groups()
        monkeypatch.setitem(table, name, target)

    return add


def test_the_metric(register, monkeypatch):
    write("prefix.pyx", METRIC)
    monkeypatch.setenv("CFLAGS", "-O0")
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    subprocess.run([sys.executable, "-m", "Cython.Build.Cythonize", "-3", "-i", "prefix.pyx"], check=True)
    register(METRICS, METRICS_LINE)
    assert mert.score(["a b x d", "e"], ["a b c d", "e f"], "PREFIX") == pytest.approx(3 / 6)
    assert mert.score(["a b x d", "e"], ["a b c d", "e f"], "PREFIX", settings="horizon:2") == pytest.approx(3 / 4)


def test_the_optimiser(register):
    write("perturbation.py", OPTIMISER)
    register(OPTIMISERS, OPTIMISERS_LINE)
    features = [[[0, 0], [1, 0], [0.99, 0.5], [0, 1], [-1, -1]]]  # no single feature picks the reference
    assert mert.tune([["a", "b", "c", "d", "e"]], features, ["c"], "WER", optimizer="perturbation").score == 1

import sys
from pathlib import Path

import pytest

from examples.recipe import copy_example
from tests.support import write

STUDY = """\
objectives = ["BLEU", "TER", "BLEU:1,TER:1"]
seeds = 2
restarts = 2
start = "init.opt"

[tune]
name = "dev"
lists = "dev.nb*"
references = ["dev.ref0", "dev.ref1"]

[[test]]
name = "test"
lists = ["test.nbest"]
references = "test.ref?"
"""


@pytest.fixture
def study(cli):
    """Writes a study of a small part of the example to in/study.toml, and returns its text."""
    for part in ("dev", "test"):
        copy_example(part, range(25), 2, Path("in", part))
    write("in/study.toml", STUDY)
    return STUDY


@pytest.fixture
def without_plots(monkeypatch):
    """Hides matplotlib. Drawing takes most of a small study's time."""
    monkeypatch.setitem(sys.modules, "matplotlib", None)

import os
from pathlib import Path

import pytest

from mert.cli.process import run_command
from tests.meteor_support import find_real_meteor, write_toy_meteor
from tests.support import BEST_POINT, NBEST, REFERENCE, listed, read, without_provenance, write
from tests.system import System


def pytest_addoption(parser):
    parser.addoption("--present", action="append", default=[], help="data or a program for which no test may skip")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped:
        _, _, reason = report.longrepr
        if any(name.lower() in reason.lower() for name in item.config.getoption("present")):
            report.outcome, report.longrepr = "failed", f"{reason}, but that is present"
    return report


class Commands:
    """Runs our commands in this process, in a scratch folder that holds `ref`, `nbest` and `init.opt`."""

    def __init__(self, capture):
        self._capture = capture

    def run(self, name, *arguments):
        self._capture.readouterr()
        code = run_command(name, [str(argument) for argument in arguments])
        output = self._capture.readouterr()
        assert code == 0, output.err
        return output

    def refusal(self, name, *arguments):
        """The message of a run that must fail and leave every file as it was."""
        before = self._files()
        self._capture.readouterr()
        assert run_command(name, [str(argument) for argument in arguments]) == 1
        output = self._capture.readouterr()
        assert self._files() == before
        assert output.out == ""
        return output.err.splitlines()[-1].removeprefix(f"{name}: ")

    def extract(self, *arguments, out=""):
        """Returns the two files' text, without the provenance."""
        self.run("extractor", "-r", "ref", "-n", "nbest", "-F", f"{out}f", "-S", f"{out}s", *arguments)
        features, scores = (read(f"{out}{name}").decode(errors="replace") for name in "fs")
        return features, without_provenance(scores)

    def mert(self, *arguments, files=("",)):
        """Returns the logged weights and score."""
        paths = ("-F", listed(*(f"{out}f" for out in files)), "-S", listed(*(f"{out}s" for out in files)))
        log = self.run("mert", "-r", 1, "-n", 5, *(paths if files else ()), *arguments).err
        weights, score = BEST_POINT.search(log).groups()
        assert read("weights.txt").decode().split() == weights.split()
        return [float(weight) for weight in weights.split()], float(score)

    def _files(self):
        return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture
def cli(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    write("ref", REFERENCE)
    write("nbest", NBEST)
    write("init.opt", "1 0\n0 0\n1 1\n")
    return Commands(capfd)


@pytest.fixture
def system(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return System(tmp_path)


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        users_cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        patch.setenv("HF_HOME", os.environ.get("HF_HOME", str(users_cache / "huggingface")))
        patch.setenv("HF_HUB_OFFLINE", "1")  # tests download nothing
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def toy_meteor(tmp_path_factory):
    return write_toy_meteor(tmp_path_factory.mktemp("meteor"))


@pytest.fixture(scope="session")
def real_meteor():
    return find_real_meteor() or pytest.skip("needs Meteor 1.5: set METEOR to its folder")

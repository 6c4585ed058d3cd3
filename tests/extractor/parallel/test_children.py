import subprocess

import pytest

from extractor.parallel.children import child


def test_an_interruption_while_the_child_starts_ends_it_too(monkeypatch):
    start = subprocess.Popen
    started = []

    def start_and_interrupt(arguments, **options):
        started.append(start(arguments, **options))
        if arguments[0] == "sleep":
            raise KeyboardInterrupt
        return started[-1]

    monkeypatch.setattr(subprocess, "Popen", start_and_interrupt)
    with pytest.raises(KeyboardInterrupt), child(["sleep", "60"]):
        pass
    assert started[-1].wait(timeout=30) < 0

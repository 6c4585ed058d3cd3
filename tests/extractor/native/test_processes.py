import os
import subprocess
import sys

import pytest

from extractor.errors import InputError
from extractor.io.inputs import digest_of
from extractor.native.processes import call_in_process


def test_a_call_runs_elsewhere_and_may_print():
    assert call_in_process(print, "not an answer") is None
    assert call_in_process(divmod, 7, 2) == (3, 1)
    assert call_in_process(os.getppid) == os.getpid()


def test_an_error_comes_back_as_it_was_raised(tmp_path):
    with pytest.raises(FileNotFoundError) as raised:
        call_in_process(digest_of, str(tmp_path / "absent"))
    assert raised.value.filename == str(tmp_path / "absent")


def test_a_process_that_dies_is_reported_and_replaced():
    with pytest.raises(InputError, match="a worker process died"):
        call_in_process(os._exit, 1)
    assert call_in_process(abs, -1) == 1


def test_a_script_runs_once_and_its_fork_has_processes_of_its_own(tmp_path):
    (tmp_path / "script.py").write_text(
        "import os\n"
        "from extractor.native.processes import call_in_process\n"
        "first = call_in_process(os.getpid)\n"
        "if os.fork():\n"
        "    os.wait()\n"
        "print(call_in_process(os.getpid) == first)\n"
    )
    done = subprocess.run([sys.executable, tmp_path / "script.py"], capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == ("False\nTrue\n", "")

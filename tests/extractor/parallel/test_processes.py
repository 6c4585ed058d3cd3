import os
import signal
import subprocess
import sys

import pytest

from extractor.errors import InputError
from extractor.io.inputs import digest_of
from extractor.parallel.processes import call_in_process


def run_script(folder, text):
    """Returns its output and its messages, once it and all its workers have closed them."""
    (folder / "script.py").write_text(f"import os\nfrom extractor.parallel.processes import call_in_process\n{text}")
    done = subprocess.run([sys.executable, folder / "script.py"], capture_output=True, text=True, timeout=60)
    return done.stdout, done.stderr


def test_a_call_runs_elsewhere_and_in_our_present_folder(tmp_path, monkeypatch):
    assert call_in_process(divmod, 7, 2) == (3, 1)
    assert call_in_process(os.getppid) == os.getpid()
    monkeypatch.chdir(tmp_path)
    assert call_in_process(os.getcwd) == os.getcwd()


def test_an_error_comes_back_as_it_was_raised(tmp_path):
    with pytest.raises(FileNotFoundError) as raised:
        call_in_process(digest_of, str(tmp_path / "absent"))
    assert raised.value.filename == str(tmp_path / "absent")


def test_a_worker_that_dies_at_work_is_reported_and_one_that_dies_idle_is_replaced():
    with pytest.raises(InputError, match="a worker process died"):
        call_in_process(os._exit, 1)
    os.kill(call_in_process(os.getpid), signal.SIGKILL)
    assert call_in_process(abs, -1) == 1


def test_what_a_worker_prints_is_a_message(tmp_path):
    text = "call_in_process(print, 'by Python')\nprint(call_in_process(os.write, 1, b'by C\\n'))\n"
    assert run_script(tmp_path, text) == ("5\n", "by Python\nby C\n")


def test_a_script_runs_once_and_its_fork_has_workers_of_its_own(tmp_path):
    text = "first = call_in_process(os.getpid)\nif os.fork():\n    os.wait()\n"
    text += "print(call_in_process(os.getpid) == first)\n"
    assert run_script(tmp_path, text)[0] == "False\nTrue\n"


def test_a_worker_of_the_users_own_pool_may_call(tmp_path):
    text = "import multiprocessing\ncall_in_process(abs, 1)\n"
    text += "with multiprocessing.get_context('fork').Pool(1) as pool:\n"
    text += "    print(pool.apply(call_in_process, (abs, -2)))"
    assert run_script(tmp_path, text)[0] == "2\n"


def test_workers_end_with_a_killed_parent(tmp_path):
    assert run_script(tmp_path, "print(call_in_process(abs, -1), flush=True)\nos.kill(os.getpid(), 9)")[0] == "1\n"

import os
import re
import shutil
import subprocess

from tests.support import BIN, ROOT


def test_the_three_ways_in_run_as_printed(tmp_path):
    section = (ROOT / "README.md").read_text().partition("## Three ways in")[2].partition("\n## ")[0]
    shutil.copytree(ROOT / "examples" / "data", tmp_path / "data")
    shutil.copy(ROOT / "examples" / "moses.ini", tmp_path)
    script, environment = (
        "\n".join(re.findall("(?m)^    (.*)", section)),
        os.environ | {"PATH": f"{BIN}:{os.environ['PATH']}"},
    )
    printed = subprocess.check_output(["sh", "-ec", script], cwd=tmp_path, env=environment, text=True)
    assert (tmp_path / "mert-work" / "moses.ini").exists()
    assert len((tmp_path / "weights.txt").read_text().split()) == 14
    assert re.search(r"test.out +WER +\d", printed)

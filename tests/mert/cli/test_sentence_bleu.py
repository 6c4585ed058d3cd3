"""`sentence-bleu` and `sentence-bleu-nbest`."""

import lzma
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

from tests.support import BIN, EXAMPLE, NBEST, REFERENCE


def run(program, text, *references):
    return subprocess.run([program, *references], input=text, capture_output=True, text=True)


@pytest.mark.usefixtures("cli")
def test_each_line_gets_its_smoothed_bleu():
    expected = (6 / 8 * 4 / 7 * 3 / 6 * 2 / 5) ** 0.25
    assert run(BIN / "sentence-bleu", "an old road was closed for repairs\n\n", "ref").stdout == f"{expected:g}\n0\n"
    printed = run(BIN / "sentence-bleu-nbest", "".join(reversed(NBEST.splitlines(keepends=True))), "ref").stdout
    assert printed.split()[::2] == ["1"] * 3


@pytest.mark.usefixtures("cli")
def test_a_line_without_a_reference_is_refused_before_any_output():
    done = run(BIN / "sentence-bleu", REFERENCE + "one more\n", "ref")
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith("sentence-bleu: /dev/stdin:4: sentence 3 has no reference")


@pytest.mark.skipif(not os.environ.get("MOSES_BIN"), reason="needs MOSES_BIN")
@pytest.mark.parametrize("command", ["sentence-bleu", "sentence-bleu-nbest"])
def test_as_moses(command):
    nbest = lzma.decompress((EXAMPLE / "dev.nbest.xz").read_bytes()).decode()
    text = nbest if "nbest" in command else (EXAMPLE / "dev.ref0").read_text()
    references = EXAMPLE / "dev.ref1", EXAMPLE / "dev.ref2"
    ours, theirs = (run(Path(folder, command), text, *references).stdout for folder in (BIN, os.environ["MOSES_BIN"]))
    assert np.array(ours.split(), float) == pytest.approx(np.array(theirs.split(), float), abs=1.5e-6)


@pytest.mark.usefixtures("cli")
def test_keys_on_standard_input_are_not_scored_as_words():
    refused = run(BIN / "sentence-bleu", "utt_1 the old bridge\nutt_2 my sister\nutt_3 two trains\n", "ref")
    assert (refused.returncode, refused.stdout) == (1, "")
    assert "Kaldi's text" in refused.stderr

"""What real configurations, decoders and users do."""

import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from mert.moses.ini import MosesIni
from mert.moses.switches import parse_switches
from tests.support import NBEST, read, write

SPARSE_NBEST = re.sub(r"LM0= \S+ TM0= -(\d)", r"LM0= 1 TM0= 1 cost_word= \1", NBEST)
# multimert-decode without Moses' own switches
DROP_SWITCHES = "del sys.argv[1 : sys.argv.index('-config')]\n"
# As Moses does for a sentence without a derivation, in the runs whose lists match the pattern
LOSE_SENTENCE = """
if decodes and (nbest := pathlib.Path(sys.argv[sys.argv.index("-n-best-list") + 1])).match({runs!r}):
    nbest.write_text("".join(line for line in nbest.read_text().splitlines(True) if not line.startswith("1 ")))
    os.ftruncate(1, 0)
    os.pwrite(1, {output!r}, 0)
"""


def progress():
    """The columns of a run on one metric, without the seconds."""
    return np.loadtxt("mert-work/progress.tsv", skiprows=1, ndmin=2, usecols=(0, 1, 2, 4))


def test_switches_are_read_as_moses_reads_them():
    words = ["-s", "50", "--stack", "100", "7", "-dl", "-1", "-dl", "3", "-mp"]
    assert parse_switches(words) == {"stack": ["50", "7"], "distortion-limit": ["-1"], "monotone-at-punctuation": []}


def test_the_result_has_the_decoders_switches_by_their_long_names(system):
    system.configure("LM0= 1\nTM0= 0", "[distortion-limit]\n6\n[mapping]\n0 T 0\n1 T 1\n[weight-overwrite]\nLM0= 9\n")
    system.change_decoder(before=DROP_SWITCHES)
    system.tune("--decoder-flags=-dl 0 -mp -mapping '0 T 2' -xb [[ ]]", "--inputtype=0")
    ini = MosesIni.read("mert-work/moses.ini")
    sections = {section: ini.values(section) for section, _ in ini.lines if section not in ("", "candidates", "weight")}
    assert sections == {
        "distortion-limit": ["0"],
        "monotone-at-punctuation": ["1"],
        "mapping": ["0 T 2", "1 T 1"],
        "inputtype": ["0"],
    }
    assert "No moses.ini can hold -xml-brackets '[[' ']]'" in system.output


def test_comments_anywhere_and_a_weight_given_twice(system):
    os.rename("nbest", "c#.nbest")
    write("sparse", "some_word 0.5\n")
    text = "[candidates] # ours\nc#.nbest\n[weight-file]\nsparse# old\n[weight]\nLM0= 9\nTM0= 0\t# no\nLM0= 2#=3\n"
    write("moses.ini", text)
    system.tune("--threads", "all", "--mertargs=--threads all --scconfig weights:0.6+0.4")
    assert "LM0= 2 TM0= 0" in system.calls[0]
    assert read("mert-work/run1.sparse-weights") == b"some_word 0.5\n"


def test_a_sparse_weight_in_the_config_is_tuned_unless_its_feature_is_untuneable(system):
    write("nbest", SPARSE_NBEST)
    system.configure("LM0= 1\nTM0= 0\ncost_word= 0.01\nFixed_word= 3")
    system.change_decoder(after="os.write(1, b'' if decodes else b'Fixed UNTUNEABLE\\n')\n")
    weights = system.tune("--batch-mira")
    assert (weights.keys(), weights["Fixed_word"]) == ({"LM0", "TM0", "Fixed_word"}, [3])
    assert progress()[0, 1] < progress()[-1, 1] == 1


class TestSentenceWithoutDerivation:
    def test_it_counts_as_empty(self, system):
        system.change_decoder(after=LOSE_SENTENCE.format(runs="*", output=b"a\n\nc\n"))
        system.tune("--sctype=WER")
        assert progress()[-1, 1:] == pytest.approx(14 / 21, abs=1e-6)
        assert "(1) These input lines have no derivation, and count as empty translations: 2\n" in system.output

    def test_its_empty_translation_does_not_compete_with_another_runs_hypotheses(self, system):
        system.change_decoder(after=LOSE_SENTENCE.format(runs="run1.*", output=b"a\n\nc\n"))
        system.tune("--sctype=WER")
        assert progress()[-1, 1:].tolist() == [1, 1, 1]

    @pytest.mark.parametrize("output", [b"a\nb\nc\n", b"a\n\n"])
    def test_a_cut_list_is_still_refused(self, system, output):
        system.change_decoder(after=LOSE_SENTENCE.format(runs="*", output=output))
        assert "the list and the input differ in sentence 1" in system.refusal()


@pytest.mark.parametrize("step", [0, 1, 2])
def test_rolling_back_gives_the_unbroken_runs_weights(system, step):
    system.use_example()
    write("nbest", re.sub(rb"(?m)^(\d+ \|\|\| +the .*?\|\|\|)", rb"\1 first_the= 1", read("nbest")))
    options = ("--batch-mira", "--schedule=moses", "--maximum-iterations", 3)
    # Under some seeds the sparse feature gets no weight. The resumed run must find this seed in the folder.
    whole = system.tune(*options)
    system.drop_seed()
    shutil.copytree("mert-work", "whole")
    for path in Path("mert-work").glob(f"run[{step + 1}-9].*"):
        path.unlink()
    write("mert-work/finished_step.txt", f"{step}\n")
    assert system.tune(*options, "--continue") == whole
    assert len(system.calls) == 3 + 3 - step
    assert read("mert-work/run4.sparse-weights") == read("whole/run4.sparse-weights")

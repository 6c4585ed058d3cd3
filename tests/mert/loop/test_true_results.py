"""Run 1 is CONFIG, the log is true of the decoder's output, and the result is no worse; or else the loop fails."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from mert.loop.features import FeatureList
from tests.support import BIN, NBEST, REFERENCE, read, write

# Hides the feature Fixed0 from the answer to -show-weights and from the lists, as Moses hides an untuneable one.
HIDE_FIXED = """
import re
if decodes:
    nbest = pathlib.Path(sys.argv[sys.argv.index("-n-best-list") + 1])
    nbest.write_text(re.sub(r" Fixed0= \\S+", "", nbest.read_text()))
else:
    answer = re.sub(b"Fixed0=.*", b"Fixed0 UNTUNEABLE", os.pread(1, 1000, 0))
    os.ftruncate(1, 0)
    os.pwrite(1, answer, 0)
"""
PRINT_INSTEAD = """
if decodes:
    os.ftruncate(1, 0)
    os.pwrite(1, {output!r}.encode(), 0)
"""
FILTER = "scripts/training/filter-model-given-input.pl"
WITH_FILTER = ("--filter-phrase-table", "--rootdir=scripts", "--max=1")


def decoded(config):
    return subprocess.check_output([BIN / "multimert-decode", "-f", config], text=True)


def first_score(system):
    return float(re.search(r"\(1\) Decoder: negWER = (\S+)", system.output)[1])


@pytest.fixture
def moses_filter(system):
    """A stand-in for Moses' filter, whose result names a model in its own folder."""
    steps = 'echo "$@" > ../filtering; [ $# = 3 ] || shift; mkdir "$1" && cp ../nbest "$1/model"'
    write(FILTER, f'#!/bin/sh\n{steps} && sed "s|^nbest|$PWD/$1/model|" "$2" > "$1/moses.ini"\n')
    os.chmod(FILTER, 0o755)


class TestUntuneableFeature:
    """It prefers each wrong hypothesis by 6, which only weights of CONFIG's size overcome."""

    @pytest.fixture(autouse=True)
    def _fixed(self, system):
        wrong_ones = re.sub(r"(TM0= -[456])", r"\1 Fixed0= 6", NBEST)
        write("nbest", wrong_ones.replace("TM0= -1", "TM0= -1 Fixed0= 0"))
        system.change_decoder(after=HIDE_FIXED)

    def test_run_1_is_config_and_the_result_is_no_worse(self, system):
        system.configure("Fixed0= 1\nLM0= 1\nTM0= 9")
        assert system.tune("--sctype=WER") == system.weights("moses.ini")
        assert first_score(system) == 1

    @pytest.mark.parametrize("method", [[], ["--schedule=moses"], ["--batch-mira", "--batch-mira-args=-C 1"]])
    def test_tuning_gains_beside_it(self, system, method):
        system.configure("Fixed0= 1\nLM0= 9\nTM0= 1")
        assert system.tune(*method)["Fixed0"] == [1]
        assert decoded("mert-work/moses.ini") == REFERENCE
        assert len(read("mert-work/weights.txt").split()) == 2

    def test_a_folder_of_version_3_goes_on_as_it_began_and_says_so(self, system):
        shutil.copytree(Path(__file__).with_name("folder-v3"), "mert-work")
        system.configure("Fixed0= 1\nLM0= 9\nTM0= 1")
        system.tune("--continue", "--max=2")
        assert "This loop began without regard to the untuneable features" in system.output
        assert len(system.calls) == 1
        assert json.loads(read("mert-work/loop.json"))["seconds"][0] is None


@pytest.mark.parametrize(
    ("lines", "configured", "competes"),
    [
        (["UnknownWordPenalty0 UNTUNEABLE"], {}, False),
        (["UnknownWordPenalty0 UNTUNEABLE"], {"UnknownWordPenalty0": ["0.01"]}, True),
        (["Glue0 UNTUNEABLE"], {}, True),
        (["TM0= 1 UNTUNEABLECOMPONENT"], {}, True),
    ],
)
def test_only_the_usual_penalty_for_unknown_words_leaves_the_scale_free(lines, configured, competes):
    assert FeatureList.parse(["LM0= 1", *lines]).competes_with_fixed_weights(configured) == competes


class TestOutputThatIsNotTheListsFirst:
    def test_it_is_scored_whether_or_not_it_is_listed(self, system):
        system.change_decoder(after=PRINT_INSTEAD.format(output=REFERENCE.replace("noon", "dusk")))
        system.tune("--sctype=WER")
        assert first_score(system) == pytest.approx(20 / 21, abs=1e-6)
        assert b"# BLEU 0.952381 on dev" in read("mert-work/moses.ini")

    def test_it_is_transformed_as_the_list_is(self, system):
        write("nbest", NBEST.replace("bridge", "bri@@ dge"))
        system.change_decoder(after=PRINT_INSTEAD.format(output=REFERENCE.replace("bridge", "bri@@ dge")))
        system.tune("--sctype=WER", "--transform-decoded-file=bpe", "--max=1")
        assert first_score(system) == 1

    def test_lines_that_hold_more_than_a_translation_leave_it_to_the_lists(self, system):
        system.change_decoder(after=PRINT_INSTEAD.format(output=REFERENCE.replace("\n", " ||| 0-0\n")))
        system.tune("--sctype=WER", "--max=1")
        assert first_score(system) == pytest.approx(15 / 21, abs=1e-6)

    def test_under_mbr_the_weights_keep_configs_scale(self, system):
        system.configure("LM0= 3\nTM0= 1", "[minimum-bayes-risk]\n1\n")
        weights = system.tune()
        assert "LM0= 3 TM0= 1" in system.calls[0]
        assert abs(weights["LM0"][0]) + abs(weights["TM0"][0]) == pytest.approx(4)
        assert decoded("mert-work/moses.ini") == REFERENCE


class TestFilter:
    def test_a_chart_model_is_filtered_as_one(self, system, moses_filter):
        system.configure("LM0= 1\nTM0= 0", "[search-algorithm]\n3\n")
        system.tune(*WITH_FILTER)
        assert read("filtering").startswith(b"-Hierarchical ./filtered ")

    def test_lattices_need_a_text_to_filter_for(self, system, moses_filter):
        assert "--no-filter-phrase-table, or --filterfile" in system.refusal(*WITH_FILTER, "--inputtype=2")
        assert not Path("filtering").exists()
        system.tune(*WITH_FILTER, "--inputtype=2", "--filterfile=source")

    def test_lists_without_a_choice_are_a_failure(self, system):
        write("nbest", "".join(NBEST.splitlines(keepends=True)[::2]))
        message = system.refusal()
        assert "there is nothing to tune" in message
        assert "--no-filter-phrase-table" in message
        assert not Path("mert-work/moses.ini").exists()


class TestResultThatWouldNotLoad:
    def test_the_format_of_moses_1_is_refused_before_decoding(self, system):
        system.configure("LM0= 1\nTM0= 0", "[weight-l]\n0.5\n")
        assert re.search(r"moses.ini:9: \[weight-l\] .*convert-moses-ini-to-v2.perl", system.refusal())
        assert not system.calls

    def test_it_is_not_called_a_result(self, system):
        system.change_decoder(before="if 'draft' in str(sys.argv):\n    sys.exit('cannot read this')\n")
        message = system.refusal()
        assert "the result does not load" in message
        assert "cannot read this" in message
        assert not Path("mert-work/moses.ini").exists()


class TestConfigInTheWorkFolder:
    def test_the_last_result_is_tuned_again_and_kept(self, system):
        system.tune("--max=1")
        earlier = read("mert-work/moses.ini")
        system.arguments[3] = "mert-work/moses.ini"
        system.tune("--max=1")
        assert read("mert-work/earlier.1/moses.ini") == earlier
        system.tune("--continue")
        assert decoded("mert-work/moses.ini") == REFERENCE

    @pytest.mark.parametrize("config", ["mert-work/filtered/moses.ini", "copy.ini"])
    def test_a_filtered_model_that_config_names_stays(self, system, moses_filter, config):
        system.tune(*WITH_FILTER)
        shutil.copyfile("mert-work/filtered/moses.ini", "copy.ini")
        system.arguments[3] = config
        system.tune(*WITH_FILTER)
        assert "mert-work/filtered.1/moses.ini" in system.calls[1][1]
        assert decoded("mert-work/moses.ini") == REFERENCE

    def test_only_a_loops_own_filtered_model_is_moved(self, system, moses_filter):
        users_files = {"mert-work/mert.out": b"my log", "mert-work/filtered/table": b"my table"}
        for name, content in users_files.items():
            write(name, content)
        for _ in range(2):
            system.tune(*WITH_FILTER)
        assert {name: read(name) for name in users_files} == users_files
        assert [path.parent.name for path in Path("mert-work").glob("earlier.*/filtered.1")] == ["earlier.1"]


def test_the_log_says_that_mert_leaves_sparse_features_untuned(system):
    write("nbest", NBEST.replace("TM0= -1", "TM0= -1 good_word= 1"))
    system.tune("--max=1")
    assert "MERT leaves the lists' 1 sparse feature untuned" in system.output

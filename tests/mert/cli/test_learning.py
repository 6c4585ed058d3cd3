"""The `pro` and `kbmira` commands."""

import re

import pytest

from tests.support import NBEST, read, write

LINES = NBEST.splitlines(keepends=True)
FILES = ("-F", "f", "-S", "s", "-r", 1)


def weights_in(text):
    return {name: float(weight) for name, weight in map(str.split, text.splitlines())}


@pytest.mark.parametrize("sctype", ["BLEU", "TER", "BLEU:2,TER:1"])
@pytest.mark.parametrize("command", [("kbmira", "-o"), ("pro", "-w")])
def test_any_metric_is_tuned_and_logged_as_moses_script_expects(cli, sctype, command):
    cli.extract("-s", sctype)
    assert re.search(r"Best BLEU = 1\.0+\n", cli.run(*command, "out", *FILES).err)
    assert re.fullmatch(r"F0 [-.\d]+\nF1 [-.\d]+\n", read("out").decode())


@pytest.mark.parametrize("content", ["TM0= 0.25\n\nLM0=2\n", "2 0.25\n0 0\n1 1\n", "2 0.25"])
def test_start_weights(cli, content):
    write("nbest", NBEST.replace("TM0= -1", "TM0= -1 in_list= 1"))
    cli.extract()
    write("dense", content)
    write("sparse", "in_list= 3\nnot_seen -1\n")
    printed = cli.run("kbmira", *FILES, "-d", "dense", "-s", "sparse", "-J", 0).out
    assert weights_in(printed) == {"F0": 2, "F1": 0.25, "in_list": 3, "not_seen": -1}


def test_kbmira_moves_only_the_chosen_weights_and_can_print_each_step(cli):
    cli.extract()
    printed = cli.run(
        "kbmira", *FILES, "-d", "init.opt", "--optimize", "TM0_0", "-J", 2, "--streaming-out", "-o", "out"
    ).out
    assert [line.split()[0] for line in printed.splitlines()] == ["0:1"] * 6
    weights = weights_in(read("out").decode())
    assert weights["F0"] == 1
    assert weights["F1"] > 0


def test_pro_writes_each_pair_and_its_mirror_and_joins_files_by_sentence(cli):
    write("wrong", "".join(LINES[::2]))
    write("right", "".join(LINES[::-2]).replace("-3 TM0", "-3 a_b= 0.5 TM0"))
    cli.extract("-n", "wrong")
    cli.extract("-n", "right", out="2.")
    lines = cli.run("pro", *FILES, "-F", "2.f", "-S", "2.s").out.splitlines()
    assert lines[:100] == ["1 F0 -2 F1 3 a_b 0.5", "0 F0 2 F1 -3 a_b -0.5"] * 50
    assert lines[100:] == ["1 F0 -3 F1 4", "0 F0 3 F1 -4"] * 50 + ["1 F0 -4 F1 5", "0 F0 4 F1 -5"] * 50


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("-t", "hypergraph"), "--type: hypergraph MIRA is not offered"),
        (("-C", 0), "-C must be above 0"),
        (("-F", "f"), "2 feature files but 1 score file"),
        (("-d", "dense"), "dense: has weights for LM0_0 XX0_0, but the features are LM0_0 TM0_0"),
        (("-s", "ref"), "ref:1: expected `name weight`"),
        (("-o", "s"), "s: this output would replace the input s"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_refusals(cli, arguments, message):
    cli.extract()
    write("dense", "LM0= 1\nXX0= 1\n")
    assert cli.refusal("kbmira", *FILES, *arguments).startswith(message)


@pytest.mark.parametrize("sctype", ["BLEU", "MERGE"])
def test_inputs_that_no_option_names_are_safe_too(cli, sctype):
    cli.run("extractor", "-r", "ref", "-n", "nbest")
    write("merge.init", "BLEU 1 features.data statscore.data")
    assert "would replace the input" in cli.refusal("pro", "--sctype", sctype, "-w", "features.data")

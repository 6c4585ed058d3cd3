import re

import pytest

from tests.support import NBEST, read, shared, write

LINES = NBEST.splitlines(keepends=True)
TUNE = ("mert", "-F", "f", "-S", "s")
BLEU, NEG_TER = (15 / 21 * 9 / 18 * 6 / 15 * 3 / 12) ** 0.25, 15 / 21  # of the three wrong hypotheses
MERGED = pytest.approx((2 * BLEU + NEG_TER) / 3, abs=1e-6)


@pytest.fixture
def wrong_only(cli):
    write("nbest", "".join(LINES[::2]))
    cli.extract("-s", "BLEU,TER")
    cli.extract("-s", "BLEU", out="my bleu.")
    cli.extract("-s", "TER", out="ter.")


@pytest.mark.parametrize("sctype", ["BLEU", "TER", "BLEU:2,TER:1"])
@pytest.mark.parametrize(
    "options",
    [(), ("--steady",), ("--validated",), ("-m", 2), ("-t", "random-direction", "-m", 5), ("--shard-count", 3)],
)
def test_finds_the_references(cli, sctype, options):
    cli.extract("-s", sctype)
    assert cli.mert("-d", 2, *options)[1] == 1


@pytest.mark.parametrize("suffix", ["txt", "bin"])
def test_moses_regression_run(cli, suffix):
    folder = shared("moses-runs/basic")
    expected = float(re.search(r"=> (\S+)", (folder / "results.txt").read_text())[1])
    files = ("-F", folder / f"FEATSTAT.{suffix}", "-S", folder / f"SCORESTAT.{suffix}", "-i", folder / "INIT")
    assert cli.mert("-d", 14, "-n", 20, *files)[1] >= expected - 0.002


@pytest.mark.usefixtures("wrong_only")
def test_the_three_spellings_of_a_merge_agree(cli):
    assert cli.mert("--sctype=BLEU:2,TER:1")[1] == MERGED
    assert cli.mert("--sctype", "ter,bleu", "--scconfig", "weights:1+2")[1] == MERGED
    write(
        "merge.init",
        "name weight features scores\n\n# BLEU 9 a b\nBLEU 2 my\\ bleu.f my\\ bleu.s\nter 1 ter.s ter.f # b",
    )
    assert cli.mert("--sctype", "MERGE", files=())[1] == MERGED
    assert cli.mert("--sctype", "MERGE", files=["ter."])[1] == MERGED


@pytest.mark.usefixtures("wrong_only")
@pytest.mark.parametrize("header", [b"MERGE", b"BLEU,TER"])
def test_merge_init_may_give_only_names_and_weights(cli, header):
    write("s", read("s").replace(b"BLEU,TER", header))
    write("merge.init", "BLEU 2\nTER 1 gone gone\n")
    assert cli.mert("-s", "MERGE")[1] == MERGED


@pytest.mark.usefixtures("wrong_only")
def test_pasted_columns_in_the_wrong_order_are_refused(cli):
    write("s", read("s").replace(b"BLEU,TER", b"MERGE"))
    write("merge.init", "TER 1\nBLEU 2\n")
    assert "cannot be statistics of TER,BLEU" in cli.refusal(*TUNE)
    assert "pass --sctype MERGE" in cli.refusal(*TUNE, "-s", "TER")


def test_merge_init_with_lists_of_files_in_another_order(cli):
    write("first", "".join(LINES[:3]))
    write("second", "".join(LINES[:1:-1]))
    cli.extract("-n", "first", out="1.")
    cli.extract("-n", "second", out="2.")
    cli.extract("-s", "TER")
    write("merge.init", "BLEU 1 2.f,1.f 2.s,1.s\nTER 1 f s\n")
    assert cli.mert("-s", "MERGE", files=())[1] == 1


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("BLUE 2 f s\nTER 1 f s", "merge.init:1: there is no metric 'BLUE'"),
        ("BLEU two f s\nTER 1 f s", "merge.init:1: 'two' is not a finite number"),
        ("BLEU 2 my f my s", "merge.init:1: expected `metric weight"),
        ("BLEU 2 f,f s", "merge.init:1: 2 feature files but 1 score file"),
        ("metric weight features scores", "merge.init: no metric is named"),
        ("BLEU 2", "merge.init: names no files for BLEU"),
        ("BLEU 2 f f", "f:1: this is a feature file, where a score file belongs"),
        ("TER 2 f s", "s:1: holds statistics for BLEU, not TER"),
    ],
    ids=lambda text: text[:20],
)
def test_bad_merge_init(cli, content, message):
    cli.extract()
    write("merge.init", content)
    assert cli.refusal("mert", "-s", "MERGE").startswith(message)


@pytest.mark.usefixtures("wrong_only")
def test_the_log(cli):
    log = cli.run(*TUNE, "-s", "BLEU:2,TER:1", "-v", 1).err
    assert f"(BLEU = {BLEU:.6f}, negTER = {NEG_TER:.6f})" in log.splitlines()[-1]
    assert re.search(r"Seeding random numbers with \d+\n", log)
    assert not re.search("error|killed|abort|exception|exit code|unknown option|: not found|\r", log.lower())


def test_fixed_weights_are_printed_as_given(cli):
    cli.extract()
    write("init.opt", "1234567.123456789 0  0 0  1 1")
    weights, score = cli.mert("-o", "TM0_0")
    assert (weights[0], score) == (1234567.123456789, 1)


def test_a_later_start_needs_no_ranges(cli):
    cli.extract()
    write("good", "0 2\n")
    assert cli.mert("-i", "init.opt,good", "-t", "random", "-n", 0) == ([0, 1], 1)


def test_sparse_weights_become_one_more_column(cli):
    write("nbest", re.sub(r"TM0= (\S+)", r"TM0= 0 good_word= \1 other_word= 3", NBEST))
    cli.extract()
    assert cli.mert()[1] == 1  # by a negative LM0
    write("sparse", "# weights\ngood_word= -2\nunseen_word 1\n")
    assert "3 features need 9" in cli.refusal(*TUNE, "-p", "sparse")
    write("init.opt", "1 0 1\n0 0 0\n1 1 1\n")
    weights, score = cli.mert("-d", 2, "-p", "sparse", "-o", "sparse")
    assert (weights[:2], score) == ([1, 0], 1)
    assert weights[2] < 0


@pytest.mark.parametrize(
    ("init", "arguments", "message"),
    [
        ("1 0 0 0 1 1", ("-d", 3), "-d is 3, but the files have 2 features"),
        ("1 0 0 0 1 1", ("-P", "LM0"), "there is no feature LM0; the features are LM0_0, TM0_0"),
        ("1 0 0 0 1 1", ("-P", "TM0_0", "-o", "LM0_0"), "-P wants TM0_0 above 0"),
        ("1 0 0 0 1 1", ("-t", "simplex"), "--type: 'simplex' is not one of"),
        ("1 0 0 0 1 1", ("-n", -1), "--ntry: '-1' is not a whole number of 0 or more"),
        ("1 0 0 0 1 1", ("--shard-size", 0.5), "--shard-size is a share"),
        ("1 0 0 0 1 1", ("--shard-count", 4), "shards of 3 sentences would be empty"),
        ("1 0", (), "init.opt: has 2 numbers, but 2 features need 6"),
        ("1 0 0\n0 0 0\n1 1 1", (), "init.opt: has 9 numbers"),
        ("1 0\n0 0,5\n1 1", (), "init.opt:2: '0,5' is not a finite number"),
        ("1 0\n0 2\n1 1", (), "init.opt: the minimum of weight 2 is above its maximum"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_refusals(cli, init, arguments, message):
    cli.extract()
    write("init.opt", init)
    write("weights.txt", "earlier")
    assert cli.refusal(*TUNE, *arguments).startswith(message)

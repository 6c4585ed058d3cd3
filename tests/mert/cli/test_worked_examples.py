"""Moses' commands on inputs so small that the right result can be worked out by hand."""

import re

import pytest

from tests.support import NBEST, REFERENCE, as_lines, blocks, read, write

LINES = NBEST.splitlines(keepends=True)
EXTRACT = ("extractor", "-r", "ref", "-n", "nbest", "-F", "f", "-S", "s")
TUNE = ("mert", "-F", "f", "-S", "s")
BLEU, NEG_TER = (15 / 21 * 9 / 18 * 6 / 15 * 3 / 12) ** 0.25, 15 / 21  # of the three wrong hypotheses
FORTY_WORDS = " ".join(f"w{number}" for number in range(40))


def write_list(*rows):
    """Writes one sentence's hypotheses, each with its two features."""
    write("nbest", as_lines(f"0 ||| {text} ||| LM0= {lm} TM0= {tm} ||| 0" for text, lm, tm in rows))


@pytest.mark.parametrize(
    ("references", "output", "options", "score"),
    [
        pytest.param(["élève über ÉCOLE привет"], "ÉLÈVE Über école ПРИВЕТ", "-c case:false", 1, id="any case"),
        pytest.param(["élève über ÉCOLE привет"], "ÉLÈVE Über école ПРИВЕТ", "-s TER", 0, id="TER keeps case"),
        pytest.param(["on monday we met at six"], "we met at six on monday", "-s TER", 5 / 6, id="a shift costs 1"),
        pytest.param([FORTY_WORDS], "x " * 15 + FORTY_WORDS, "-s TER", 25 / 40, id="long insertion"),
        pytest.param(["a", "b c", "d e"], "z", "-s TER", 1 - 3 / 5, id="mean length of 5/3"),
        pytest.param(["a b c d e f g h i j k l", ""], "a b c d", "-s BLEU", 0.1353, id="no length of a blank"),
        pytest.param(["a b c d e f g h i j k l", ""], "a b c d", "-s TER", 4 / 12, id="no edits from a blank"),
        pytest.param(["a|N b|N c|N d|N"], "a|V b|V c|V d|V", "--factors 0", 1, id="one factor"),
        pytest.param(["a|N b|N c|N d|N"], "a|V b|V c|V d|V", "--factors 0|1", 0, id="two factors"),
    ],
)
def test_scores(cli, references, output, options, score):
    for number, text in enumerate(references):
        write(f"ref{number}", f"{text}\n")
    write("output", f"{output}\n")
    paths = ",".join(f"ref{number}" for number in range(len(references)))
    assert cli.run("evaluator", "-R", paths, "-C", "output", *options.split()).out == f"{score:.4f}\n"


def test_the_evaluator_reads_a_declared_encoding(cli):
    write("ref", "un café près de la rivière\n".encode("latin-1"))
    assert cli.run("evaluator", "-R", "ref", "-C", "ref", "-c", "encoding:latin-1").out == "1.0000\n"


class TestStoredRows:
    def test_an_empty_hypothesis_misses_every_word(self, cli):
        write_list(("", 0, 0))
        assert blocks(cli.extract("-s", "BLEU,TER")[1]) == {0: ["0 0 0 0 0 0 0 0 7 700 700 100"]}

    def test_a_fractional_reference_length_reaches_mert(self, cli):
        for name, text in {"ref0": "a", "ref1": "b c", "ref2": "d e"}.items():
            write(name, text)
        write_list(("z", -1, -1))
        cli.extract("-s", "TER", "-r", "ref0,ref1,ref2")
        assert cli.mert()[1] == pytest.approx(1 - 3 / 5, abs=1e-5)

    def test_features_keep_more_than_six_digits(self, cli):
        write_list(("a", -1234.561, 0), ("b", -1234.564, 0))
        assert blocks(cli.extract()[0]) == {0: ["-1234.561 0", "-1234.564 0"]}

    @pytest.mark.parametrize(("more", "form"), [("word_road= 2", ()), ("", ("-b",))], ids=["sparse", "binary"])
    def test_earlier_files_are_passed_on_whole(self, cli, more, form):
        write("nbest", NBEST + LINES[0].replace("TM0= -4", f"TM0= -4 {more}"))
        as_text = cli.extract()
        cli.extract(*form, out="earlier.")
        assert cli.extract("-n", "", "-E", "earlier.f", "-R", "earlier.s") == as_text
        assert more.replace(" ", "") in as_text[0]


class TestSearch:
    def test_an_objective_below_0_is_tuned(self, cli):
        write("ref", "yes\n")
        write_list(("a b c d", -1, -4), ("a b", -3, -1))
        cli.extract("-s", "TER")
        (lm, tm), score = cli.mert()
        assert score == -1
        assert -3 * lm - tm > -lm - 4 * tm

    def test_a_step_into_an_open_interval_does_not_swamp_the_other_weights(self, cli):
        write_list(("a dog lay on it", -1, -1), (REFERENCE.splitlines()[0], -1, -2))
        write("init.opt", "0.5 0.5\n0 0\n1 1\n")
        cli.extract()
        (lm, tm), score = cli.mert("-n", 0)
        assert score == 1
        assert tm < 0 < 0.1 < lm

    def test_a_weight_that_must_be_positive_may_start_below_0(self, cli):
        write("init.opt", "-1 0.1\n-1 -1\n1 1\n")
        cli.extract()
        (lm, _), score = cli.mert("-P", "LM0_0")
        assert score == 1
        assert lm > 0

    def test_hypotheses_that_two_runs_share_keep_their_statistics(self, cli):
        write("first", "".join(LINES[::2]))
        cli.extract("-s", "BLEU,TER", "-n", "first", out="1.")
        cli.extract("-s", "BLEU,TER", out="2.")
        assert cli.mert("-T", 2, files=["1.", "2."])[1] == 1


class TestMerge:
    @pytest.fixture(autouse=True)
    def _only_wrong_hypotheses(self, cli):
        write("nbest", "".join(LINES[::2]))

    def extract_apart(self, cli):
        cli.extract("-s", "BLEU", out="bleu.")
        cli.extract("-s", "TER", out="ter.")
        write("merge.init", "BLEU 1 bleu.f bleu.s\nTER 1 ter.f ter.s\n")

    @pytest.mark.parametrize(
        ("options", "share_of_bleu"),
        [
            ([], 3 / 4),  # as in the file
            (["--sctype=TER:0.5,BLEU:1"], 2 / 3),
            (["--sctype=bleu:2, ter:1"], 2 / 3),
            (["--sctype=BLEU:1,TER:0"], 1),
            (["--sctype=TER"], 0),
        ],
    )
    def test_weights(self, cli, options, share_of_bleu):
        cli.extract("-s", "BLEU:3,TER:1")
        assert cli.mert(*options)[1] == pytest.approx(share_of_bleu * BLEU + (1 - share_of_bleu) * NEG_TER, abs=1e-6)

    def test_merge_init_from_a_spreadsheet(self, cli):
        self.extract_apart(cli)
        header = "Metric\tweight\tfeature file name\tscore file name\r\n"
        write("merge.init", f"{header}BLEU\t2\tbleu.f\tbleu.s\r\n\r\nTER\t1\tter.f\tter.s")
        assert cli.mert("-s", "MERGE", files=())[1] == pytest.approx((2 * BLEU + NEG_TER) / 3, abs=1e-6)

    def test_rows_that_are_duplicates_for_only_one_member(self, cli):
        write("ref", "a b c d\n")
        write_list(("a b c x", -1, -1), ("a x c d", -1, -1), ("a b c d", -2, 0))
        self.extract_apart(cli)
        assert cli.mert("-s", "MERGE", files=())[1] == 1

    def test_a_member_from_another_list_is_refused(self, cli):
        self.extract_apart(cli)
        write("nbest", "".join(LINES[::2]).replace("-5", "-7"))
        cli.extract("-s", "TER", out="ter.")
        assert "ter.f" in cli.refusal("mert", "-s", "MERGE")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((*EXTRACT, "-r", "ref,short"), "short: has 1 line, but ref has 3"),
        ((*EXTRACT, "-E", "absent.f", "-R", "absent.s"), "absent.[fs]: No such file"),
        ((*EXTRACT, "-F", "absent/f"), "absent/f: its folder does not exist"),
        ((*EXTRACT, "-s", "BLUE"), "there is no metric 'BLUE'.*BLEU"),
        ((*EXTRACT, "-s", "BLEU:two,TER:1"), "'two' is not a finite number"),
        ((*EXTRACT, "-c", "reflength:closest"), "reflength"),
        ((*EXTRACT, "-c", "case:maybe"), "'maybe' is not"),
        ((*EXTRACT, "-r", "windows"), "windows:3: .*name its encoding, as in --scconfig encoding:cp1252"),
        ((*TUNE, "-s", "TER"), "s:1: holds statistics for BLEU, not TER"),
        ((*TUNE, "-s", "MERGE"), "merge.init"),
        ((*TUNE, "-o", "XX0_0"), "there is no feature XX0_0"),
        ((*TUNE, "-F", "vast"), "vast:5: the header says 99999999999 rows"),
        (("evaluator", "-s", "METEOR", "-R", "ref", "-C", "ref"), "jar:none"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "",
)
def test_refusals_keep_the_earlier_files(cli, arguments, message):
    cli.extract()
    write("short", "one line only\n")
    write("windows", REFERENCE.replace("noon", "café").encode("cp1252"))
    write("vast", read("f").replace(b"BEGIN_0 1 2 ", b"BEGIN_0 1 99999999999 "))
    assert re.search(message, cli.refusal(*arguments))

"""Feature and score files, against Moses' own."""

import gzip
import re

import numpy as np
import pytest

from tests.support import EXAMPLE, NBEST, blocks, listed, read, shared, write

MOSES = EXAMPLE / "moses"
MOSES_INPUT = ("-r", listed(*(MOSES / f"ref{number}" for number in range(3))), "-n", MOSES / "nbest")
CONVERT = ("extractor", "-E", "f", "-R", "s", "-F", "new.f", "-S", "new.s")


@pytest.mark.parametrize(
    ("options", "features", "scores"),
    [
        ((), "features.dat", "scores.bleu.dat"),
        (("-c", "reflen:shortest"), "features.dat", "scores.bleu-shortest.dat"),
        (("-c", "reflen:average"), "features.dat", "scores.bleu-average.dat"),
        (("-b",), "features.bin", "scores.bleu.bin"),
    ],
)
def test_byte_identical_to_moses(cli, options, features, scores):
    cli.extract(*MOSES_INPUT, *options)
    assert (read("f"), read("s")) == (read(MOSES / features), read(MOSES / scores))


def test_binary_to_text(cli):
    cli.run(*CONVERT, "-E", MOSES / "features.bin", "-R", MOSES / "scores.bleu.bin")
    assert (read("new.f"), read("new.s")) == (read(MOSES / "features.dat"), read(MOSES / "scores.bleu.dat"))


def test_moses_regression_run_has_the_same_rows(cli):
    folder = shared("moses-runs/extractor-txt")
    printed = re.sub(r"STDOUT_\d+=|TOTAL_WALLTIME.*\n", "", (folder / "results.txt").read_text())
    expected = re.split(r"(?m)^(?=\w+_TXT_BEGIN_0 0 )", printed)[1:]
    assert len(expected) == 10

    def rows(features, scores):
        return {id: sorted(zip(lines, blocks(scores)[id], strict=True)) for id, lines in blocks(features).items()}

    for run in range(5):
        earlier = ("--prev-ffile", "f", "--prev-scfile", "s") if run else ()
        ours = cli.extract("-r", folder / "reference", "-n", folder / f"nbest.{run + 1}.gz", *earlier)
        assert rows(*ours) == rows(*expected[2 * run : 2 * run + 2])


def test_integer_statistics_of_old_binary_files(cli):
    _, text = cli.extract("-n", "nbest", out="text.")
    cli.extract("-b")

    def as_integers(block):
        return block[1] + np.frombuffer(block[2], np.float32).astype(np.int32).tobytes() + block[3]

    write("s", re.sub(rb"(?s)(BLEU\n)(.*?)(SCORES_BIN_END)", as_integers, read("s")))
    cli.run(*CONVERT)
    assert read("new.s").decode() == text


@pytest.mark.parametrize(
    "change",
    [
        lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n"),
        lambda data: data.replace(b" \n", b"\n\n"),
        gzip.compress,
    ],
    ids=["windows", "trimmed with blank lines", "gzip"],
)
def test_other_ways_to_save_the_files(cli, change):
    cli.extract()
    clean = read("f"), read("s")
    for name in "fs":
        write(name, change(read(name)))
    cli.run(*CONVERT)
    assert (read("new.f"), read("new.s")) == clean


def test_header_gives_the_default_and_sctype_picks_columns(cli):
    _, both = cli.extract("-s", "BLEU:2,TER:1")
    assert both.startswith("SCORES_TXT_BEGIN_0 0 2 12 BLEU:2,TER:1\n")
    cli.run(*CONVERT, "-r", "ref", "-n", "nbest")
    assert read("new.s") == read("s")
    for sctype in ("ter", "TER:3,BLEU:1"):
        cli.run(*CONVERT, "-s", sctype)
        cli.extract("-s", sctype, out="direct.")
        assert read("new.s") == read("direct.s")


def test_files_with_other_weights_need_a_choice(cli):
    cli.extract("-s", "BLEU:2,TER:1")
    cli.extract("-s", "BLEU,TER", out="2.")
    assert "choose with --sctype" in cli.refusal(*CONVERT, "-E", "f,2.f", "-R", "s,2.s")


def test_files_with_other_features(cli):
    cli.extract()
    write("nbest", NBEST.replace("TM0", "TM1"))
    assert cli.refusal(*CONVERT, "-r", "ref", "-n", "nbest") == "nbest: feature 2 is TM1_0 here, but TM0_0 in f"


@pytest.mark.parametrize(
    ("name", "pattern", "replacement", "message"),
    [
        ("f", r"(?s)-5 -1.*", "", "f:9: the file is cut short"),
        ("f", r"-3 -1 \n", "", "f:1: the header says 2 rows, but the block has 1"),
        ("f", r"-3 -1 ", "-3 ", "f:3: the row has 1 value, but its header says 2"),
        ("f", r"-3 -1 ", "-3 x ", "f:3: 'x' is not a finite number"),
        ("f", r"FEATURES_TXT_END_0\n", "", "f:4: expected FEATURES_TXT_END_0"),
        ("f", r"END_0\n", "END_0\n1 1\n", "f:6: the rows before this line are in no block"),
        ("f", r"\Z", "1 1\n", "f:12: the rows after this line are in no block"),
        ("f", r"1 2 2 LM0", "1 2 2 XX0", "f:5: this block's columns differ"),
        ("f", r"(?s)FEATURES_TXT_BEGIN_0 2.*", "", "s:9: has 2 rows of sentence 2 where f has no more blocks"),
        ("f", r"(?s).*", "", "f: the file is empty"),
        ("f", r"(?s).*", NBEST, "f:1: expected a line such as"),
        ("s", r"(?s)SCORES_TXT_BEGIN_0 2.*", "", "s: has no more blocks where f has 2 rows of sentence 2"),
        ("s", r"BEGIN_0 1", "BEGIN_0 7", "s:5: has 2 rows of sentence 7 where f has 2 rows of sentence 1"),
        ("s", r"1 2 9 BLEU\n.*\n", "1 1 9 BLEU\n", "s:5: has 1 row of sentence 1 where f has 2 rows"),
        ("s", r"\n7 7 ", "\n8 7 ", "s:3: a row holds numbers that cannot be statistics of BLEU"),
        ("s", r"BLEU", "TER", "s:1: has 9 columns, but TER has 3"),
        ("s", r"BLEU", "SEMPOS", "s:1: in the header: Moses' metric SEMPOS is not offered"),
    ],
    ids=lambda text: text[:24],
)
def test_damaged_text_files(cli, name, pattern, replacement, message):
    cli.extract()
    write(name, re.sub(pattern, replacement, read(name).decode(), count=1))
    assert cli.refusal(*CONVERT).startswith(message)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[:-25], "sentence 2 is cut short"),
        (lambda data: data.replace(b"0 1 2 2", b"0 1 99999999999 2"), "sentence 1 is cut short"),
        (lambda data: data.replace(np.float32(-5).tobytes(), np.float32("nan").tobytes()), "not a finite number"),
    ],
)
def test_damaged_binary_files(cli, damage, message):
    cli.extract("-b")
    write("f", damage(read("f")))
    assert message in cli.refusal(*CONVERT)


def test_swapped_files(cli):
    cli.extract()
    assert cli.refusal(*CONVERT, "-E", "s", "-R", "f") == "s:1: this is a score file, where a feature file belongs"

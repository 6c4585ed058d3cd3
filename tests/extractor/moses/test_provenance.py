"""Statistics record how they were made."""

import gzip
import os
import shutil
from pathlib import Path

import pytest

from tests.support import NBEST, REFERENCE, read, write

TUNERS = [("mert",), ("pro", "-w", "out"), ("kbmira", "-o", "out")]
BOTH = ("-F", "1.f,2.f", "-S", "1.s,2.s")


@pytest.fixture(autouse=True)
def _no_hypothesis_is_a_reference(cli):
    write("ref", REFERENCE.replace("\n", " as Always\n"))


def start_line(cli, command, *arguments):
    log = cli.run(*command, "-r", 1, "-F", "f", "-S", "s", *arguments).err
    return next(line for line in log.splitlines() if line.startswith("Start"))


@pytest.mark.parametrize("command", TUNERS, ids=lambda command: command[0])
@pytest.mark.parametrize(
    ("sctype", "made_with", "default"), [("METEOR", "jar:none,task:rank", "task:tune"), ("CHRF", "beta:0.5", "beta:2")]
)
@pytest.mark.parametrize("form", [(), ("-b",)], ids=["text", "binary"])
def test_the_formula_is_the_files_unless_it_is_given_anew(cli, command, sctype, made_with, default, form):
    cli.extract("-s", sctype, "-c", made_with, *form)
    untold, told, anew = (start_line(cli, command, "--scconfig", text) for text in ("", made_with, default))
    assert untold == told != anew


def test_settings_that_change_the_width_need_not_be_given_again(cli):
    cli.extract("-s", "CHRF,BLEU", "-c", "char_order:3")
    assert cli.mert("-s", "BLEU") == cli.mert("-s", "BLEU", "-c", "char_order:3")


def test_the_provenance_moves_with_the_file(cli):
    cli.extract("-s", "CHRF", "-c", "beta:1")
    write("moved/f", read("f"))
    write("moved/s", gzip.compress(read("s")))
    assert cli.mert(files=["moved/"]) == cli.mert("-c", "beta:1") != cli.mert("-c", "beta:2")


def test_new_rows_are_scored_as_the_earlier_ones_were(cli):
    lines = NBEST.splitlines(keepends=True)
    write("first", "".join(lines[::2]))
    write("second", "".join(lines[1::2]))
    settings = "-s", "TER,CHRF", "-c", "case:false,char_order:2"
    cli.extract(*settings, "-n", "first", out="1.")
    assert cli.extract("-n", "second", "-E", "1.f", "-R", "1.s") == cli.extract(*settings, out="whole.")
    assert read("s") == read("whole.s")


@pytest.mark.parametrize("command", [*TUNERS, ("extractor",)], ids=lambda command: command[0])
@pytest.mark.parametrize(
    ("other", "cause"),
    [
        (("-c", "case:false"), "case:false, not case:true"),
        (("-c", "smooth:exp"), "smooth:exp, not smooth:none"),
        (("-r", "other"), "other references"),
        (("-f", "0"), "factors:0, not factors:unset"),
        (("-l", "cat"), "another --filter"),
    ],
)
def test_files_that_disagree_are_both_named(cli, command, other, cause):
    write("other", REFERENCE)
    cli.extract(out="1.")
    cli.extract(*other, out="2.")
    files = ("-E", BOTH[1], "-R", BOTH[3]) if command == ("extractor",) else BOTH
    assert cli.refusal(*command, *files) == f"2.s: its BLEU was extracted with {cause} as in 1.s"


def test_files_that_differ_only_in_the_formula_join_once_it_is_given(cli):
    cli.extract(out="1.")
    cli.extract("-c", "smooth:exp", out="2.")
    assert cli.mert("-c", "smooth:exp", files=["1.", "2."]) == cli.mert(files=["2."])


def test_the_order_and_the_saving_of_references_make_no_difference(cli):
    write("other", REFERENCE)
    write("windows", "\ufeff" + REFERENCE.replace("\n", "\r\n"))
    cli.extract("-r", "ref,other", out="1.")
    cli.extract("-r", "windows,ref", out="2.")
    assert cli.mert(files=["1.", "2."]) == cli.mert(files=["1."])


def test_a_setting_cannot_change_statistics_that_are_made(cli):
    cli.extract("-s", "TER")
    assert cli.refusal("mert", "-F", "f", "-S", "s", "-c", "case:false").startswith(
        "s: its TER was extracted with case:true, not case:false; extract it again"
    )


def test_a_file_that_was_replaced_has_no_provenance(cli):
    cli.extract(out="1.")
    cli.extract(out="2.")
    cli.extract("-r", "init.opt", out="other.")
    cli.run("mert", *BOTH)
    for name in "fs":
        os.replace(f"other.{name}", f"2.{name}")
    assert Path(".2.s.provenance").exists()
    assert "Loaded 12 hypotheses" in cli.run("mert", *BOTH).err


def test_files_without_a_provenance_take_the_given_settings(cli):
    _, scores = cli.extract("-s", "CHRF", "-c", "beta:1")
    expected = cli.mert()
    write("s", scores)
    assert cli.mert("-c", "beta:1") == expected != cli.mert()


def test_the_jar_is_known_by_its_content_and_not_needed_for_tuning(cli, toy_meteor):
    shutil.copytree(toy_meteor, "copy")
    for out, jar in {"1.": toy_meteor, "2.": "copy", "3.": "none"}.items():
        cli.extract("-s", "METEOR", "-c", f"jar:{jar}", out=out)
    shutil.rmtree("copy")
    assert cli.mert(files=["2.", "1."]) == cli.mert(files=["1."])
    assert "jar:none, not jar:PATH" in cli.refusal("mert", "-F", "1.f,3.f", "-S", "1.s,3.s")


def test_a_file_never_makes_us_run_its_filter(cli):
    cli.extract("-s", "TER", "-l", "touch ran; cat", out="1.")
    os.unlink("ran")
    assert b"touch" not in read("1.s")
    assert "another --filter" in cli.refusal("extractor", "-r", "ref", "-n", "nbest", "-E", "1.f", "-R", "1.s")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (b'"format_version":1', b'"format_version":2', "has format version 2, which needs a newer multimert"),
        (b'"members"', b'"members', "this is not JSON"),
        (b'"checksums"', b'"sums"', "its account of how it was extracted is damaged"),
        (b'"case":"true"', b'"case":"maybe"', "its account of how it was extracted is damaged"),
    ],
)
def test_a_damaged_provenance_is_refused(cli, old, new, cause):
    cli.extract("-s", "TER")
    write("s", read("s").replace(old, new))
    message = cli.refusal("mert", "-F", "f", "-S", "s")
    assert message.startswith("s:")
    assert cause in message

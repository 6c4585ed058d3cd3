"""`score --errors`, `--align` and `--table`, `compare --changes`, and the same from Python."""

import json
import os
import pty
import subprocess
import termios
from random import Random

import jiwer
import pytest
import sacrebleu

import mert
from mert.reporting.columns import Screen
from tests.support import BIN, EXAMPLE, write

REFERENCES = (EXAMPLE / "dev.ref0").read_text().splitlines()


def noisy(seed):
    random = Random(seed)

    def spoilt(word):
        return random.choices([[word], [], ["x"], [word, "y"]], [60, 1, 1, 1])[0]

    return [" ".join(new for word in line.split() for new in spoilt(word)) for line in REFERENCES]


def write_lines(**files):
    for name, lines in files.items():
        write(name, "".join(f"{line}\n" for line in lines))


def shown(cli, reference, output, *options):
    """Returns the lines of `--align` that come before the table."""
    write_lines(r=[reference], o=[output])
    return cli.run("multimert score", "o", "-r", "r", "--align", *options).out.split("\n\nfile ")[0].splitlines()


@pytest.mark.parametrize(("metric", "process"), [("WER", jiwer.process_words), ("CER", jiwer.process_characters)])
def test_errors_are_jiwers_and_add_up_to_the_score(cli, metric, process):
    write_lines(r=REFERENCES, o=noisy(1))
    options = "-s", f"BLEU,{metric}", "--errors", 9999, "--align", "--json"
    bleu, found = json.loads(cli.run("multimert score", "o", "-r", "r", *options).out)
    expected = process(REFERENCES, noisy(1))
    separator = " " if metric == "WER" else ""
    pairs = [
        (operation, above, below)
        for sentence in found["alignments"]
        for operation, above, below in zip(*map(sentence.get, ("operations", "reference", "hypothesis")), strict=True)
    ]
    for kind in ("substitutions", "deletions", "insertions"):
        errors = found["errors"][kind]
        times = [error["times"] for error in errors]
        assert sum(times) == found[kind] == getattr(expected, kind)
        assert times == sorted(times, reverse=True)
        assert times[0] == pairs.count((kind[0].upper(), errors[0]["reference"], errors[0]["hypothesis"]))
    assert [separator.join(filter(None, sentence["hypothesis"])) for sentence in found["alignments"]] == noisy(1)
    wrong = sum(map(str.__ne__, REFERENCES, noisy(1)))
    assert found["errors"]["sentence_error_rate"] == pytest.approx(100 * wrong / len(REFERENCES))
    assert not {"errors", "alignments"} & set(bleu)
    assert mert.common_errors(noisy(1), REFERENCES, metric, top=9999).to_json() == found["errors"]
    assert [sentence.to_json() for sentence in mert.align(noisy(1), REFERENCES, metric)] == found["alignments"]


@pytest.mark.parametrize("setting", ["normalized", "no_punct"])
def test_ters_errors_add_up_to_sacrebleus_edits(setting):
    output, other = ((EXAMPLE / f"dev.ref{number}").read_text().splitlines()[:30] for number in (1, 2))
    references = list(zip(REFERENCES, other, strict=False))
    found = mert.common_errors(output, references, "TER", top=9999, settings=f"{setting}:true")
    errors = [*found.substitutions, *found.deletions, *found.insertions, *found.shifts]
    expected = sacrebleu.TER(**{setting: True}).corpus_score(output, [REFERENCES[:30], other])
    assert found.shifts
    assert sum(error.times for error in errors) == expected.num_edits


def test_ter_names_its_shifts(cli):
    assert shown(cli, "we left at noon last week", "Last week we left noon", "-s", "TER") == [
        "o, TER, sentence 0: 1 deletion, 1 shift",
        'shift "last week" from word 1 to word 4',
        "REF  we left at noon last week",
        "HYP  we left ** noon last week",
        "             D",
    ]


def test_columns_line_up_for_wide_characters_and_accents(cli):
    assert shown(cli, "古い 橋 cafe\u0301 は x", "古い cafe\u0301 abc y", "-s", "WER", "-c", "tokenize:none")[1:] == [
        "REF  古い 橋 cafe\u0301 は  x",
        "HYP  古い ** cafe\u0301 abc y",
        "          D       S   S",
    ]
    assert shown(cli, "a 橋e\u0301", "a橋e", "-s", "CER")[1:] == [
        "REF  a\u2423橋e\u25cc\u0301",
        "HYP  a*橋e*",
        "      D   D",
    ]


def test_a_recording_wraps(cli):
    words = [f"w{number}" for number in range(5000)]
    lines = shown(cli, " ".join(words), " ".join(words[:-1]), "-s", "WER")
    assert max(map(len, lines)) <= Screen().width
    assert [word for line in lines if line.startswith("REF") for word in line.split()[1:]] == words


def test_keys_and_alternatives(cli):
    write_lines(**{"r.trn": ["the { colour / color } red (u_2)", "a (u_1)"], "o.trn": ["a (u_1)", "the color (u_2)"]})
    lines = cli.run("multimert score", "o.trn", "-r", "r.trn", "-s", "WER", "--align").out.splitlines()
    assert lines[:3] == ["o.trn, WER, sentence u_2: 1 deletion", "REF  the color red", "HYP  the color ***"]
    assert lines[5] == "o.trn, WER, sentence u_1: correct"


def test_text_stays_text():
    output, reference = ["<b>x</b> \x1b[2J"], ["<i> y"]
    results = (
        mert.align(output, reference)[:1],
        mert.common_errors(output, reference),
        mert.changes(reference, output, reference, "WER"),
    )
    for result in results:
        assert "\\x1b[2J" in repr(result)
        assert "\x1b" not in repr(result) + result._repr_html_()
        assert "&lt;b&gt;x" in result._repr_html_()
        assert "<i>" not in result._repr_html_()


@pytest.mark.parametrize("no_colour", ["", "1"])
def test_a_terminal_gets_colour_and_its_own_width(cli, no_colour):
    write_lines(r=["we leave at noon and they stay"], o=["we live at noon and they stay"])
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 25))
    command = [BIN / "multimert", "score", "o", "-r", "r", "-s", "WER", "--align"]
    subprocess.run(command, stdout=theirs, env=os.environ | {"TERM": "xterm", "NO_COLOR": no_colour}, check=True)
    lines = os.read(ours, 4096).decode().splitlines()
    os.close(ours)
    os.close(theirs)
    assert lines[2] == ("HYP  we live  at noon and" if no_colour else "HYP  we \x1b[33mlive\x1b[0m  at noon and")


@pytest.mark.parametrize(("metric", "sign"), [("WER", -1), ("CHRF", 1)])
def test_changes_against_each_sentences_score(cli, metric, sign):
    def score(line, reference):
        return 100 * jiwer.wer(reference, line) if metric == "WER" else sacrebleu.sentence_chrf(line, [reference]).score

    old, new = noisy(2), noisy(3)
    write_lines(r=REFERENCES, old=old, new=new, groups=["a", "b"] * (len(old) // 2))
    options = "-s", f"{metric},BLEU", "--changes", 4, "--json", "--trials", 10, "--all", "--by", "groups"
    records = json.loads(cli.run("multimert compare", "old", "r", "new", "-r", "r", *options).out)
    _, found = (record["changes"] for record in records if "changes" in record)
    gains = [sign * (score(b, r) - score(a, r)) for a, b, r in zip(old, new, REFERENCES, strict=True)]
    assert found["different"] == sum(map(str.__ne__, old, new)) < found["sentences"]
    assert (found["better"], found["worse"]) == (sum(gain > 0 for gain in gains), sum(gain < 0 for gain in gains))
    for name, expected in {"gains": sorted(gains, reverse=True), "losses": sorted(gains)}.items():
        assert [gains[change["id"]] for change in found[name]] == pytest.approx(expected[:4])
    first = found["gains"][0]
    assert first["system_score"] == pytest.approx(score(first["system"], first["reference"]))
    assert mert.changes(old, new, REFERENCES, metric, top=4).to_json() == found


def test_changes_mark_characters_where_there_are_no_spaces():
    found = mert.changes(["今天老桥关闭了"], ["今天旧桥关闭了"], ["今天旧桥关闭"], "CHRF")
    assert repr(found).splitlines()[-3:] == [
        "baseline   今天老桥关闭了",
        "system     今天旧桥关闭了",
        "               ^^",
    ]


def test_changes_by_outside_scores_need_no_references(cli):
    write_lines(old=["a b", "c"], new=["a x", "c"], **{"comet/old": [0.5, 0.1], "comet/new": [0.25, 0.1]})
    options = "-s", "EXTERNAL@comet", "-c", "scores:comet", "--changes", 3
    assert cli.run("multimert compare", "old", "new", *options).out.splitlines()[-6:] == [
        "new against old: 1 of 2 sentences differ; by comet, 0 got better and 1 got worse",
        "",
        "sentence 0 got worse: comet 0.5000 -> 0.2500",
        "old        a b",
        "new        a x",
        "             ^",
    ]


def test_the_table_of_scores(cli):
    write_lines(r=["a b c d", "e f"], groups="xy", **{"exp/a/text": ["a b c", "e f"], "exp/b/text": ["a b c d", "x y"]})
    words = "exp/a/text", "exp/b/text", "gold=r", "-r", "r", "-s", "WER", "--by", "groups"
    assert cli.run("multimert score", *words, "--table", "tsv").out.splitlines() == [
        "system\tWER\tWER x\tWER y\tWER (mean)",
        "a\t16.67\t25.00\t0.00\t12.50",
        "b\t33.33\t0.00\t100.00\t50.00",
        "gold\t0.00\t0.00\t0.00\t0.00",
    ]
    latex = cli.run("multimert score", *words, "--table", "latex").out
    assert r"a & 16.67 & 25.00 & \textbf{0.00} & 12.50 \\" in latex
    assert f"multimert:{mert.__version__}" in latex
    records = json.loads(cli.run("multimert score", *words, "--json").out)
    assert [record["file"] for record in records[::4]] == ["exp/a/text", "exp/b/text", "gold"]


def test_refusals(cli):
    assert cli.refusal("multimert score", "ref", "-r", "ref", "--align").startswith("only WER, CER and TER can")
    assert cli.refusal("multimert score", "ref", "-r", "ref", "--json", "--table", "tsv").startswith("--table prints")
    assert cli.refusal("multimert compare", "ref", "ref,ref", "-r", "ref", "--changes", 1).startswith("--changes needs")
    with pytest.raises(mert.InputError, match="one metric"):
        mert.align(["a"], ["a"], "WER,CER")
    with pytest.raises(mert.InputError, match="case:false"):
        mert.align([line.upper() for line in REFERENCES], [line.lower() for line in REFERENCES])

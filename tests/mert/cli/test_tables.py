"""Tables of systems for a paper: the rows' names, bold type, signatures, and LaTeX that compiles."""

import json
import shutil
import subprocess

import pytest

from mert import __version__
from mert.reporting.short_names import short_names
from tests.support import write

ODD_NAME = r"[w/o] a_b & 5% #1 $x^2$ {~} <\end> a--b|*"


@pytest.fixture
def systems(cli):
    write("gold", "a b c d\n" * 20)
    write("exp/poor/text", "a x x d\n" * 20)
    write("exp/good/text", "a b c x\n" * 20)
    write("exp/lr=1/text", "x b c d\n" * 20)


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        ("exp/a/decode/text exp/b/decode/text", "a b"),
        ("wmt/test.en-de.UEdin.de wmt/test.en-de.GPT-3.5.de", "UEdin GPT-3.5"),
        ("out/base.txt /other/place/new.txt", "base new"),
        ("lr0.1 lr0.5", "lr0.1 lr0.5"),
        ("e/a/dev e/b/dev e/a/test", "a/dev b/dev a/test"),
        ("out out.tuned", "out out.tuned"),
        ("text new/text", "text new/text"),
        ("../text ./text", "../text ./text"),
        ("e/a.txt e/b.txt e/a.txt", "a b a"),
        ("e/only.txt", "only.txt"),
    ],
)
def test_short_names(paths, names):
    assert short_names(paths.split()) == names.split()


def test_markdown_has_names_the_best_in_bold_and_signatures(cli, systems):
    words = "exp/poor/text", "beam=5=exp/good/text", "exp/lr=1/text", "-r", "gold", "-s", "WER"
    table, signature = cli.run("multimert compare", *words, "--table", "markdown").out.split("\n\n")
    rows = [list(map(str.strip, line.strip("|").split("|"))) for line in table.splitlines()]
    assert rows[2:] == [["poor", "50.00"], ["beam=5", r"**25.00\***"], ["lr=1", r"**25.00\***"]]
    assert signature == rf"WER\|case:true\|references:1\|multimert:{__version__}" + "\n"
    records = json.loads(cli.run("multimert compare", *words, "--json").out)
    assert [record["system"] for record in records] == ["exp/poor/text", "beam=5", "exp/lr=1/text"]


def test_two_systems_cannot_share_a_name(cli, systems):
    message = cli.refusal("multimert compare", "x=exp/poor/text", "x=exp/good/text", "-r", "gold")
    assert message.startswith("exp/poor/text and exp/good/text are both named x")


def test_outside_scores_are_headed_by_their_tag(cli):
    for name, score in {"old": 0.25, "new": 0.5}.items():
        write(name, "a\nb\n")
        write(f"comet/{name}", f"{score}\n{score}\n")
    words = "old", "new", "-s", "EXTERNAL@comet", "-c", "scores:comet", "--table", "latex"
    lines = cli.run("multimert compare", *words).out.splitlines()
    assert lines[2:6] == [r"system & comet \\", r"\midrule", r"old & 0.2500 \\", r"new & \textbf{0.5000} \\"]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles(cli, systems):
    write("groups", "a_1\n(b)&\n" * 10)
    words = f"{ODD_NAME}=exp/poor/text", "exp/good/text", "-r", "gold", "-s", "WER,CHRF++", "--by", "groups"
    table = cli.run("multimert compare", *words, "--table", "latex").out
    assert f"multimert:{__version__}" in table
    start = r"\documentclass{article}\usepackage{booktabs}\begin{document}\begin{table}\centering"
    write("paper.tex", f"{start}\n{table}\\end{{table}}\\end{{document}}\n")
    done = subprocess.run(["pdflatex", "-interaction=nonstopmode", "paper.tex"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert "Output written on paper.pdf" in done.stdout


def test_compare_logs_the_signatures_that_score_prints(cli, systems):
    words = "exp/poor/text", "exp/good/text", "-r", "gold", "-s", "BLEU,WER"
    signatures = cli.run("multimert score", *words).out.splitlines()[-2:]
    assert all(signature.endswith("|references:1") for signature in signatures)
    assert cli.run("multimert compare", *words).err.splitlines()[-2:] == signatures

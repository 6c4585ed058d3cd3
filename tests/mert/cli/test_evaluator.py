import re

import numpy as np
import pytest
from sacrebleu.metrics import BLEU, TER

from mert.significance import central_interval, resampled_scores
from tests.support import EXAMPLE, NBEST, REFERENCE, listed, metric_named, write

LINES = NBEST.splitlines(keepends=True)
EVALUATE = ("evaluator", "-R", "ref")


def test_scores_equal_sacrebleus(cli):
    paths = [EXAMPLE / f"test.ref{number}" for number in range(3)]
    hypotheses, *references = (path.read_text().splitlines() for path in paths)
    bleu = BLEU(tokenize="none", force=True).corpus_score(hypotheses, references).score / 100
    ter = 1 - TER().corpus_score(hypotheses, references).score / 100
    printed = cli.run(
        "evaluator", "-C", paths[0], "-R", listed(*paths[1:]), "-s", "BLEU", "-s", "TER", "-s", "BLEU:3,TER"
    )
    assert printed.out == f"BLEU\t{bleu:.4f}\nTER\t{ter:.4f}\nBLEU:3,TER\t{(3 * bleu + ter) / 4:.4f}\n"
    assert f"negTER = {ter:.6f}" in printed.err


def test_options_apply_to_the_metric_before_them(cli):
    write("upper", REFERENCE.upper() + "\n\n")
    printed = cli.run(*EVALUATE, "-C", "upper,ref", "-s", "TER", "-s", "BLEU", "-c", "case:false").out
    assert printed == "upper\tTER\t0.0000\nupper\tBLEU\t1.0000\nref\tTER\t1.0000\nref\tBLEU\t1.0000\n"
    assert cli.run(*EVALUATE, "-C", "upper", "-l", "tr A-Z a-z").out == "1.0000\n"


def test_a_list_is_scored_by_its_first_hypotheses(cli):
    write("reversed", "".join(LINES[::-1]))
    assert cli.run(*EVALUATE, "-n", "nbest,reversed", "-s", "TER").out == "nbest\t0.7143\nreversed\t1.0000\n"


def test_bootstrap_is_repeatable(cli):
    write("mixed", "".join(LINES[1:]))
    first, again, other = (cli.run(*EVALUATE, "-n", "mixed", "-b", 200, "-r", seed).out for seed in (-1, -1, 2))
    assert first == again != other
    mean, low, high = map(float, re.fullmatch(r"(\d\.\d{4})\t\[(\d\.\d{4}),(\d\.\d{4})\]\n", first).groups())
    assert low < mean < high


def test_bootstrap_interval_is_that_of_a_mean():
    edits = np.random.default_rng(1).uniform(0, 100, 400)
    statistics = np.column_stack([edits, np.full(400, 100), edits]).astype(np.float32)
    mean, margin = 1 - edits.mean() / 100, 1.96 * edits.std() / 100 / 20
    interval = central_interval(resampled_scores(statistics[None], metric_named("TER").scores, 1, 4000))
    assert interval == pytest.approx((mean - margin, mean + margin), abs=0.1 * margin)


@pytest.mark.parametrize(
    ("content", "arguments", "message"),
    [
        ("one\n", ("-C", "ref,bad"), "bad: has 1 line, but ref has 3"),
        (REFERENCE + "more\n", ("-C", "bad"), "bad: has 4 lines, but ref has 3"),
        ("".join(LINES[:2] + LINES[4:]), ("-n", "bad"), "bad: the list has no hypothesis for sentence 1"),
        ("".join(LINES[:4]), ("-n", "bad"), "bad: the list has no hypothesis for sentence 2"),
        ("", ("-n", "nbest", "-C", "ref"), "give references with -R, and either"),
        ("", ("-C", "ref", "-c", "case:false", "-s", "TER"), "--scconfig applies to the --sctype before it"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_refusals(cli, content, arguments, message):
    write("bad", content)
    assert cli.refusal(*EVALUATE, *arguments).startswith(message)


def test_a_value_for_each_line(cli):
    write("mixed", "".join(LINES[1:]))
    assert cli.run(*EVALUATE, "-n", "mixed", "-s", "WER", "--segments").out == "1.0000\n0.7143\n0.7143\n"
    add_one = (6 / 8 * 4 / 7 * 3 / 6 * 2 / 5) ** 0.25
    assert cli.run(*EVALUATE, "-n", "mixed", "--segments").out.split()[1] == f"{add_one:.4f}"

"""Values at the edge of what a float, an integer or a path can hold."""

import json

import numpy as np
import pytest

import mert
from tests.support import read, write

HUGE = "9" * 5000
STUDY = 'objectives = ["BLEU"]\n[tune]\nlists = "nbest"\nreferences = "ref"\n'
WORSE, BETTER = "we left", "we left at six today"


@pytest.mark.parametrize(
    ("command", "content", "cause"),
    [
        (
            ("multimert rerank", "nbest", "-w", "odd"),
            f'{{"format_version": 1, "weights": {{"a": {HUGE}}}}}',
            "too long",
        ),
        (("multimert rerank", "nbest", "-w", "odd"), f'{{"format_version": {HUGE}}}', "too long"),
        (("multimert tune", "odd", "-r", "ref"), f'{{"id": 0, "text": "a", "score": {HUGE}}}', "too large"),
        (("multimert tune", "odd", "-r", "ref"), f'{{"id": {HUGE}, "text": "a", "score": 1}}', "too large"),
        (("multimert study", "odd", "-o", "out"), f"seeds = {HUGE}\n{STUDY}", "digits"),
        (("multimert study", "odd", "-o", "out"), STUDY.replace('"ref"', r'"r\u0000f"'), "NUL"),
        (("multimert study", "odd", "-o", "out"), f'scconfig = "jar:a\\u0000"\n{STUDY}', "NUL"),
        (("multimert-decode", "-f", "odd"), "[candidates]\nnb\0st\n[weight]\nLM0= 1\n", "NUL"),
    ],
    ids=range(8),
)
def test_huge_integers_and_nul_characters_are_refused_by_file(cli, command, content, cause):
    write("odd", content)
    message = cli.refusal(*command)
    assert message.startswith("odd:")
    assert cause in message
    assert len(message) < 300


def test_a_nul_in_merge_init(cli):
    write("merge.init", "BLEU 1 feature\0file scores\n")
    assert cli.refusal("mert", "-s", "MERGE").startswith("merge.init:1: ")


@pytest.mark.parametrize("command", ["mert", "pro", "kbmira"])
def test_a_count_that_would_swallow_the_others_is_refused(cli, command):
    _, scores = cli.extract()
    write("s", scores.replace("7 7 6 6", "7 1e23 6 6", 1))
    assert cli.refusal(command, "-F", "f", "-S", "s") == "s:3: a row holds numbers that cannot be statistics of BLEU"


def write_list(low, high):
    rows = [{"id": 0, "text": WORSE, "prob": low}, {"id": 0, "text": BETTER, "prob": high}]
    write("list.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    write("list.txt", "".join(f"0 ||| {row['text']} ||| prob= {row['prob']!r}\n" for row in rows))
    write("ref", BETTER)


@pytest.mark.parametrize("optimizer", ["steady", "mert", "pro", "mira"])
@pytest.mark.parametrize(("low", "high"), [(1e-41, 3e-40), (-3e38, 3e38)])
def test_weights_are_finite_for_any_feature_that_a_float_holds(cli, optimizer, low, high):
    write_list(low, high)
    cli.run("multimert tune", "list.jsonl", "-r", "ref", "--optimizer", optimizer)
    assert np.isfinite(json.loads(read("weights.json"))["weights"]["prob"])
    assert cli.run("multimert rerank", "list.jsonl").out == f"{BETTER}\n"


@pytest.mark.parametrize(("low", "high"), [(1e-60, 1e-50), (1e9, 1e9 + 1)])
def test_a_feature_that_floats_would_flatten_is_refused_by_name(cli, low, high):
    write_list(low, high)
    for command in [("multimert tune", "list.jsonl"), ("multimert tune", "list.txt"), ("extractor", "-n", "list.txt")]:
        assert "the values of the feature prob" in cli.refusal(*command, "-r", "ref")
    with pytest.raises(ValueError, match="the values of the feature 0 are too small or too close"):
        mert.tune([[WORSE, BETTER]], [[[low], [high]]], [BETTER])

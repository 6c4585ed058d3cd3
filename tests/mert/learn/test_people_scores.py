"""Judgments as scores, and shared tasks' folders."""

import importlib
import json
import os
from itertools import combinations

import numpy as np
import pytest

from mert.learn.agreement import calibrated_accuracy, system_accuracy
from mert.learn.shared_tasks import standard_of
from tests.support import write

SYSTEMS = ["a", "b", "c", "d", "refA"]
needs_mt_metrics_eval = pytest.mark.skipif(
    "MT_METRICS_EVAL" not in os.environ, reason="needs mt-metrics-eval: set MT_METRICS_EVAL to its folder"
)


def random_scores(seed):
    random = np.random.default_rng(seed)
    human = random.integers(3, size=(5, 12)).astype(float)
    scores = (human + random.normal(scale=0.4, size=human.shape)).round(1)
    human[random.random(human.shape) < 0.2] = np.nan
    human[:, 3] = np.nan
    return scores, human


@pytest.mark.parametrize("seed", range(5))
def test_calibrated_accuracy_against_trying_each_threshold(seed):
    scores, human = random_scores(seed)
    sentences = [
        [(ours, theirs) for ours, theirs in zip(*pair, strict=True) if theirs == theirs]
        for pair in zip(scores.T, human.T, strict=True)
    ]
    gaps = [np.array([np.subtract(*pair) for pair in combinations(rated, 2)]) for rated in sentences if len(rated) > 1]

    def accuracy(threshold):
        return np.mean(
            [np.mean(np.sign(gap[:, 0]) * (abs(gap[:, 0]) > threshold) == np.sign(gap[:, 1])) for gap in gaps]
        )

    assert calibrated_accuracy(scores, human) == pytest.approx(max(map(accuracy, [0, *abs(np.vstack(gaps)[:, 0])])))


@needs_mt_metrics_eval
@pytest.mark.parametrize("seed", range(5))
def test_the_accuracies_are_mt_metrics_evals(seed, monkeypatch):
    monkeypatch.syspath_prepend(os.environ["MT_METRICS_EVAL"])
    stats = importlib.import_module("mt_metrics_eval.stats")
    scores, human = random_scores(seed)
    gold = [None if np.isnan(score) else score for score in human.ravel()]
    theirs, *_ = stats.KendallWithTiesOpt(gold, scores.ravel(), num_sys=5, average_by="item", sample_rate=1.0)
    assert calibrated_accuracy(scores, human) == pytest.approx(theirs)
    agreeing, pairs = stats.Agreement(np.nanmean(human, axis=1), scores.mean(axis=1))
    assert system_accuracy(scores.mean(axis=1), dict(enumerate(np.nanmean(human, axis=1)))) == agreeing / pairs


def write_task(pairs=("en-de", "zh-en"), count=60):
    """People's score is the sum of two submitted metrics. The first pair also has a third."""
    random = np.random.default_rng(1)
    for pair in pairs:
        first, second = random.normal(size=(2, len(SYSTEMS), count))
        files = {f"human-scores/{pair}.mqm": first + second, f"human-scores/{pair}.da-sqm": -first}
        files |= {
            f"metric-scores/{pair}/{name}": scores for name, scores in {"One-src": first, "Two-src": second}.items()
        }
        files |= {f"metric-scores/{pair}/Rare-src": first} if pair == pairs[0] else {}
        for name, scores in files.items():
            rows = (f"{system}\t{score}\n" for system, row in zip(SYSTEMS, scores, strict=True) for score in row)
            write(f"task/{name}.seg.score", "".join(rows))
        for name in [f"references/{pair}.refA", *(f"system-outputs/{pair}/{system}" for system in SYSTEMS)]:
            write(f"task/{name}.txt", "a b c\n" * count)


def test_a_shared_tasks_folder_from_agreement_to_reranking(cli):
    write_task()
    table = cli.run("multimert correlate", "task", "-l", "en-de", "--submitted", "one*").out
    (row,) = (line.split("\t") for line in table.splitlines()[1:])
    assert (row[:2], row[7]) == (["task/en-de", "One-src"], str(60 * 6))  # refA is not ranked
    assert 0.35 < float(row[2]) < 0.65

    learned = cli.run("multimert learn", "task", "--submitted", "*-src")
    assert "Rare-src is left out, as task/zh-en lacks" in learned.err
    assert float(learned.out.splitlines()[3].split()[-1]) > 0.95
    table = cli.run("multimert correlate", "task", "-l", "zh-en", "-s", "LEARNED", "-c", "model:model.json").out
    assert float(table.splitlines()[1].split("\t")[2]) > 0.95

    rows = [
        {"id": 0, "text": text, "One-src": one, "two-src": two} for text, one, two in [("x", 1, 0), ("y", 0.7, 0.7)]
    ]
    write("list.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    assert cli.run("multimert rerank", "list.jsonl", "-w", "model.json").out == "y\n"

    # Read as error scores, the same columns get weights of the other sign, and so rank alike.
    cli.run("multimert learn", "task", "-s", "EXTERNAL@one-src,EXTERNAL@two-src", "-c", "better:lower")
    assert cli.run("multimert rerank", "list.jsonl", "-w", "model.json").out == "y\n"


def test_our_own_layout_may_hold_scores(cli):
    write("set/ref.txt", "a b\nc d\n")
    for system, (output, scores) in {"x": ("a b\nc x\n", "90\nNone\n"), "y": ("a x\nc d\n", "40\n70\n")}.items():
        write(f"set/systems/{system}", output)
        write(f"set/human/{system}", scores)
    row = cli.run("multimert correlate", "set", "-s", "WER").out.splitlines()[1].split("\t")
    assert (row[2], row[7], row[8]) == ("1.0000", "1", "1.0000")


def write_wmt24(folder, suffix=".txt"):
    """People and refB prefer `good`; refA and the crowd prefer `poor`. MSLC is the task's outlier."""

    def write_texts(name, field, text):
        line = json.dumps({"doc_id": "d", "segment_id": 7, field: text}) if suffix == ".jsonl" else text
        write(f"{folder}/{name}{suffix}", f"{line}\n")

    write_texts("sources/en-de", "source", "x y")
    for name, text in {"refA": "c d", "refB": "a b"}.items():
        write_texts(f"references/en-de.{name}", "target", text)
    for name, text in {"good": "a b", "poor": "c d", "MSLC": "x y"}.items():
        write_texts(f"system-outputs/en-de/{name}", "hypothesis", text)
    write(f"{folder}/human-scores/en-de.mqm.seg.score", "good 0\npoor -5\nMSLC -25\nrefA -1\n")
    write(f"{folder}/human-scores/en-de.esa.seg.score", "good 10\npoor 90\n")


@pytest.mark.parametrize("suffix", [".txt", ".jsonl"])
@pytest.mark.parametrize(
    ("options", "tau", "pairs", "said"),
    [
        ([], "1.0000", "1", "the reference refB and the scores mqm, without the outliers MSLC"),
        (["--reference-name", "refA"], "-1.0000", "1", "the reference refA"),
        (["--human", "esa"], "-1.0000", "1", "the scores esa\n"),
        (["--keep-outliers"], "0.6667", "3", "the scores mqm\n"),
    ],
)
def test_a_task_has_its_standard_choices_and_an_option_for_each(cli, suffix, options, tau, pairs, said):
    write_wmt24("wmt24", suffix)
    done = cli.run("multimert correlate", "wmt24/", "-s", "WER", "-s", "UNTRANSLATED", *options)
    row = done.out.splitlines()[1].split("\t")
    assert (row[2], row[7]) == (tau, pairs)
    assert said in done.err


def test_an_unknown_task_with_several_references_asks(cli):
    write_wmt24("ours")
    message = cli.refusal("multimert correlate", "ours", "-s", "WER")
    assert message.startswith("ours/en-de: has the references refA, refB, and none is known to be the task's")
    assert message.endswith("choose one with --reference-name NAME")


@needs_mt_metrics_eval
def test_the_standards_are_mt_metrics_evals(monkeypatch):
    monkeypatch.syspath_prepend(os.environ["MT_METRICS_EVAL"])
    for task, pairs in importlib.import_module("mt_metrics_eval.meta_info").DATA.items():
        for pair, theirs in pairs.items():
            ours = standard_of(task, pair)
            assert ours.reference == theirs.std_ref
            assert ours.human == theirs.std_gold.get("seg", ours.human)
            assert set(ours.outliers.split()) == theirs.outlier_systems - {"synthetic_ref"}

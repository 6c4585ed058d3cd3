"""Consensus: its kernels, `rerank --mbr`, `tune --consensus` and the API."""

import json
from pathlib import Path
from random import Random

import fastchrf
import numpy as np
import pytest
from sacrebleu.metrics import CHRF

import mert
from tests.support import read, write

TUNE, RERANK = "multimert tune", "multimert rerank"
WORDS = ["a", "an", "ban", "banana", "and,", "Ana", "né", "(b)"]


def samples(seed, sentences=6, most=19, least_words=0):
    random = Random(seed)
    sizes = [random.randint(1, most) for _ in range(sentences)]
    return [[" ".join(random.choices(WORDS, k=random.randint(least_words, 9))) for _ in range(size)] for size in sizes]


def naive(lists, score):
    return [
        pytest.approx([np.mean([score(text, rival) for rival in texts]) for text in texts], abs=1e-6) for texts in lists
    ]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("metric", "oracle"), [("CHRF", CHRF()), ("CHRF++", CHRF(word_order=2))])
def test_chrf_is_sacrebleus(metric, oracle, seed):
    lists = samples(seed)
    assert mert.consensus_scores(lists, metric) == naive(lists, lambda a, b: oracle.sentence_score(a, [b]).score / 100)


@pytest.mark.parametrize("metric", ["BLEU", "TER", "WER", "CER", "GTM", "RIBES", "BLEU:2,TER:1", "METEOR"])
def test_any_metric_gives_its_segment_scores(metric):
    lists, settings = samples(1, 3, 6, least_words=1), "case:false" + ",jar:none" * (metric == "METEOR")
    expected = naive(
        lists, lambda a, b: mert.segment_scores([a], [b], metric, settings=settings + ",normalize:none")[0]
    )
    assert mert.consensus_scores(lists, metric, settings=settings) == expected


def test_chrf_is_fastchrfs_also_aggregated():
    lists = samples(4, least_words=4)
    pairwise = [np.mean(scores, axis=1) / 100 for scores in fastchrf.pairwise_chrf(lists, lists)]
    assert mert.consensus_scores(lists) == list(map(pytest.approx, pairwise))
    aggregated = [np.array(scores) / 100 for scores in fastchrf.aggregate_chrf(lists, lists)]
    assert mert.consensus_scores(lists, aggregate=True) == list(map(pytest.approx, aggregated))


def test_a_function_is_a_metric_and_keys_come_back():
    def same_start(text, references):
        return float(text[0] == references[0][0])

    assert mert.mbr({7: ["ab", "b", "bc"], "u": ["x"]}, same_start) == {7: "b", "u": "x"}
    assert mert.consensus_scores([{"id": "u", "text": text} for text in ("a", "b")], same_start) == {"u": [0.5, 0.5]}


def test_samples_in_one_file_or_in_many_and_repeats_count(cli):
    write("samples", "\ufeffa b c\r\nx y z\r\nx y z\r\nd e\r\nd e f\r\n\r\n\r\n")
    assert cli.run(RERANK, "samples", "--samples", 3, "--mbr", "WER").out == "x y z\nd e\n"
    for name, text in {"a": "a b c\nd e\n", "b": "x y z\nd e f\n", "c": "x y z\n\n", "short": "x\n"}.items():
        write(name, text)
    assert cli.run(RERANK, "a", "b", "c", "--samples", 1, "--mbr", "WER").out == "x y z\nd e\n"
    assert cli.refusal(RERANK, "a", "short", "--samples", 1, "--mbr", "WER").startswith(
        "short: has 1 line, not 1 for each of the 2"
    )
    assert cli.refusal(RERANK, "samples", "--samples", 4, "--mbr", "WER").startswith(
        "samples: has 5 lines, not 4 for each"
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--mbr", "TER", "--aggregate"], "only CHRF and CHRF++ can aggregate"),
        (["--mbr", "EXTERNAL", "-c", "field:LM0"], "EXTERNAL needs more than two texts"),
        (["--mbr", "CHRF", "-w", "w"], "--mbr uses no weights"),
        (["--aggregate"], "--aggregate and --scconfig go with --mbr"),
    ],
)
def test_refusals(cli, options, message):
    assert cli.refusal(RERANK, "nbest", *options).startswith(message)


def test_tuned_consensus_is_stored_and_reranks_as_it_tuned(cli):
    random, references, rows = Random(1), [], []
    for sentence in range(80):
        references.append(words := random.choices("abcdefgh", k=12))
        for rank in range(8):
            text = " ".join(word if random.random() > 0.2 else random.choice("stuvwxyz") for word in words)
            rows.append(json.dumps({"id": sentence, "text": text, "score": -rank / 2}) + "\n")
    write("list", "".join(rows))
    write("mixed", "".join(sorted(rows, key=lambda row: -json.loads(row)["score"])))
    write("ref", "".join(" ".join(words) + "\n" for words in references))
    cli.run(TUNE, "list", "-r", "ref", "-s", "WER", "--consensus", "CER", "-c", "CER.case:false")
    stored, texts = json.loads(read("weights.json")), cli.run(RERANK, "mixed").out.splitlines()
    assert list(stored["weights"]) == ["score", "#consensus", "#weighted-consensus"]
    assert stored["derived"]["consensus"]["log_probability"] == {"score": pytest.approx(8 / 1.75)}
    assert mert.score(texts, mert.read_references("ref"), "WER") == pytest.approx(stored["score"])
    assert stored["score"] > 0.92
    assert mert.rerank(mert.read_list("list"), mert.load_weights("weights.json")) == texts

    stored["derived"]["consensus"]["metrics"][0]["filter"] = "touch ran"
    write("weights.json", json.dumps(stored))
    assert cli.run(RERANK, "list").out.splitlines() == texts
    assert not Path("ran").exists()


def test_keyed_samples_join_by_key_and_ids_with_gaps_are_keys(cli):
    write("a", "utt_1 we leave\nutt_2 she pays\n")
    write("b", "utt_2 she plays\nutt_1 we live\n")
    write("both", "utt_2 she plays\nutt_2 she plays\nutt_2 she\nutt_1 we lie\nutt_1 we live\nutt_1 we live\n")
    assert cli.run(RERANK, "a", "b", "b", "--samples", 1, "--mbr", "WER").out == "utt_1 we live\nutt_2 she plays\n"
    assert cli.run(RERANK, "both", "--samples", 3, "--mbr", "WER").out == "utt_2 she plays\nutt_1 we live\n"
    write("gaps", '{"id": 3, "text": "a"}\n{"id": 9, "text": "b"}\n')
    assert cli.run(RERANK, "gaps", "--mbr", "CHRF").out == "3 a\n9 b\n"

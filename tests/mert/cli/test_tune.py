"""`multimert tune` and `multimert rerank`."""

import json
import lzma
import re
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from sacrebleu.metrics import BLEU, CHRF, TER

import mert
from mert.optimize.oracle import oracle_totals
from tests.support import EXAMPLE, NBEST, REFERENCE, metric_named, random_pool, read, write

TUNE, RERANK = "multimert tune", "multimert rerank"
RAW_REFERENCES = ["The bridge (built in 1901) was closed, sadly.", "My sister's violin costs $3,000.50!"]
RAW_BEAMS = [
    (0, "the road (built in 1901) is closed.", -1.0, -900.0),
    (0, "The Bridge (built in 1901) was closed, alas.", -2.0, -300.0),
    (1, "My sister's piano is $3,000.", -1.0, -800.0),
    (1, "my sister's violin costs $3,000.50.", -1.5, -100.0),
]


def figures(printed):
    """By metric, and then by column."""
    header, *rows = (re.split("  +", line) for line in printed.split("\n\n")[0].splitlines())
    return {row[0]: dict(zip(header[1:], row[1:], strict=True)) for row in rows}


def write_beams(beams, names=("model", "lm")):
    write("beams", "".join(json.dumps(dict(zip(("id", "text", *names), beam, strict=True))) + "\n" for beam in beams))


@pytest.mark.parametrize("optimizer", ["mert", "pro", "mira"])
def test_the_figures_are_sacrebleus_and_rerank_gives_them(cli, optimizer):
    write_beams(RAW_BEAMS)
    write("ref", "\n".join(RAW_REFERENCES))
    printed = figures(cli.run(TUNE, "beams", "-r", "ref", "-s", "BLEU,TER,CHRF++", "--optimizer", optimizer).out)
    chosen = cli.run(RERANK, "beams", "-w", "weights.json").out.splitlines()
    assert chosen == [beam[1] for beam in RAW_BEAMS[1::2]]
    for name, oracle in {"BLEU": BLEU(), "TER": TER(), "CHRF++": CHRF(word_order=2)}.items():
        stages = {
            "before": [beam[1] for beam in RAW_BEAMS[::2]],
            "best feature": chosen,
            "tuned": chosen,
            "oracle": chosen,
        }
        assert printed[name] == {
            stage: f"{oracle.corpus_score(texts, [RAW_REFERENCES]).score:.2f}" for stage, texts in stages.items()
        }


@pytest.mark.parametrize("sctype", ["WER", "CER", "PER", "CDER", "CHRF", "CER:2,PER:1"])
@pytest.mark.parametrize("optimizer", ["validated", "mert", "pro", "mira"])
def test_every_metric_works_in_every_optimiser(cli, sctype, optimizer):
    cli.run(TUNE, "nbest", "-r", "ref", "-s", sctype, "--optimizer", optimizer)
    assert cli.run(RERANK, "nbest").out == REFERENCE


def test_bleu_without_a_matching_four_gram_is_smoothed_as_in_sacrebleu(cli):
    write_beams([(0, "a b x c d y e", 1, 1)])
    write("ref", "a b c d e")
    expected = BLEU().corpus_score(["a b x c d y e"], [["a b c d e"]]).score
    assert figures(cli.run(TUNE, "beams", "-r", "ref").out)["BLEU"]["before"] == f"{expected:.2f}"


def test_derived_and_fixed_features_are_stored_and_matched_by_name(cli):
    write_beams([(0, "a", -1, 5), (0, "a b c d", -2, 5), (1, "", -1, 5), (1, "e f g h", -8, 5)])
    write("ref", "a b c d\ne f g h\n")
    cli.run(TUNE, "beams", "-r", "ref", "--add-length", "--per-length", "model", "--fix", "model=2,lm=0", "-o", "w")
    stored = json.loads(read("w"))
    assert stored["derived"] == {
        "rank": False,
        "lexicon": None,
        "length": True,
        "per_length": ["model"],
        "unit": "words",
        "total": False,
        "consensus": None,
    }
    assert (stored["objective"], stored["score"], stored["weights"]["model"]) == ("BLEU", 1, 2)
    assert stored["weights"]["#words"] > 0.5
    write("table", "lm,extra,text,id,model\n5,1,x,0,-1\n5,1,x y z,0,-3\n")
    assert cli.run(RERANK, "table", "-w", "w").out == "x y z\n"
    write("table", "text,id,model\nx,0,-1\n")
    assert cli.run(RERANK, "table", "-w", "w").out == "x\n"  # since `lm` has no weight
    write("table", "text,id,lm\nx,0,-1\n")
    assert cli.refusal(RERANK, "table", "-w", "w").startswith("table:2: there is no feature model")


def test_weights_of_format_version_1(cli):
    write_beams([(0, "a", -1, 0), (0, "abcd", -2, 0), (1, "abc", -9, 0), (1, "a", -1, 0)])
    assert cli.run(RERANK, "beams", "-w", Path(__file__).with_name("weights-v1.json")).out == "abcd\na\n"


def test_cross_validation_shows_overfitting(cli):
    random = np.random.default_rng(1)
    write_beams(
        [(at // 8, "x", *random.normal(size=21)) for at in range(240)], ["reward", *map("f{}".format, range(20))]
    )
    printed = cli.run(TUNE, "beams", "-s", "EXTERNAL", "-c", "field:reward", "--folds", 3, "--optimizer", "mert").out
    tuned, held_out, oracle = (float(figures(printed)["EXTERNAL"][stage]) for stage in ("tuned", "held out", "oracle"))
    assert abs(held_out) < 0.45 < tuned < oracle
    assert "reward" not in json.loads(read("weights.json"))["weights"]


def test_a_minimised_scores_oracle_is_its_lowest(cli):
    write_beams([(0, "a", 1, 5), (0, "b", 2, 3), (0, "c", 3, 9)])
    printed = figures(cli.run(TUNE, "beams", "-s", "EXTERNAL:-1", "-c", "field:lm").out)
    assert (printed["EXTERNAL"]["before"], printed["EXTERNAL"]["oracle"]) == ("5.0000", "3.0000")


@pytest.mark.parametrize("sctype", ["WER", "BLEU"])
def test_the_oracle_equals_enumeration(sctype):
    random, metric = np.random.default_rng(1), metric_named(sctype)
    pool = random_pool(random, metric, lambda rows: random.normal(size=(rows, 1)), sentences=5, most_rows=5)
    best = max(metric.score(sum(rows)) for rows in product(*np.split(pool.statistics, pool.offsets[1:-1])))
    assert metric.score(oracle_totals(pool, metric)) == best


def test_nemos_manifest_gives_the_references(cli):
    write("beams.tsv", "a b\t-1\na c\t-2\nd\t-1\nd e\t-3\n")
    write("manifest.json", '{"audio_filepath": "1.wav", "text": "a c"}\n{"audio_filepath": "2.wav", "text": "d e"}\n')
    for option in ("--manifest", "-r"):
        printed = figures(cli.run(TUNE, "beams.tsv", option, "manifest.json", "-s", "WER").out)["WER"]
        assert (printed["before"], printed["tuned"]) == ("50.00", "0.00")
    assert cli.run(RERANK, "beams.tsv", "--manifest", "manifest.json").out == "a c\nd e\n"


def test_sparse_weights(cli):
    write("nbest", re.sub(r"LM0= \S+ TM0= -(\d)", r"LM0= 1 cost_\1= 1", NBEST))
    cli.run(TUNE, "nbest", "-r", "ref", "--optimizer", "pro")
    assert cli.run(RERANK, "nbest").out == REFERENCE


@pytest.mark.parametrize(
    ("command", "content", "message"),
    [
        ((TUNE, "other", "-r", "ref"), NBEST[: NBEST.index("2 |")], "other: the list has no hypothesis for sentence 2"),
        ((TUNE, "nbest", "other", "-r", "ref"), "id,text,LM0\n0,a,1", "other:2: there is no feature TM0"),
        ((TUNE, "nbest", "-r", "ref", "-c", "field:LM0"), "", "the setting field:LM0: no member of BLEU reads it"),
        ((TUNE, "nbest"), "", "the metric needs references"),
        ((TUNE, "nbest", "-r", "ref", "--fix", "LM"), "", "there is no feature LM to fix"),
        ((TUNE, "nbest", "-r", "ref", "--optimizer", "adam"), "", "--optimizer: there is no optimizer 'adam'"),
        ((TUNE, "nbest", "-r", "ref", "--folds", 4), "", "cannot make 4 folds of 3 sentences"),
        ((TUNE, "nbest", "-r", "ref", "-o", "ref"), "", "ref: this output would replace"),
        ((RERANK, "other"), NBEST[NBEST.index("1 ||| my") :], "other: the list has no hypothesis for sentence 0"),
        ((RERANK, "nbest", "-w", "other"), '{"format_version": 4}', "other: has format version 4"),
        ((RERANK, "nbest", "-w", "other"), '{"format_version": 1, "weights": {"a": NaN}}', "other: the weight of a"),
        ((RERANK, "nbest", "-w", "other"), "0.5 0.5", "other:1: this is not JSON"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_refusals(cli, command, content, message):
    write("other", content)
    write("weights.json", '{"format_version": 1, "weights": {"LM0": 1}}')
    assert cli.refusal(*command).startswith(message)


def test_repeated_settings_add_up(cli):
    cli.run(TUNE, "nbest", "-r", "ref", "-c", "case:false", "-c", "reflen:shortest")
    assert {"case:false", "reflen:shortest"} < set(json.loads(read("weights.json"))["signature"].split("|"))


@pytest.mark.parametrize("section", ["weights", "sparse_weights"])
@pytest.mark.parametrize("first_line", ["word_count= 0", ""], ids=["dense", "sparse"])
def test_a_weight_counts_by_name(cli, section, first_line):
    write("list", f"0 ||| we left ||| model= -1 {first_line}\n0 ||| we left at six ||| model= -1.2 word_count= 2\n")
    stored = {"format_version": 1, "weights": {"model": 1}, "sparse_weights": {}}
    stored[section]["word_count"] = 0.5
    write("weights.json", json.dumps(stored))
    assert cli.run(RERANK, "list").out == "we left at six\n"


def test_by_default_sparse_features_are_tuned_too(cli):
    lines = [line.rsplit("|||", 2)[0] for line in NBEST.splitlines()]
    write("list", "".join(f"{line}||| LM0= 0 seen_{at % 2}= 1\n" for at, line in enumerate(lines)))
    cli.run(TUNE, "list", "-r", "ref")
    assert cli.run(RERANK, "list").out == REFERENCE


@pytest.mark.parametrize("optimizer", ["validated", "steady", "mert", "pro", "mira"])
def test_a_total_that_the_features_do_not_explain_is_one_of_them(cli, optimizer):
    random, lines, firsts = np.random.default_rng(1), [], []
    for sentence in range(40):
        beams = [
            (random.normal(-1, 0.1), " ".join(map(str, random.integers(9, size=random.integers(5, 12)))))
            for _ in range(6)
        ]
        firsts.append(max(beams)[1] + "\n")
        lines += [
            f"{sentence} ||| {text} ||| F0= {mean * len(text.split())} ||| {mean}\n"
            for mean, text in sorted(beams)[::-1]
        ]
    write("list", "".join(lines))
    write("ref", "".join(firsts))
    write("reversed", "".join(reversed(lines)))
    assert figures(cli.run(TUNE, "list", "-r", "ref", "--optimizer", optimizer).out)["BLEU"]["tuned"] == "100.00"
    assert cli.run(RERANK, "reversed").out == "".join(firsts)
    write("bare", "0 ||| a ||| F0= -1\n")
    assert cli.refusal(RERANK, "bare").startswith("bare:1: the line has no finite total")

    assert "so all weights are 0, which keeps it" in cli.run(TUNE, "list", "-r", "ref", "--exclude", "#total").err
    assert json.loads(read("weights.json"))["weights"] == {"F0": 0}
    assert cli.run(RERANK, "list").out == "".join(firsts)


def test_a_decoders_own_total_adds_no_feature_and_few_sentences_keep_its_order(cli):
    with lzma.open(EXAMPLE / "dev.nbest.xz", "rt") as example:
        lines = [line for line in example if int(line.split()[0]) < 12]
    write("list", "".join(lines))
    write("ref", "".join((EXAMPLE / "dev.ref0").read_text().splitlines(keepends=True)[:12]))
    printed = figures(cli.run(TUNE, "list", "-r", "ref").out)["BLEU"]
    assert len(json.loads(read("weights.json"))["weights"]) == 14
    assert list(printed) == ["before", "best feature", "tuned", "held out", "change", "95% interval", "oracle"]
    assert float(printed["before"]) <= float(printed["tuned"]) < float(printed["before"]) + 1


def test_a_mistyped_weight_is_refused_with_the_lists_features(cli):
    write("list", "0 ||| a ||| LM0= 1 TM0= 2 3\n")
    refusal = cli.refusal("multimert rerank", "list", "-w", "LM0=1,LM1=1")
    assert "list:1: there is no feature LM1; the list has LM0, TM0_0, TM0_1" in refusal


def rated_rows(sentence_count=40):
    random = np.random.default_rng(1)
    rows = []
    for at, (qe, noise) in enumerate(random.normal(size=(4 * sentence_count, 2)).tolist()):
        rows.append({"id": at // 4, "text": f"t{at}", "qe": qe, "mqm": qe + noise, "doc": f"d{at // 20}"})
    return rows


def tuned_on(cli, rows, *options):
    write("list.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    return cli.run(TUNE, "list.jsonl", "-s", "EXTERNAL", "-c", "field:mqm", *options)


def test_the_change_is_measured_from_the_better_of_the_order_and_the_best_feature(cli):
    weak_system = [{"id": at, "text": "uh", "qe": -9, "mqm": -9} for at in range(40)]
    printed = figures(tuned_on(cli, weak_system + rated_rows()).out)["EXTERNAL"]
    before, alone, held_out, change = (
        float(printed[name]) for name in ("before", "best feature", "held out", "change")
    )
    assert before == -9
    assert change == pytest.approx(held_out - alone, abs=2e-4)


def test_documents_may_be_a_column(cli):
    rows = rated_rows()
    write("docs", "".join(row["doc"] + "\n" for row in rows[::4]))
    by_file, by_column = (
        tuned_on(cli, rows, "--documents", name, "--optimizer=mert", "--folds=4") for name in ("docs", "doc")
    )
    assert by_column.out == by_file.out
    with pytest.raises(mert.InputError, match="cannot make 9 folds of 8 documents"):
        mert.tune(rows, metric="EXTERNAL", scores="mqm", documents="doc", folds=9)
    command = TUNE, "list.jsonl", "-s", "EXTERNAL", "-c", "field:mqm", "--documents"
    assert cli.refusal(*command, "dok").startswith("list.jsonl:1: dok is neither a file nor a column")
    assert cli.refusal(*command, "qe") == "list.jsonl:2: the sentence has another document on an earlier line"


def test_rows_without_a_value_for_the_objective_are_left_out(cli):
    rows = rated_rows()
    unrated = {0, 9, *range(156, 160)}  # the whole of the last sentence
    with_gaps = [row | {"mqm": None} if at in unrated else row for at, row in enumerate(rows)]
    printed = tuned_on(cli, with_gaps, "--documents", "doc")
    assert "Left out 6 candidates without a value for the objective" in printed.err
    assert printed.out == tuned_on(cli, [row for row in with_gaps if row["mqm"] is not None], "--documents", "doc").out


def test_espnets_score_explains_its_order_so_it_needs_no_rank(cli):
    random = np.random.default_rng(1)
    scores = -np.sort(random.random((40, 4)))
    write("text", "".join(f"utt-{at} a b c d\n" for at in range(40)))
    for rank in range(4):
        texts = (" ".join(random.choice(list("abcd"), 4)) for _ in range(40))
        for name, values in {"text": texts, "score": scores[:, rank]}.items():
            write(
                f"decode/{rank + 1}best_recog/{name}", "".join(f"utt-{at} {value}\n" for at, value in enumerate(values))
            )
    cli.run(TUNE, "decode", "-r", "text", "-s", "WER", "--add-length")
    assert list(json.loads(read("weights.json"))["weights"]) == ["score", "#words"]

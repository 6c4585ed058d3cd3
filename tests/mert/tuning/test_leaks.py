"""What was computed from the references is found, and what a good system computed is left alone."""

import json
import tarfile

import numpy as np
import pandas
import pytest
from sacrebleu import sentence_bleu

import mert
from mert.tuning.leaks import is_named_as_metric
from tests.support import read, shared, write

WORDS = [f"word{number}" for number in range(40)]
PARTS = ["wrong", "missing", "extra"]


def recogniser(sentence_count, noise, size=6, perfect_share=0.5, seed=1):
    """Lists in the order of an honest score `am`. With little noise, the first candidate is nearly always best."""
    random, rows = np.random.default_rng(seed), []
    for sentence in range(sentence_count):
        words = random.permutation(WORDS)[: random.integers(12, 18)].tolist()
        for rival in range(size):
            wrong, missing, extra = random.integers([1, 0, 0], [4, 2, 2]).tolist()
            if rival == 0 and random.random() < perfect_share:
                wrong = missing = extra = 0
            text = [f"x{rival}"] * wrong + words[wrong:6] + words[6 + missing :] + ["uh"] * extra
            errors = wrong + missing + extra
            cost = errors and errors / 2 + random.uniform(2, 6)
            scores = random.normal([-cost, 0], [noise, 1])
            rows.append([sentence, " ".join(text), " ".join(words), *scores, errors, wrong, missing, extra])
    frame = pandas.DataFrame(rows, columns=["id", "text", "reference", "am", "lm", "errors", *PARTS])
    return frame.sort_values(["id", "am"], ascending=[True, False], ignore_index=True)


def pool_of(frame, *columns, **options):
    table = frame[["id", "text", "reference", *columns]]
    return mert.build_pool(table, references="reference", metric="WER", threads=1, **options)


def refused(frame, *columns, **options):
    """The columns that the refusal advises to exclude."""
    with pytest.raises(mert.InputError) as refusal:
        pool_of(frame, *columns, **options)
    return refusal.value.advice[0][1].value.split(",")


def first_score(frame):
    firsts = frame.groupby("id").head(1)
    return 1 - firsts.errors.sum() / firsts.reference.str.split().str.len().sum()


LEAKS = {
    "count": lambda frame: frame.errors,
    "rounded rate": lambda frame: (frame.errors / frame.reference.str.split().str.len()).round(2),
    "sacrebleu": lambda frame: [sentence_bleu(row.text, [row.reference]).score for row in frame.itertuples()],
    "exact match": lambda frame: frame.errors == 0,
    "all the best": lambda frame: frame.errors == frame.groupby("id").errors.transform("min"),
    "one of the best": lambda frame: frame.index.isin(frame.groupby("id").errors.idxmin()),
    "oracle's rank": lambda frame: frame.groupby("id").errors.rank(method="first"),
}


@pytest.mark.parametrize("leak", LEAKS)
def test_a_leak_is_named_alone(leak):
    frame = recogniser(100, noise=4)
    assert refused(frame.assign(x=LEAKS[leak](frame)), "am", "x", "lm") == ["x"]


def test_a_leak_in_parts_is_named_whole_and_without_the_length():
    frame = recogniser(100, noise=4)
    assert refused(frame.assign(words=frame.text.str.split().str.len()), "am", "words", *PARTS) == PARTS


def test_all_leaks_are_named_at_once():
    frame = recogniser(100, noise=4)
    frame = frame.assign(x=frame.errors, y=-frame.errors, comet=frame.lm)
    assert sorted(refused(frame, "am", "x", "comet", "y")) == ["comet", "x", "y"]


def test_on_few_rows_only_an_exact_fit_is_refused():
    frame = recogniser(12, noise=4)
    close = frame.errors + np.random.default_rng(1).normal(scale=0.3, size=len(frame))
    assert refused(frame, "am", "errors") == ["errors"]
    assert "x" in pool_of(frame.assign(x=close), "am", "x").feature_names
    assert "errors" in pool_of(frame[frame.id < 3], "am", "errors").feature_names


def test_keeping_a_refused_column_drops_no_other_and_spares_no_other():
    frame = recogniser(60, noise=4)
    assert pool_of(frame, "am", "lm", "errors", keep=["errors"]).feature_names == ["am", "lm", "errors"]
    assert refused(frame.assign(wer=frame.lm), "am", "errors", "wer", keep=["errors"]) == ["wer"]


def test_an_added_column_is_judged_like_any_other(cli):
    frame = recogniser(60, noise=4)
    write("list.jsonl", frame[["id", "text", "reference", "am"]].to_json(orient="records", lines=True))
    write("x", "".join(f"{errors}\n" for errors in frame.errors))
    command = "multimert tune", "list.jsonl", "-s", "WER", "--add", "x=x"
    assert cli.refusal(*command).endswith("leave it out with --exclude x; if new text will have it, use --keep x")
    for option, names in {"--keep": ["am", "x"], "--exclude": ["am"]}.items():
        cli.run(*command, option, "x")
        assert list(json.loads(read("weights.json"))["weights"]) == names


@pytest.mark.parametrize("size", [2, 6])
@pytest.mark.parametrize("columns", [["am", "lm"], ["lm"], ["lm", "place"]], ids=",".join)
def test_a_system_that_is_always_right_is_no_leak(columns, size):
    frame = recogniser(300, noise=0.3, size=size, perfect_share=1)
    frame["place"] = frame.groupby("id").cumcount()
    pool = pool_of(frame, *columns)
    assert pool.first() == pool.tune(threads=1).held_out == 1


def test_a_score_that_tells_junk_is_no_leak():
    frame = recogniser(100, noise=4)
    junk = frame.groupby("id").head(1).assign(text="uh " * 60, am=-200.0)
    assert "am" in pool_of(pandas.concat([frame, junk]).sample(frac=1, random_state=1), "am", "lm").feature_names


@pytest.mark.parametrize("is_best_first", [True, False])
def test_rows_sorted_by_their_errors_are_no_evidence_but_still_the_baseline(is_best_first):
    frame = recogniser(60, noise=4).sort_values(["id", "errors"], ascending=[True, is_best_first])
    pool = pool_of(frame, "am")
    assert pool.first() == pytest.approx(first_score(frame))
    result = pool.tune(threads=1)
    assert result.named_weights == {"am": 1}
    assert result.score == pytest.approx(first_score(frame.sort_index()))
    assert refused(frame.assign(place=frame.groupby("id").cumcount()), "am", "place") == ["place"]


def test_a_study_reports_the_first_of_sorted_rows_as_untuned(cli):
    frame = recogniser(60, noise=4).sort_values(["id", "errors"])
    write("list.jsonl", frame[["id", "text", "reference", "am"]].to_json(orient="records", lines=True))
    write("study.toml", 'objectives = ["WER"]\nseeds = 1\n[tune]\nlists = "list.jsonl"\n')
    cli.run("multimert study", "study.toml", "-o", "out")
    results = pandas.read_csv("out/results.tsv", sep="\t", index_col=0)
    assert results.WER["untuned"] == pytest.approx(100 - 100 * first_score(frame), abs=1e-3)


def test_only_a_metrics_own_name_or_wmts_mark_is_refused():
    metrics = ["comet", "WER (%)", "sentBleu", "chrF2++", "BERTScore-F1", "XCOMET-XL", "rouge_l", "YiSi-1-refA"]
    others = ["pred_wer", "grammar_errors", "KG-BERTScore", "cometkiwi", "COMET-src", "mbr_chrf", "filter", "answer"]
    assert list(filter(is_named_as_metric, metrics + others)) == metrics


@pytest.fixture(scope="module")
def librispeech(tmp_path_factory):
    """Those utterances of dev_other whose first hypothesis is right, with their ten best."""
    folder = tmp_path_factory.mktemp("librispeech")
    with tarfile.open(shared("librispeech.tar.xz")) as archive:
        archive.extractall(folder, [member for member in archive if "dev_other" in member.name], filter="data")
    references = next(folder.rglob("dev_other.text"))
    frame = pandas.DataFrame(mert.read_list(references.with_suffix("")).records()).groupby("id").head(10)
    frame["reference"] = frame.id.map(mert.read_output(references))
    firsts = frame.groupby("id").head(1)
    return frame[frame.id.isin(firsts.id[firsts.text == firsts.reference])]


@pytest.mark.parametrize("size", [2, 3, 10])
def test_espnet_where_it_is_always_right_tunes_with_no_option(librispeech, size):
    result = mert.tune(librispeech.groupby("id").head(size), references="reference", metric="WER", threads=1)
    assert result.score == 1
    assert result.held_out > 0.999

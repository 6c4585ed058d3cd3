"""Languages, groups, documents, outside scores for systems, tables of systems, and choosing by hand."""

import json
from random import Random

import numpy as np
import pytest
from sacrebleu.metrics import BLEU, CHRF

import mert
from tests.support import read, write

CHINESE = ["玛丽・安娜今天早上坐火车去了北方的小城。", "这家商店在2019年卖出了350台iPad。"]
CHINESE_OUTPUT = ["玛丽・安娜今早坐火车去了北边的小城。", "这家店在2019年卖了350台iPad。"]


def write_lines(path, lines):
    write(path, "".join(f"{line}\n" for line in lines))


def results(cli, command, *words):
    return json.loads(cli.run(f"multimert {command}", *words, "--json").out)


def write_systems(error_rates, count=120):
    """Each system replaces each word of the reference with its own chance."""
    random = Random(1)
    references = [random.choices("abcdefgh", k=10) for _ in range(count)]
    write_lines("gold", map(" ".join, references))
    for name, rate in error_rates.items():
        write_lines(name, (" ".join("x" if random.random() < rate else word for word in line) for line in references))


@pytest.mark.parametrize("words", [{"language": "en-zh"}, {"language": "zh-CN"}, {"settings": "tokenize:zh"}])
def test_chinese_gets_sacrebleus_figures(words):
    bleu, chrf = mert.evaluate(CHINESE_OUTPUT, CHINESE, "BLEU,CHRF++", **words)
    assert bleu.score == pytest.approx(BLEU(trg_lang="zh").corpus_score(CHINESE_OUTPUT, [CHINESE]).score)
    assert chrf.score == pytest.approx(CHRF(word_order=2).corpus_score(CHINESE_OUTPUT, [CHINESE]).score)


def test_a_typed_tokeniser_wins_over_the_language():
    bleu, chrf = mert.evaluate(
        CHINESE_OUTPUT, CHINESE, "BLEU,CHRF", language="zh", settings="tokenize:char,CHRF.tokenize:zh"
    )
    assert "tokenize:char" in bleu.signature
    assert "tokenize:zh" in chrf.signature


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("docs", "news\td1\nweb\td2\nweb\td3\n"),
        ("utt2group", "u_3 web\nu_1 news\nu_2 web\n"),
        ("table.csv", "id,Domain\nu_3,web\nu_2,web\nu_1,news\n"),
    ],
)
def test_groups_and_their_mean(cli, name, text):
    write("r.csv", "id,text\nu_1,a b\nu_2,a b c d\nu_3,a b c d\n")
    write("o", "u_1 a x\nu_2 a b c d\nu_3 a b c\n")
    write(name, text)
    found = results(cli, "score", "o", "-r", "r.csv", "-s", "WER", "--by", name, "--interval")
    expected = {None: (20, 1), "news": (50, 0), "web": (12.5, 1), "(mean)": (31.25, None)}
    assert {row.get("group"): (round(row["score"], 6), row.get("deletions")) for row in found} == expected


@pytest.mark.parametrize("holder", ["r.csv", "o.csv"])
def test_groups_from_a_column_of_the_references_or_the_output(cli, holder):
    write("r.csv", "id,text,other\nu_1,a b,x\nu_2,a b c d,y\n")
    write("o.csv", "id,text,other\nu_2,a b c d,y\nu_1,a x,x\n")
    write(holder, read(holder).replace(b"other", b"Accent"))
    found = results(cli, "score", "o.csv", "-r", "r.csv", "-s", "WER", "--by", "accent")
    assert [(row["group"], row["score"]) for row in found[1:]] == [("x", 50), ("y", 0), ("(mean)", 25)]
    assert cli.refusal("multimert score", "o.csv", "-r", "r.csv", "--by", "age").startswith(
        "age: there is no such file"
    )


def test_wmts_canary_is_no_domain():
    references = ["canary guid 1", "a b", "a b c d"]
    found = mert.evaluate(["canary guid 1", "a x", "a b c"], references, "WER", by=["canary", "news", "web"])
    assert {row.group: row.score for row in found} == pytest.approx(
        {None: 200 / 9, "news": 50, "web": 25, "(mean)": 37.5}
    )
    assert "canary" in [row.group for row in mert.evaluate(references, references, "WER", by=["canary"] * 2 + ["web"])]


def test_documents_are_drawn_whole(cli):
    """Ten copies of each sentence are no more evidence than one, once they are known to be a document."""
    write_systems({"old": 0.3, "new": 0.27}, count=30)
    (*_, once) = results(cli, "compare", "old", "new", "-r", "gold", "-s", "WER")
    for name in ("gold", "old", "new"):
        with open(name) as file:
            write_lines(name, [line.strip() for line in file for _ in range(10)])
    write_lines("docs", (f"news\tdoc{line // 10}" for line in range(300)))
    (*_, naive) = results(cli, "compare", "old", "new", "-r", "gold", "-s", "WER")
    (*_, whole) = results(cli, "compare", "old", "new", "-r", "gold", "-s", "WER", "--documents", "docs")
    assert naive["p_value"] < once["p_value"] / 2
    assert whole["p_value"] == pytest.approx(once["p_value"])
    assert whole["difference_interval"] == pytest.approx(once["difference_interval"])


def test_folds_keep_a_document_together():
    """A feature of each document's own marks its good candidates, which helps only within that document."""
    random = np.random.default_rng(1)
    good = random.integers(2, size=200)
    features = [np.outer(np.eye(2)[side], np.eye(10)[sentence // 20]) for sentence, side in enumerate(good)]
    tuning = {"metric": "EXTERNAL", "scores": np.eye(2)[good]}
    assert mert.tune([["a", "b"]] * 200, features, **tuning).held_out == 1
    assert mert.tune([["a", "b"]] * 200, features, documents=np.arange(200) // 20, **tuning).held_out < 0.7


def test_all_pairs_give_clusters_and_a_table(cli):
    write_systems({"poor": 0.5, "good_1": 0.1, "good_2": 0.105, "fair": 0.3})
    words = "poor", "good_1", "good_2", "fair", "-r", "gold", "-s", "WER,CHRF", "--all"
    found = results(cli, "compare", *words)
    assert sum(row["p_value"] is not None for row in found) == 2 * 6
    assert {row["system"]: row["cluster"] for row in found} == {"poor": 3, "good_1": 1, "good_2": 1, "fair": 2}
    rows = [line.split("\t") for line in cli.run("multimert compare", *words, "--table", "tsv").out.splitlines()]
    assert rows[0] == ["system", "WER", "cluster", "CHRF", "cluster"]
    assert [row[0] for row in rows[3:]] == ["fair", "poor"]
    assert r"good\_1" in cli.run("multimert compare", *words, "--table", "latex").out


@pytest.mark.parametrize("all_pairs", [False, True])
def test_the_api_compares_as_the_command_does(cli, all_pairs):
    write_systems({"old": 0.3, "new.1": 0.27, "new.2": 0.28, "other": 0.2})
    groups = ["news", "web", "web"] * 40
    documents = [f"d{line // 4}" for line in range(120)]
    write_lines("docs", map("\t".join, zip(groups, documents, strict=True)))
    words = ["old", "<i>new=new.1,new.2", "other", "-r", "gold", "-s", "WER,CER", "--by", "docs", "--documents", "docs"]
    words += ["--trials", 600, "--seed", 3, "-T", 1, *["--all"] * all_pairs]
    old, *new, other, gold = map(mert.read_output, ["old", "new.1", "new.2", "other", "gold"])
    systems = {"old": old, "<i>new": tuple(new), "other": tuple(other)}
    options = {"by": groups, "documents": documents, "all_pairs": all_pairs, "trials": 600, "seed": 3, "threads": 2}
    comparison = mert.compare_systems(systems, gold, "WER,CER", **options)
    as_json = json.dumps([result.to_json() for result in comparison.results])
    assert json.loads(as_json) == results(cli, "compare", *words)
    assert comparison.results[0].score == mert.evaluate(old, gold, "WER")[0].score
    assert f"{comparison}\n" == cli.run("multimert compare", *words).out
    assert comparison.table("latex") == cli.run("multimert compare", *words, "--table", "latex").out
    assert ">&lt;i&gt;new</td>" in comparison._repr_html_()


def test_a_system_in_another_style_gets_a_warning_at_the_callers_line():
    references = ["We leave at noon"] * 5
    with pytest.warns(match="systems\\['lower'\\]") as caught:
        mert.compare_systems({"cased": references, "lower": ["we leave at noon"] * 5}, references, "WER")
    assert caught[0].filename == __file__


def test_outside_scores_follow_their_output_through_the_join(cli):
    write("r", "u_1 a\nu_2 b\n")
    write("o", "u_2 b\nu_1 a\n")
    write("comet/o", "0.25\n0.75\n")
    (found,) = results(cli, "score", "o", "-r", "r", "-s", "EXTERNAL", "-c", "scores:comet", "--segments")
    assert found["segments"] == [{"id": "u_1", "score": 0.75}, {"id": "u_2", "score": 0.25}]
    assert "cannot tell systems apart" in cli.refusal(
        "multimert score", "o", "r", "-s", "EXTERNAL", "-c", "scores:comet/o"
    )


def test_the_best_two_with_their_records(cli):
    write("list.csv", "id,text,qe,lp,system\n0,a,0.5,-1,007\n0,b,0.75,-2,x\n1,d,0,0,y\n0,c,1,-9,z\n")
    rows = map(json.loads, cli.run("multimert rerank", "list.csv", "-w", "qe=1,lp=0.125", "--top", 2).out.splitlines())
    assert [tuple(row.values()) for row in rows] == [
        (0, "b", 0.75, -2, "x", 0.5, 2),
        (0, "a", 0.5, -1, "007", 0.375, 1),
        (1, "d", 0, 0, "y", 0, 1),
    ]


def test_mbr_with_pseudo_references_weights_and_utilities():
    candidates, rivals, weights = ["a b", "a c", "x c"], ["a b", "x c y"], [1, 3]
    matrix = [[mert.segment_scores([text], [rival], "WER")[0] for rival in rivals] for text in candidates]
    expected = np.array(matrix) @ [0.25, 0.75]
    (by_metric,) = mert.consensus_scores([candidates], "WER", references=[rivals], reference_weights=[weights])
    (by_matrix,) = mert.consensus_scores([candidates], utilities=[matrix], reference_weights=[weights])
    assert by_metric == pytest.approx(expected) == by_matrix
    assert mert.mbr({"u": candidates}, "CHRF", references={"u": rivals}, reference_weights={"u": [1, 0]}) == {
        "u": "a b"
    }

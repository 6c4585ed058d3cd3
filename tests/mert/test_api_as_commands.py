"""The API gives what the commands print."""

import json
import pickle

import pandas
import pytest

import mert
from tests.support import write

LIST = """\
{"utt": 7, "text": "a b", "qe": 0.5, "lp": -1, "system": "12"}
{"utt": 7, "text": "a c", "qe": 0.75, "lp": -2, "system": "x"}
{"utt": 3, "text": "d", "qe": 0.25, "lp": 0, "system": "y"}
{"utt": 7, "text": "c", "qe": 1.0, "lp": -9, "system": "z"}
"""


def printed_records(cli, *words):
    return list(map(json.loads, cli.run("multimert rerank", *words, "--output-format", "jsonl").out.splitlines()))


@pytest.mark.parametrize("optimizer", ["validated", "mert"])
def test_a_result_shows_the_tables_of_tune(cli, optimizer):
    printed = cli.run("multimert tune", "nbest", "-r", "ref", "-s", "WER:2,CHRF:1", "--optimizer", optimizer).out
    references = mert.read_references("ref")
    result = mert.tune(mert.read_list("nbest"), None, references, "WER:2,CHRF:1", optimizer=optimizer)
    assert f"{result}\n" == printed
    assert repr(pickle.loads(pickle.dumps(result))) == repr(result)
    assert f"{mert.load_weights('weights.json')}\n" == printed.split("\n\n")[1]


def test_given_weights_show_quoted_figures_and_their_names_as_text():
    pool = mert.build_pool([["a b c x", "y"]], [[{"<lm>": 0}, {"<lm>": -1}]], ["a b c d"], "WER")
    result = pool.evaluate({"<lm>": 1})
    assert repr(result).split() == ["metric", "score", "WER", "25.00", "feature", "weight", "<lm>", "1"]
    assert ">25.00</td>" in result._repr_html_()
    assert ">&lt;lm&gt;</td>" in result._repr_html_()


@pytest.mark.parametrize("top", [1, 2, 5])
def test_chosen_rows_are_those_of_rerank(cli, top):
    write("list.jsonl", LIST)
    printed = printed_records(cli, "list.jsonl", "-w", "qe=1,lp=0.125", "--columns", "id=utt", "--top", top)
    assert [row["former_rank"] for row in printed] == [*[2, 1, 3][:top], 1]
    records = list(map(json.loads, LIST.splitlines()))
    for given in (mert.read_list("list.jsonl"), records, pandas.DataFrame(records)):
        assert mert.rerank_records(given, {"qe": 1, "lp": 0.125}, top=top, columns={"id": "utt"}) == printed


def test_chosen_rows_of_pooled_lists_name_their_file(cli):
    write("first", "0 ||| a ||| lm= -2 ||| 0\n1 ||| b ||| lm= -0.1 ||| 0\n")
    write("second", "0 ||| c ||| lm= -1 ||| 0\n1 ||| d ||| lm= -3 ||| 0\n")
    rows = mert.rerank_records(mert.read_list("first", "second"), {"lm": 1})
    assert rows == printed_records(cli, "first", "second", "-w", "lm=1")
    assert [row["former_file"] for row in rows] == ["second", "first"]


def test_chosen_rows_keep_a_dictionarys_keys():
    rows = mert.rerank_records({7: ["a", "b"], 3: ["c"]}, {7: [[1], [2]], 3: [[0]]}, [1])
    assert [(row["id"], row["text"], row["rerank_score"]) for row in rows] == [(7, "b", 2), (3, "c", 0)]


def test_mbr_names_a_misspelt_keyword_as_its_own():
    with pytest.raises(TypeError, match=r"^mbr\(\) got an unexpected keyword argument 'agregate'"):
        mert.mbr([["a"]], agregate=True)


def test_a_path_as_weights_and_references_as_features_are_told_what_to_pass(tmp_path):
    with pytest.raises(TypeError, match=r"pass mert.load_weights\(path\)"):
        mert.rerank([["a"]], [[[1]]], "weights.json")
    (tmp_path / "ref").write_text("a\n")
    with pytest.raises(TypeError, match="pass the references as references="):
        mert.tune([[{"text": "a", "lm": 1}]], mert.read_references(tmp_path / "ref"))

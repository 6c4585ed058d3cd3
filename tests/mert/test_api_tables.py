"""`import mert` on data frames, dictionaries by key, and files."""

import pandas
import polars
import pyarrow
import pytest

import mert
from tests.support import EXAMPLE, write

COLUMNS = {
    "utt": ["u_2", "u_1", "u_2", "u_1"],
    "text": ["c x", "a x", "c\nd", "a b"],
    "am": [1.0, 1, 0, 0],
    "wer": [0.5, 0.5, 0, 0],
    "gold": ["c d", "a b", "c d", "a b"],
}
REFERENCES = {"u_1": "a b", "u_2": ["c d", "e"]}
BEST = {"u_2": "c\nd", "u_1": "a b"}
TABLES = [
    pandas.DataFrame,
    polars.DataFrame,
    pyarrow.table,
    lambda columns: pandas.DataFrame(columns).to_dict("records"),
]


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("references", ["gold", REFERENCES])
def test_tables(table, references, tmp_path):
    options = {"references": references, "metric": "WER", "columns": {"id": "utt"}}
    with pytest.raises(ValueError, match=r'wer is named like one; leave it out with exclude=\["wer"\]'):
        mert.tune(table(COLUMNS), **options)
    result = mert.tune(table(COLUMNS), exclude=["wer"], folds=2, **options)
    assert (result.named_weights, result.score, result.held_out) == ({"am": -1}, 1, 1)
    result.save(tmp_path / "weights.json")
    later = table({name: column for name, column in COLUMNS.items() if name not in ("wer", "gold")})
    assert mert.rerank(later, mert.load_weights(tmp_path / "weights.json")) == BEST


def test_a_table_whose_ids_count_from_0_gives_a_list_and_others_keep_their_type():
    def reranked(*ids):
        frame = pandas.DataFrame(COLUMNS | {"id": ids})
        return mert.rerank(frame, mert.tune(frame, ["am"], "gold", "WER"))

    assert reranked(1, 0, 1, 0) == ["a b", "c\nd"]
    assert reranked(9, 5, 9, 5) == {9: "c\nd", 5: "a b"}


@pytest.mark.parametrize(
    "candidates",
    [
        ({"u_2": ["c x", "c\nd"], "u_1": ["a x", "a b"]}, {key: [[1], [0]] for key in ("u_1", "u_2")}),
        ({"u_2": ["c x", "c\nd"], "u_1": ["a x", "a b"]}, {key: [{"0": 1}, {"0": 0}] for key in ("u_1", "u_2")}),
        ({key: [{"text": "x", "0": 1}, {"text": text, "0": 0}] for key, text in BEST.items()}, None),
    ],
)
def test_dictionaries_by_key(candidates):
    pool = mert.build_pool(*candidates, REFERENCES, "WER")
    assert (pool.first() < 1, pool.oracle(), pool.evaluate({"0": -2}).score) == (True, 1, 1)
    assert mert.rerank(*candidates, pool.tune()) == mert.rerank(*candidates, {"0": -1}) == BEST


@pytest.mark.parametrize(
    ("translations", "message"),
    [
        ({"u_1": "a"}, "translations: has nothing for the sentence u_2"),
        ({**BEST, "u_3": "a"}, "references has no sentence 'u_3'"),
        (["a b", "c d"], "references has keys and translations has none"),
    ],
)
def test_keys_that_do_not_join(translations, message):
    with pytest.raises(ValueError, match=message):
        mert.score(translations, REFERENCES)


def test_files_give_the_commands_weights(cli):
    cli.run("multimert tune", "nbest", "-r", "ref", "--add-length")
    lists, references = mert.read_list("nbest"), mert.read_references("ref")
    result = mert.tune(lists, references=references, add_length=True)
    assert result.named_weights == mert.load_weights("weights.json").named_weights
    assert (
        mert.rerank(lists, result) == mert.rerank(pandas.DataFrame(lists.records()), result) == mert.read_output("ref")
    )
    result.save("saved.json")
    write("out", cli.run("multimert rerank", "nbest", "-w", "saved.json").out)
    assert mert.score(mert.read_output("out"), references) == 1


def test_functions_sources_and_scores_by_name():
    def exact(text, references):
        return text in references

    outputs, sources = {"u_1": "a b", "u_2": "eins"}, {"u_2": "eins", "u_1": "zwei"}
    assert mert.score(outputs, REFERENCES, {exact: 1, lambda *_: 2: 1, "WER": 2}) == pytest.approx(
        (0.5 + 2 + 2 * 2 / 3) / 4
    )
    assert mert.segment_scores(outputs, REFERENCES, "UNTRANSLATED", sources=sources) == {"u_1": 1, "u_2": 0}
    frame = pandas.DataFrame(COLUMNS | {"id": COLUMNS["utt"], "src": ["x"] * 4})
    assert mert.build_pool(frame, ["am"], "gold", "UNTRANSLATED", sources="src").first() == 0.5
    assert mert.tune(frame, metric="EXTERNAL:-1", scores="wer").score == 0


def test_compare_gives_the_commands_figures(cli):
    files = [EXAMPLE / f"test.ref{number}" for number in range(3)]
    *_, gap, _, p_value = cli.run("multimert compare", *files[:2], "-r", files[2], "-s", "BLEU").out.split()
    found = mert.compare(*map(mert.read_output, files))
    assert (f"{100 * found.difference:+.2f}", f"{found.p_value:.4f}") == (gap, p_value)
    assert found.interval[0] < found.system - found.baseline < found.interval[1]


def test_a_series_goes_by_its_labels():
    references = pandas.Series({"u1": "one two", "u2": "three four"})
    assert mert.score(references[::-1], references, "WER") == 1
    assert mert.segment_scores(references[::-1].replace("one two", "one"), references, "WER") == {"u2": 1, "u1": 0.5}
    assert mert.score(pandas.Series(["one two", "three four"]), references.tolist(), "WER") == 1
    with pytest.raises(mert.InputError, match="translations has keys and references has none"):
        mert.score(pandas.Series(["three four", "one two"], index=[1, 0]), references.tolist(), "WER")


def test_a_frame_of_features_a_series_of_weights_and_an_index_keep_their_names():
    frame = pandas.DataFrame({"id": ["u", "u"], "text": ["a", "b"], "am": [1.0, 0], "lm": [0, 1.0]})
    assert mert.rerank(frame.set_index("id"), pandas.Series({"lm": 1.0, "am": 0.0})) == {"u": "b"}
    result = mert.tune([["a", "b"]], [frame[["am", "lm"]]], ["b"], "WER")
    assert mert.rerank([["a", "b"]], [frame[["lm", "am"]]], result) == ["b"]
    with pytest.raises(mert.InputError, match=r"there is no column ref\.txt"):
        mert.tune(frame, references="ref.txt")

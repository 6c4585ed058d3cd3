"""What Python's containers and pandas' habits must not change about a result."""

import pandas
import pytest

import mert
from tests.toolkit_files import CANDIDATES, GOOD, KEYS, POOR, POOR_WER


def test_an_iterator_is_read_whole():
    rows = ({"id": KEYS[at], "text": text, "lm": lm} for at, text, _, lm in CANDIDATES)
    assert mert.rerank(rows, weights={"lm": 1}) == dict(zip(KEYS, GOOD, strict=True))


def test_a_saved_index_is_no_feature():
    frame = pandas.DataFrame(CANDIDATES, columns=["id", "text", "am", "lm"]).reset_index(names="Unnamed: 0")
    assert list(mert.tune(frame, references=GOOD, metric="WER").named_weights) == ["am", "lm"]


def test_rows_without_a_key_are_not_one_sentence():
    frame = pandas.DataFrame({"id": pandas.array(["a", None, None], "string"), "text": GOOD, "lm": [0, 1, 2]})
    with pytest.raises(mert.InputError, match=r":2: the key id is missing$"):
        mert.rerank(frame, weights={"lm": 1})


def test_a_frame_of_references_gives_its_cells_and_not_its_columns_names():
    references = pandas.DataFrame({"ref0": POOR, "ref1": GOOD, "ref2": POOR})
    assert mert.score(GOOD, references, "WER") == 1


def test_a_number_and_its_digits_are_one_key():
    by_number, by_digits = {1: "a b", 2: "c d"}, {"2": "c d", "1": "a b"}
    assert mert.vote([by_number, by_digits, by_number]) == by_number


def test_dictionaries_in_other_orders_give_the_quoted_figure():
    references = dict(zip(KEYS[::-1], GOOD[::-1], strict=True))
    (result,) = mert.evaluate(dict(zip(KEYS, POOR, strict=True)), references, "WER")
    assert result.score == pytest.approx(POOR_WER)
    assert (result.substitutions, result.deletions, result.insertions) == (3, 3, 0)


def test_a_function_is_tuned_as_a_metric():
    def is_exact(text, references):
        return float(text in references)

    pairs = list(map(list, zip(POOR, GOOD, strict=True)))
    assert mert.tune(pairs, [[[0.0], [1.0]]] * 3, GOOD, metric=is_exact).score == 1

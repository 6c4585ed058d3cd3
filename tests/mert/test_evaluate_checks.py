import pickle

import pandas
import pytest

import mert
from extractor.errors import Mention


def test_ascii_punctuation_in_chinese_is_not_taken_for_tokenised_text():
    references = [f"今天下雨{day}\u3002" for day in "一二三"]
    translations = [f"今天下雨{day}." for day in "一二三"]
    [by_language] = mert.evaluate(translations, references, language="zh")
    [by_setting] = mert.evaluate(translations, references, settings="tokenize:zh")
    assert by_language.score == by_setting.score > 0


def test_too_few_documents_for_an_interval_are_refused():
    with pytest.raises(mert.InputError, match="need 5 documents"):
        mert.evaluate(["a b"] * 6, ["a c"] * 6, "WER", documents=list("xxyyzz"), interval=True)


def test_case_is_judged_only_where_most_letters_have_one():
    references = ["这座老桥今天关闭了", "她的小提琴拉得非常好", "我们星期五中午出发"]
    (result,) = mert.evaluate([f"NASA{text}" for text in references], references, "CER")
    assert result.insertions == 12


@pytest.mark.parametrize("metric", ["TER", "BLEU"])
@pytest.mark.parametrize("sentence", ["पुल आज बंद है।", "پل آج بند ہے\u06d4", "ድልድዩ ዛሬ ተዘግቷል።"])
def test_a_split_mark_of_any_script_is_tokenised_text(sentence, metric):
    references = [sentence] * 3
    tokenised = [f"{sentence[:-1]} {sentence[-1]}"] * 3
    with pytest.raises(mert.InputError, match=r"hypotheses have tokenised punctuation.*tokenize:intl"):
        mert.score(tokenised, references, metric)
    assert mert.score(tokenised, references, metric, settings="tokenize:intl") == 1


def test_compare_warns_of_an_odd_system():
    references = ["We leave at noon"] * 3
    with pytest.warns(UserWarning, match="system is scored as it is, although the references have capital") as caught:
        result = mert.compare(references, [text.lower() for text in references], references, "WER")
    assert result.difference == -0.25
    assert caught[0].filename == __file__


def test_an_error_holds_its_options_as_data():
    with pytest.raises(mert.InputError) as caught:
        mert.score([{"words": "a"}], ["a"])
    error = pickle.loads(pickle.dumps(caught.value))
    assert error.advice == (("name it with ", Mention("columns", "text=NAME")),)
    assert repr(error).isascii()
    assert str(error).endswith('; name it with columns={"text": "NAME"}')
    assert error.message(lambda *_: None).endswith("among words")


def test_frames_join_by_an_index_of_names():
    references = pandas.DataFrame({"text": ["a b", "c d", "e f"]}, index=["anna", "bert", "carl"])
    assert mert.score(references.iloc[::-1], references, "WER") == 1

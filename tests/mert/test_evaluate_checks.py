import pytest

import mert


def test_ascii_punctuation_in_chinese_is_not_taken_for_tokenised_text():
    references = [f"今天下雨{day}\u3002" for day in "一二三"]
    translations = [f"今天下雨{day}." for day in "一二三"]
    [by_language] = mert.evaluate(translations, references, language="zh")
    [by_setting] = mert.evaluate(translations, references, settings="tokenize:zh")
    assert by_language.score == by_setting.score > 0


def test_too_few_documents_for_an_interval_are_refused():
    with pytest.raises(mert.InputError, match="need 5 documents"):
        mert.evaluate(["a b"] * 6, ["a c"] * 6, "WER", documents=list("xxyyzz"), interval=True)

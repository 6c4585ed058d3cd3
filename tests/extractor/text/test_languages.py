"""Languages' codes, and what `-l` does to the metrics."""

import json

import pytest
from sacrebleu.metrics import BLEU, TER
from sacrebleu.tokenizers.tokenizer_zh import TokenizerZh

import mert
from extractor.text.languages import parse_languages
from tests.support import write

KOREAN = ["나는 어제 친구와 시장에 갔습니다.", "우리는 내일 아침에 기차를 탑니다."]
CHINESE = ["这座老桥今天关闭了。", "我们星期五中午出发。"]
HINDI = ["पुल आज बंद है।", "चाय ठंडी हो गई।"]


@pytest.mark.parametrize(
    ("codes", "spellings"),
    [
        ("en-ko", "EN-KO en-KO eng_Latn-kor_Hang en-ko_KR en_XX-ko_KR english-kor"),
        ("zh", "ZH zh-CN ZH-CN zh_tw zho_Hans cmn_Hant zh-Hans-CN"),
        ("pt", "pt-BR PT-BR pt_br por_Latn"),
        ("en", "en-US en-gb en-CA English"),
        ("en-de", "EN-DE en-DE en_de en-de_DE"),
        ("en-gu", "en-gu EN-GU"),
        ("en-sr", "en-sr_Cyrl_RS"),
        ("zh-en", "zh-Hans-en"),
    ],
)
def test_spellings_of_languages(codes, spellings):
    for spelling in spellings.split():
        assert "-".join(language.code for language in parse_languages(spelling)) == codes, spelling


@pytest.mark.parametrize("text", ["jp", "en-jp", "en-cn", "en-qq", "en-", "und", "klingon"])
def test_an_unknown_code_is_refused(text):
    with pytest.raises(mert.InputError, match=f"'{text}' is not a language's code"):
        parse_languages(text)


@pytest.mark.parametrize("language", ["EN-KO", "kor_Hang"])
def test_korean_gets_sacrebleus_figures(language):
    output = [text.replace("는 ", "가 ") for text in KOREAN]
    bleu, ter = mert.evaluate(output, KOREAN, "BLEU,TER", language=language)
    assert bleu.score == pytest.approx(BLEU(trg_lang="ko").corpus_score(output, [KOREAN]).score)
    assert ter.score == pytest.approx(TER().corpus_score(output, [KOREAN]).score)


def test_a_language_is_enough_for_compare(cli):
    output = [text.replace("今天", "明天早上") for text in CHINESE]
    write("r", "\n".join(CHINESE))
    write("o", "\n".join(output))
    bleu, ter, *_ = json.loads(cli.run("multimert compare", "o", "r", "-r", "r", "-l", "en-zh", "--json").out)
    split_output, split_references = (list(map(TokenizerZh(), texts)) for texts in (output, CHINESE))
    assert bleu["score"] == pytest.approx(BLEU(trg_lang="zh").corpus_score(output, [CHINESE]).score)
    assert ter["score"] == pytest.approx(TER().corpus_score(split_output, [split_references]).score)


@pytest.mark.parametrize("metric", ["WER", "PER", "CDER", "NIST", "RIBES", "GTM", "ROUGE-W", "SENTBLEU", "METEOR"])
@pytest.mark.parametrize(
    ("language", "text", "tokeniser"),
    [
        ("yue_Hant", CHINESE[0], "zh"),
        ("ja", "古い橋は今日閉鎖されています。", "ja-mecab"),
        ("th", "วันนี้สะพานเก่าปิดไม่ให้รถผ่าน", "char"),
    ],
)
def test_a_language_is_enough_for_each_word_metric(metric, language, text, tokeniser):
    settings = "jar:none" if metric == "METEOR" else ""
    (result,) = mert.evaluate([text[1:]], [text], metric, language=language, settings=settings)
    assert f"tokenize:{tokeniser}" in result.signature


def test_advice_about_one_member_names_it():
    with pytest.raises(mert.InputError, match=r"the setting TER.tokenize:zh \(or TER.tokenize:none"):
        mert.evaluate(CHINESE, CHINESE, "BLEU,TER", settings="BLEU.tokenize:char")
    with pytest.raises(mert.InputError, match=r"the setting TER.tokenize:13a,WER.tokenize:13a \(or"):
        mert.evaluate(["we go ."] * 3, ["we go."] * 3, "BLEU,TER,WER")


def test_the_english_normaliser_is_for_english_alone():
    settings = "normalize:english"
    with pytest.raises(mert.InputError, match="the language is de, and normalize:english drops"):
        mert.score(["schön"], ["schon"], "WER", settings=settings, language="de")
    with pytest.raises(mert.InputError, match="this text is not English"):
        mert.score(HINDI[:1], HINDI[:1], "WER", settings=settings)
    with pytest.raises(mert.InputError, match="this text is not English"):
        mert.vote([HINDI] * 3, settings=settings)
    assert mert.score(["谢谢"], ["thank you"], "WER", settings=settings, language="zh-en") == 0

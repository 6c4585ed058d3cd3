"""Tokenisers, subwords, and the refusal of text that needs them."""

import re
from pkgutil import resolve_name
from random import Random

import pytest

from extractor.text.tokenisers import BY_WORD, tokenise
from tests.support import NBEST, REFERENCE, write

EXTRACT = ("extractor", "-r", "ref", "-n", "nbest")
MARKED = {
    "bpe": lambda text: re.sub(r"(\w\w)(\w\w\w)", r"\1@@ \2", text),
    "spm": lambda text: re.sub(r"(\w\w)(\w\w\w)", r"\1 \2", "▁" + text.replace(" ", " ▁")),
    "segments": lambda text: re.sub(r"(\w+ \w+)", r"\1 |0-11|", text),
}


def marked_list(kind):
    return re.sub(r"(?<=\d \|\|\| )[a-z ]+(?= \|)", lambda found: MARKED[kind](found[0]), NBEST)


@pytest.mark.parametrize("name", BY_WORD)
def test_word_by_word_equals_sacrebleu_on_whole_lines(name):
    random, pieces = Random(1), [*"ab12 .,-$“(語の、\xa0", " ", "&amp;", "&quot;", "<skipped>"]
    lines = ["".join(random.choices(pieces, k=random.randint(0, 12))).strip() for _ in range(3000)]
    ours = tokenise("".join(f"{line}\n" for line in lines).encode(), name).decode().split("\n")[:-1]
    oracle = resolve_name(f"sacrebleu.tokenizers.{BY_WORD[name]}")()
    assert [line.split() for line in ours] == [oracle(line).split() for line in lines]


@pytest.mark.parametrize("kind", MARKED)
def test_marks_are_refused_until_a_setting_removes_them_or_insists(cli, kind):
    clean = cli.extract("-s", "BLEU,CHRF")
    write("nbest", marked_list(kind))
    assert re.match(rf"nbest:1: .* use the setting subwords:{kind} ", cli.refusal(*EXTRACT))
    assert cli.extract("-s", "BLEU,CHRF", "-c", f"subwords:{kind}") == clean
    assert cli.extract("-s", "BLEU,CHRF", "-c", "subwords:none") != clean
    write("ref", "".join(MARKED[kind](line) + "\n" for line in REFERENCE.splitlines()))
    cli.extract()
    assert cli.extract("-s", "BLEU,CHRF", "-c", f"subwords:{kind}") == clean


def test_a_filter_may_remove_the_marks(cli):
    clean = cli.extract()
    write("nbest", marked_list("bpe"))
    assert cli.extract("-l", "sed 's/@@ //g'") == clean


@pytest.mark.parametrize("mark", ["@@", "▁", "|0-1|"])
def test_one_stray_mark_in_every_hypothesis_of_a_sentence_is_a_word(cli, mark):
    write("nbest", NBEST.replace("sister", f"sister {mark}"))
    assert "\n7 8 " in cli.extract()[1]


def test_a_stray_mark_does_not_join_a_references_words(cli):
    write("nbest", marked_list("spm"))
    write("ref", REFERENCE.replace("old", "▁old"))
    assert "\n6 7 " in cli.extract("-c", "subwords:spm")[1]


@pytest.mark.parametrize(
    ("unsplit", "split", "tokeniser"),
    [
        ("我们今天去公园散步。", "我们 今天 去 公园 散步 。", "zh"),
        ("今日は公園を散歩します。", "今日 は 公園 を 散歩 し ます 。", "char"),
    ],
)
def test_unsplit_chinese_and_japanese(cli, unsplit, split, tokeniser):
    evaluate = ("evaluator", "-R", "ref", "-C", "ref", "-s")
    write("ref", unsplit)
    for scconfig in ("", "tokenize:13a"):
        assert f"tokenize:{tokeniser}" in cli.refusal(*evaluate, "TER", "-c", scconfig)
    for arguments in (["CHRF"], ["CER"], ["TER", "-c", "tokenize:none"], ["BLEU", "-c", f"tokenize:{tokeniser}"]):
        assert cli.run(*evaluate, *arguments).out == "1.0000\n"
    write("ref", split)
    assert cli.run(*evaluate, "BLEU").out == "1.0000\n"

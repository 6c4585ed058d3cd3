"""Splitting into words, against Python's."""

import sys
from random import Random

import pytest

from extractor.corpus.references import References
from extractor.errors import InputError
from extractor.metrics.ngram.bleu import Bleu
from extractor.text.lines import select_factors
from extractor.text.segments import Segments
from extractor.text.style import TextStyle
from tests.support import statistics


@pytest.mark.parametrize(
    ("before", "after"), [(1, 1), (1, 9), (8, 9), (13, 9), (62, 1), (63, 70)]
)  # also at the ends of steps
def test_every_character_splits_as_in_python(before, after):
    codes = [*range(0x3100), 0xFEFF, sys.maxunicode]
    hypotheses = ["a" * before + chr(code) + "b" * after for code in codes if code != 10]
    lengths = statistics(Bleu(), hypotheses, [["a"]], [0] * len(hypotheses))[:, 1]
    assert lengths.tolist() == [len(hypothesis.split()) for hypothesis in hypotheses]


def test_stray_bytes_split_as_in_python():
    random = Random(1)
    lines = [bytes(random.choices(b"a \xc2\xa0\x85\xe2\x80\xe3\xa8", k=random.randint(6, 20))) for _ in range(3000)]
    references = References([("reference", ["a"] * len(lines))])
    lengths = Bleu().prepare(references)(Segments.of_lines("hypotheses", lines))[:, 1]
    assert lengths.tolist() == [len(line.decode(errors="surrogateescape").split()) for line in lines]


def test_words_that_differ_only_in_one_place_or_in_length():
    words = ["x" * at + "y" + "x" * (size - at) for size in range(24) for at in range(size + 1)]
    words += ["x" * size for size in range(1, 25)]
    assert statistics(Bleu(), [" ".join(words[::2])], [[" ".join(words[1::2])]])[0, 0] == 0
    assert statistics(Bleu(), [" ".join(words)], [[" ".join(words[::-1])]])[0, 0] == len(words)


def test_hypotheses_that_differ_only_in_unknown_words_are_scored_once():
    batch = Segments.of_lines("hypotheses", [b"a x", b"a x", b"a y", b"x a"])
    batch.sentence_ids[:] = [1, 0, 1, 1]
    words = References([("reference", ["a", "a"])]).styled(TextStyle()).words(batch)
    assert words.distinct_of_row.tolist() == [1, 0, 1, 2]


def test_factors_in_the_order_asked_for():
    assert select_factors(b"a|b|c  d||f\n\ng|h|i\n", [2, 0]).split(b"\n") == [b"c|a f|d ", b"", b"i|g ", b""]


def test_a_missing_factor_names_its_line():
    with pytest.raises(InputError, match="hypotheses:2: 'c' has no factor 1"):
        statistics(Bleu(TextStyle(factors=(1,))), ["a|b", "c"], [["a|b", "c|d"]])


def test_the_token_limit():
    assert statistics(Bleu(), ["word " * 10_000], [["word"]])[0, 1] == 10_000
    with pytest.raises(InputError, match="reference:1: the segment has 10,001 tokens"):
        statistics(Bleu(), ["a"], [["a " * 10_001]])

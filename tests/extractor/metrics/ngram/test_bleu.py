"""BLEU against a naive count and sacrebleu."""

from collections import Counter
from functools import reduce
from operator import or_
from random import Random

import numpy as np
import pytest
from sacrebleu.metrics import BLEU

from extractor.metrics.ngram.bleu import Bleu
from tests.support import statistics


def ngrams(words, order):
    return Counter(tuple(words[start : start + order]) for start in range(len(words) - order + 1))


def naive_row(hypothesis, references, reflen):
    references = [reference for reference in references if reference] or [[]]
    row = []
    for order in range(1, 5):
        found = ngrams(hypothesis, order)
        row += [(found & reduce(or_, (ngrams(reference, order) for reference in references))).total(), found.total()]
    lengths = sorted(map(len, references))
    closest = min(lengths, key=lambda length: abs(length - len(hypothesis)))
    return [*row, {"closest": closest, "shortest": lengths[0], "average": sum(lengths) // len(lengths)}[reflen]]


def lines(random, count, vocabulary, shortest, longest):
    return [" ".join(random.choices(vocabulary, k=random.randint(shortest, longest))) for _ in range(count)]


@pytest.mark.parametrize("reflen", ["closest", "shortest", "average"])
@pytest.mark.parametrize("longest", [3, 12, 300])
def test_statistics_equal_a_naive_count(reflen, longest):
    random = Random(longest)
    references = [lines(random, 20, "abc", 0, longest) for _ in range(3)]
    ids = [random.randrange(20) for _ in range(200)]
    hypotheses = lines(random, len(ids), "abcabcxy", 0, longest)
    expected = [
        naive_row(hypothesis.split(), [file[sentence].split() for file in references], reflen)
        for hypothesis, sentence in zip(hypotheses, ids, strict=True)
    ]
    assert statistics(Bleu(reflen=reflen), hypotheses, references, ids).tolist() == expected


@pytest.mark.parametrize("longest", [8, 30], ids=["too short", "too long"])
def test_value_equals_sacrebleu(longest):
    random = Random(1)
    references, hypotheses = [lines(random, 50, "abc", 5, 15) for _ in range(2)], lines(random, 50, "abcd", 4, longest)
    totals = statistics(Bleu(), hypotheses, references).sum(axis=0, dtype=np.float64)
    expected = BLEU(tokenize="none", smooth_method="none").corpus_score(hypotheses, references).score
    assert 100 * Bleu().score(totals) == pytest.approx(expected)


@pytest.mark.parametrize("totals", [[3, 4, 2, 3, 1, 2, 0, 1, 4], [0] * 9, [2, 2, 1, 1, 0, 0, 0, 0, 2]])
def test_an_order_without_matches_gives_zero(totals):
    assert Bleu().score(totals) == 0

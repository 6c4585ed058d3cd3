"""chrF and chrF++ against sacrebleu."""

from random import Random

import numpy as np
import pytest
from sacrebleu.metrics import CHRF

from extractor.errors import InputError
from tests.support import metric_named, shared, statistics

VARIANTS = [
    ("CHRF", "", {}),
    ("CHRF++", "", {"word_order": 2}),
    (
        "CHRF",
        "char_order:3,word_order:1,beta:1,case:false",
        {"char_order": 3, "word_order": 1, "beta": 1, "lowercase": True},
    ),
]


def assert_same(name, scconfig, oracle, hypotheses, references):
    metric = metric_named(name, scconfig)
    rows = statistics(metric, hypotheses, references)
    assert rows.tolist() == CHRF(**oracle)._extract_corpus_statistics(hypotheses, references)
    expected = CHRF(**oracle).corpus_score(hypotheses, references).score
    assert 100 * metric.score(rows.sum(axis=0, dtype=np.float64)) == pytest.approx(expected)
    assert 100 * metric.score(rows[1]) == pytest.approx(
        CHRF(**oracle).sentence_score(hypotheses[1], [r[1] for r in references]).score
    )


@pytest.mark.parametrize(("name", "scconfig", "oracle"), VARIANTS)
def test_generated_text(name, scconfig, oracle):
    random = Random(1)
    hypotheses, *references = (
        [first + "".join(random.choices("aab  É語😀.(\xa0", k=random.randint(0, 25))) for _ in range(300)]
        for first in ("", "a", "b")
    )
    assert_same(name, scconfig, oracle, hypotheses, references)


@pytest.mark.parametrize(("name", "scconfig", "oracle"), VARIANTS)
def test_real_text(name, scconfig, oracle):
    folder = shared("wmt21-en-de")
    hypotheses, *references = (
        (folder / file).read_text().split("\n")[:1000:9] for file in ("systems/UF", "ref0", "ref1")
    )
    assert_same(name, scconfig, oracle, hypotheses, references)


def test_the_character_limit():
    with pytest.raises(InputError, match="100,001 characters"):
        statistics(metric_named("CHRF"), ["a" * 100_001], [["a"]])

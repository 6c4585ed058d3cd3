"""Lists of a few sentences take a shorter way through the API than tuples, and must end in the same place."""

from random import Random

import pytest

import mert
from extractor.text.lines import count_cases

STYLES = [
    ["a", "B.", "é", "(c)"],
    ["a", "b", "é", "c"],
    ["a", "B", "é", "c", ".", ","],
    ["a", "B.", "e\u0301", "(c)"],
    ["a", "B.", "é", "&apos;"],
    ["a", "B.", "é", "c@@", "\u2581c"],
    ["我们中午出发去北京", "好。"],
]


def outcome(function, *arguments, **options):
    try:
        return function(*arguments, **options)
    except mert.InputError as error:
        return f"refused: {error}"


@pytest.mark.parametrize("function", [mert.score, mert.segment_scores, mert.evaluate])
@pytest.mark.parametrize(
    ("metric", "settings"),
    [
        ("BLEU", ""),
        ("WER", ""),
        ("WER", "subwords:spm"),
        ("CHRF++", "case:false"),
        ("TER:2,CER:1", ""),
        ("RIBES", "normalize:nopunct"),
        ("NIST", ""),
    ],
)
def test_results_and_refusals_are_those_of_a_corpus(function, metric, settings):
    random = Random(1)

    def line(words):
        return " ".join(random.choices(words, k=random.choice([0, *range(1, 20)])))

    outcomes = []
    for _ in range(80):
        ours = random.choice(STYLES)
        theirs = random.choice([ours, STYLES[0]])
        reference_count = random.randint(1, 2)
        outputs = [line(ours) for _ in range(random.choice([1, 2, 8]))]
        references = [[line(theirs) for _ in range(reference_count)] for _ in outputs]
        outcomes.append(outcome(function, outputs, references, metric, settings=settings))
        assert outcomes[-1] == outcome(function, tuple(outputs), tuple(references), metric, settings=settings)
    assert {isinstance(found, str) for found in outcomes} == {True, False}


def test_cases_are_counted_as_python_does():
    text = "".join(map(chr, range(0x20000)))
    assert count_cases(text) == (sum(map(str.isupper, text)), sum(map(str.islower, text)))

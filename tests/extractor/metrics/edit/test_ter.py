"""TER against sacrebleu."""

import lzma
from random import Random

import numpy as np
import pytest
from sacrebleu.metrics import TER
from sacrebleu.metrics.lib_ter import translation_edit_rate

from extractor.metrics.edit.ter import Ter
from tests.support import shared, statistics


def assert_same_edits(pairs):
    hypotheses, references = ([" ".join(words) for words in side] for side in zip(*pairs, strict=True))
    ours = statistics(Ter(), hypotheses, [references])[:, 0] / 100
    assert ours.tolist() == [translation_edit_rate(hypothesis, reference)[0] for hypothesis, reference in pairs]


def words(random, length, vocabulary):
    return [f"w{random.randrange(vocabulary)}" for _ in range(length)]


def garbled(random, reference, changes, longest=6):
    """Moves, drops, replaces and inserts phrases."""
    result = list(reference)
    for _ in range(changes):
        start = random.randrange(len(result) + 1)
        end = start + random.randint(1, longest)
        phrase, result[start:end] = result[start:end], []
        target = random.randint(0, len(result))
        result[target:target] = random.choice([phrase, phrase, [], ["x"] * len(phrase)])
    return result


@pytest.mark.parametrize("vocabulary", [1, 2, 3, 8])
def test_short_segments_of_few_words(vocabulary):
    random = Random(vocabulary)
    assert_same_edits([[words(random, random.randint(0, 12), vocabulary) for _ in "hr"] for _ in range(250)])


@pytest.mark.parametrize("length", [30, 56, 57, 58, 63, 64, 65, 127, 128, 129, 200])
def test_lengths_about_the_machine_word(length):
    random = Random(length)
    references = [words(random, length, 3 * length) for _ in range(3)]
    assert_same_edits([(garbled(random, reference, 4), reference) for reference in references])


def test_best_path_outside_the_band():
    random = Random(1)
    pairs = []
    for gap in (24, 25, 26, 55):
        common, junk, other = words(random, 30, 500), ["x"] * gap, ["y"] * gap
        pairs += [(junk + common, common + other), (common + junk, other + common), (junk + common, common)]
        pairs += [(common, other + common), (common, common + other)]
    assert_same_edits(pairs)


@pytest.mark.parametrize("ratio", [2, 7, 24, 26, 49, 50, 51, 64, 130])
def test_very_unequal_lengths(ratio):
    random = Random(ratio)
    lengths = [(short, short * ratio + extra) for short in (1, 2, 3, 5) for extra in (-1, 0, 1)]
    pairs = [[words(random, length, 12) for length in both] for both in lengths]
    assert_same_edits(pairs + [pair[::-1] for pair in pairs[:6]])


def test_running_out_of_tries():
    random = Random(2)
    assert_same_edits([[words(random, random.randint(22, 34), 3) for _ in "hr"] for _ in range(12)])


def test_several_references():
    random = Random(3)
    references = [[" ".join(words(random, random.randint(1, 14), 5)) for _ in range(60)] for _ in range(3)]
    hypotheses = [" ".join(words(random, random.randint(0, 14), 6)) for _ in range(60)]
    rows = statistics(Ter(), hypotheses, references)
    oracle = TER(case_sensitive=True)
    for row, hypothesis, *of_sentence in zip(rows, hypotheses, *references, strict=True):
        expected = oracle.sentence_score(hypothesis, of_sentence)
        assert row.tolist() == pytest.approx([100 * expected.num_edits, 100 * expected.ref_length, expected.score])
    expected = oracle.corpus_score(hypotheses, references).score
    assert Ter().score(rows.sum(axis=0, dtype=np.float64)) == pytest.approx(1 - expected / 100)


@pytest.mark.parametrize(
    ("hypothesis", "references", "row", "value"),
    [
        ("", [""], [0, 0, 0], 1),
        ("a b", [""], [200, 0, 100], 0),
        ("", ["a b"], [200, 200, 100], 0),
        ("a b c", ["x"], [300, 100, 300], -2),
        ("a", ["", "a b c d"], [300, 400, 75], 0.25),  # a blank reference is absent
    ],
)
def test_empty_sides(hypothesis, references, row, value):
    (found,) = statistics(Ter(), [hypothesis], [[reference] for reference in references])
    assert found.tolist() == row
    assert Ter().score(found) == value


@pytest.mark.parametrize(
    ("hypothesis", "reference", "edits"),
    [("a " * 10_000, "a " * 9_999 + "b", 1), ("a b " * 5_000, "b a " * 5_000, 2), ("a " * 100, "a " * 10_000, 9_900)],
    ids=["one word", "two words", "wide band"],
)
def test_longest_segments_of_repeated_words(hypothesis, reference, edits):
    assert statistics(Ter(), [hypothesis], [[reference]])[0, 0] == 100 * edits


def test_real_nbest_sample():
    references = shared("wmt11-fr-en/newstest2009.en").read_text().split("\n")
    with lzma.open(shared("wmt11-fr-en/newstest2009.run2.nbest.xz"), "rt") as nbest:
        fields = [line.split(" ||| ") for number, line in enumerate(nbest) if number % 5003 == 0]
    assert_same_edits([(text.split(), references[int(sentence)].split()) for sentence, text, *_ in fields])


def test_real_outputs_with_three_references():
    folder = shared("wmt21-en-de")
    hypotheses, *references = (
        (folder / name).read_text().split("\n")[:1000:20] for name in ("systems/UEdin", "ref0", "ref1", "ref2")
    )
    expected = TER(case_sensitive=True).corpus_score(hypotheses, references)
    edits, length, _ = statistics(Ter(), hypotheses, references).sum(axis=0, dtype=np.float64) / 100
    assert (edits, length) == (expected.num_edits, pytest.approx(expected.ref_length))

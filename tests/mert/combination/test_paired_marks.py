import re
from random import Random

import pytest

import mert
from mert.combination.paired_marks import PairedMarks
from mert.combination.punctuation import Punctuation


@pytest.mark.parametrize(
    ("inputs", "text", "expected"),
    [
        (["„Wir gehen.“", "„Wir laufen.“", '"Wir gehen."'], '„Wir gehen."', "„Wir gehen.“"),
        (["Er sagt „ja“ und „nein“"], 'Er sagt "ja“ und „nein”', "Er sagt „ja“ und „nein“"),
        (["Il dit « oui » et part"], 'Il dit "oui » et part', "Il dit « oui » et part"),
        (['he said " yes " to it'], 'he said " yes" to it', 'he said " yes " to it'),
        (["«Он сказал „да“ нам»"], '"Он сказал «да» нам»', "«Он сказал „да“ нам»"),
        (["他说“好”了"], '他说"好”了', "他说“好”了"),
        (["Er sagt „ja“ zu uns"], "Er sagt“ja“zu uns", "Er sagt „ja“ zu uns"),
        (["그는 “네”라고 했다"], "그는 “네”라고 했다", "그는 “네”라고 했다"),
        (["a (b) c", "a b c"], "a (b c", "a b c"),
        (["a ( b ) c"], "a b ) c", "a b c"),
        (['"Go," I said'], 'Go," I said', "Go, I said"),
        (["It's 'new' isn't it"], "It's 'new isn't it", "It's new isn't it"),
        (["the dogs' bowl", "the dog's bowl"], "the dogs' bowl", "the dogs' bowl"),
        (["1) first", "1) First", "(1) first"], "1) first", "1) first"),
        (['"It goes on', "“It goes on"], '"It goes on', '"It goes on'),
    ],
)
def test_a_text_follows_the_inputs(inputs, text, expected):
    assert PairedMarks(inputs).tidied(text) == expected


@pytest.mark.parametrize("length", [8, 300])
@pytest.mark.parametrize("seed", range(15))
def test_a_vote_of_well_formed_lines_is_well_formed(seed, length):
    random, lines = Random(seed), []
    for opening, closing in random.choices(["„“", '""', "»«"], k=5):
        words = [f"w{at}" for at in range(length)]
        bounds = sorted(random.sample([*range(4), *range(length - 4, length)], 4))
        for at, template in zip(bounds, [opening + "{}", "({}", "{})", "{}" + closing], strict=True):
            words[at] = template.format(words[at])
        lines.append([" ".join(words)])
    (text,) = mert.vote(lines)
    assert "".join(mark for mark in text if mark in "()") in ["()" * count for count in range(3)]
    assert "".join(mark for mark in text if mark in '„“"»«') in [
        pair * n for pair in ["„“", '""', "»«"] for n in range(3)
    ]


@pytest.mark.parametrize(
    ("text", "tidied"),
    [
        ("雨だ、。行く。", "雨だ。行く。"),
        ("雨だ、、行く。", "雨だ、行く。"),
        ("Yes , . No .", "Yes . No ."),
        ('He said "go", twice.', 'He said "go" twice.'),
        ("Really?! Yes...", "Really?! Yes..."),
    ],
)
def test_of_two_marks_that_no_input_has_side_by_side_one_goes(text, tidied):
    assert Punctuation(["雨だ、行く。", "Really?! Yes...", 'He said "go" twice.']).tidied(text) == tidied


def test_no_vote_puts_new_marks_side_by_side():
    random = Random(1)

    def line():
        return "".join(random.choice("雨風雪") + random.choice(["", "", "、", "。", "\uff01"]) for _ in range(8))

    systems = [[line() for _ in range(300)] for _ in range(5)]
    assert not [text for text in mert.vote(systems, language="ja") if re.search("[、。\uff01]{2}", text)]

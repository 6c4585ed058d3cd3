"""What all inputs share, the combination keeps; and it invents nothing."""

import json
import re
from random import Random

import pytest

import mert
from mert.combination.spelling import tokens_of
from mert.combination.standing import standing_of
from tests.support import REFERENCE, write

WORDS = [first + second for first in "bcdfghjklmnprst" for second in ("anna", "elto", "irka", "onde")]
FRAMES = [
    ("{} nodded. “Yes, {}.” Then {} left.", '{} nodded. "Yes, {}." Then {} left.'),
    ("{}:\n\n- {} (or not)\n- {}!",) * 2,
    ("{}  x\t{} f({}) 10\u00a0%",) * 2,
    ("He said “{}”.\n“{}” is 'fine', {}", 'He said "{}".\n"{}" is \'fine\', {}'),
]


def skeleton(text):
    """All but the words that the systems choose, and the style of quotes."""
    return re.sub(f"(?i){'|'.join(WORDS)}", "_", text).translate(str.maketrans("“”", '""'))


@pytest.mark.parametrize("seed", range(40))
def test_shared_spaces_and_breaks_stay_and_no_token_is_new(seed):
    random = Random(seed)
    frames = random.choices(FRAMES, k=random.choice([1, 2, 12]))  # the longest lines are cut
    truths = [random.sample(WORDS, 3) for _ in frames]

    def output():
        noisy = ([random.choice(WORDS) if random.random() < 0.2 else word for word in truth] for truth in truths)
        style = random.randrange(2)
        return "\n".join(frame[style].format(*words) for frame, words in zip(frames, noisy, strict=True))

    outputs = [output() for _ in range(random.choice([3, 5]))]
    (combined,) = mert.vote([[text] for text in outputs], threads=1)
    assert skeleton(combined) == skeleton(outputs[0])
    assert {token.word for token in tokens_of(combined)} <= {
        token.word for text in outputs for token in tokens_of(text)
    }


def test_a_slot_that_most_inputs_fill_gets_a_word():
    outputs = [[f"we saw the {word} there".replace("  ", " ")] for word in ("cat", "dog", "fox", "", "")]
    assert mert.vote(outputs)[0] in [text for (text,) in outputs[:3]]


def test_a_verb_that_stands_in_two_places_is_kept_once():
    perfect = [f"Er hat das Paket heute an seinen Bruder {verb}." for verb in ("geschickt", "gesendet", "gesandt")]
    past = [f"Er {verb} das Paket heute an seinen Bruder." for verb in ("schickte", "sandte")]
    outputs = [perfect[0], past[0], perfect[1], past[1], perfect[2]]
    assert mert.vote([[text] for text in outputs])[0] in outputs


def test_equal_lines_of_code_come_back_whole(cli):
    code = "names = sorted(my_list)\ndata = json.load(input_file)\n"  # each ends as a line of trn does
    for name in "abc":
        write(name, code)
    assert cli.run("multimert combine", "vote", *"abc").out == code


def test_two_inputs_have_no_majority(cli):
    write("other", REFERENCE.replace("old", "new"))
    assert "train" in cli.refusal("multimert combine", "vote", "ref", "other")


def test_near_duplicates_count_as_less_than_two():
    random = Random(1)
    lines = [[" ".join(random.choices(WORDS, k=10)) for _ in range(4)] for _ in range(200)]
    assert standing_of([[*texts, texts[0]] for texts in lines]) == pytest.approx([0.5**0.5, 1, 1, 1, 0.5**0.5])


def test_weights_say_whom_to_trust(cli):
    for name, word in {"a": "cat", "b": "cat", "c": "dog"}.items():
        write(name, f"we saw the {word} there\n")
    assert "cat" in cli.run("multimert combine", "vote", *"abc").out
    assert "dog" in cli.run("multimert combine", "vote", *"abc", "--weights", "c=9").out
    assert "names d, but" in cli.refusal("multimert combine", "vote", *"abc", "--weights", "d=2")


def test_the_first_input_given_sets_the_order_of_the_keys(cli):
    for name, keys in {"a.jsonl": "xy", "b.jsonl": "yx", "c.jsonl": "xy"}.items():
        write(name, "".join(json.dumps({"id": key, "text": f"{key}\nend"}) + "\n" for key in keys))
    printed = cli.run("multimert combine", "vote", "b.jsonl", "a.jsonl", "c.jsonl").out
    assert list(map(json.loads, printed.splitlines())) == [{"id": key, "text": f"{key}\nend"} for key in "yx"]


def test_numbers_vote_together_as_digits():
    outputs = [["up twenty five percent in twenty twenty"], ["Up 25% in 2020."], ["on 25 percent in 2021"]]
    assert mert.vote(outputs, settings="normalize:digits") == ["up 25% in 2020"]
    assert mert.score(["one thousand two hundred"], ["1,200"], "WER", settings="normalize:digits") == 1


@pytest.mark.parametrize(
    ("spoken", "written", "other"),
    [
        ("minus five", "-5", "5"),
        ("four percent", "4%", "4"),
        ("three point five", "3.5", "3 5"),
        ("ten", "10", "-10"),
        ("minus five dollars", "-$5", "$5"),
        ("negative two euros", "€-2", "€2"),
        ("minus one", "\u22121", "1"),
        ("one point five", "1.5", "one 5"),
    ],
)
def test_digits_keep_a_numbers_sign_point_and_unit(spoken, written, other):
    scores = [
        mert.score([f"It is {text}."], [f"it is {spoken}"], "WER", settings="normalize:digits")
        for text in (written, other)
    ]
    assert scores[0] == 1 > scores[1]


def test_held_out_is_about_whole_lines():
    """Each system's errors fall apart, so the combination of these long lines is all but perfect."""
    random = Random(1)
    references = [random.choices(WORDS, k=150) for _ in range(12)]
    systems = [
        [" ".join("x" if at % 10 == 3 * turn else word for at, word in enumerate(line)) for line in references]
        for turn in range(3)
    ]
    trained = mert.train_combination(systems, list(map(" ".join, references)), iterations=2, threads=1)
    assert trained.held_out == pytest.approx(trained.score, abs=0.01)
    assert trained.held_out > 0.98

"""TERp-A against a naive search, and against the sample that its authors scored."""

import math
import re
from functools import cache
from random import Random

import pytest
from snowballstemmer.porter_stemmer import PorterStemmer

from tests.meteor_support import PARAPHRASES, SYNSETS, random_text
from tests.support import metric_named, shared, statistics

DELETION, INSERTION = 1.4269364675533365, 0.2588527567630183
SUBSTITUTION, SHIFT = 1.5565478292505814, 0.5620538767397316
LEMMAS = {"dies": "die", "dying": "die", "perished": "perish"}
stem = PorterStemmer().stemWord


def is_alike(word, other):
    synsets, others = (set(SYNSETS.get(LEMMAS.get(one, one), ())) for one in (word, other))
    return stem(word) == stem(other) or bool(synsets & others)


def distance(hypothesis, reference, paraphrases):
    """Without shifts."""

    @cache
    def rest(i, j):
        if i == len(hypothesis) or j == len(reference):
            return (len(hypothesis) - i) * INSERTION + (len(reference) - j) * DELETION
        costs = [rest(i + 1, j) + INSERTION, rest(i, j + 1) + DELETION]
        costs.append(rest(i + 1, j + 1) + SUBSTITUTION * (not is_alike(hypothesis[i], reference[j])))
        for share, theirs, ours in ((share, a.split(), b.split()) for share, a, b in paraphrases):
            if reference[j : j + len(theirs)] == theirs and hypothesis[i : i + len(ours)] == ours:
                factor = -0.1469465037633749 * math.log10(share) - 0.07843705907022736 * share + 0.17708577297831574
                cost = max(0, factor * distance(ours, theirs, ()) - 0.2306579294476191)
                costs.append(rest(i + len(ours), j + len(theirs)) + cost)
        return min(costs)

    return rest(0, 0)


def edits(hypotheses, references, scconfig):
    return statistics(metric_named("TERP", f"jar:none,{scconfig}"), hypotheses, [references])[:, 0].tolist()


def test_where_nothing_may_shift_it_is_the_naive_distance(toy_meteor, tmp_path):
    random = Random(1)
    hypotheses, references = random_text(random, 300), [f"{line} ." for line in random_text(random, 300)]
    (tmp_path / "all").write_text(" ".join([*hypotheses, *references]))
    pairs = [(ours.split(), theirs.split()) for ours, theirs in zip(hypotheses, references, strict=True)]
    expected = [min(distance(ours, theirs, PARAPHRASES), len(theirs)) for ours, theirs in pairs]
    assert edits(hypotheses, references, f"jar:{toy_meteor},stop_words:{tmp_path}/all") == pytest.approx(expected)
    shifted = edits(hypotheses, references, f"jar:{toy_meteor}")
    assert all(ours <= most + 1e-5 for ours, most in zip(shifted, expected, strict=True))
    assert sum(shifted) < 0.98 * sum(expected)


def test_a_shift_may_pass_paraphrases_and_mend_one(toy_meteor):
    random, hypotheses, references, expected = Random(1), [], [], []
    for _ in range(200):
        parts = [
            ("many", "a lot of"),
            ("the bank", "a lender"),
            *((f"w{n}", f"w{n}") for n in range(random.randint(8, 20))),
        ]
        random.shuffle(parts)
        theirs, ours = (" ".join(side).split() for side in zip(*parts, strict=True))
        expected.append(SHIFT + distance(ours, theirs, PARAPHRASES))
        ours.pop(place := ours.index("w0"))
        ours.insert(random.choice([at for at in range(len(ours)) if abs(at - place) > 3]), "w0")
        hypotheses.append(" ".join(ours))
        references.append(" ".join(theirs))
    assert edits(hypotheses, references, f"jar:{toy_meteor}") == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(20))
def test_one_moved_phrase_costs_one_shift(seed):
    random, words = Random(seed), [f"w{number}" for number in range(30)]
    first, middle = sorted(random.sample(range(25), 2))
    last = min(middle + random.randint(1, 10), 30)
    moved = words[:first] + words[middle:last] + words[first:middle] + words[last:]
    assert edits([" ".join(moved)], [" ".join(words)], "") == pytest.approx([SHIFT])


@pytest.mark.parametrize(
    ("hypothesis", "reference", "expected"),
    [
        ("x y z large", "big x y z", SHIFT),
        ("x y z a lot of cats", "many cat x y z", SHIFT + 0.2795),
        ("x y z the", "the x y z", INSERTION + DELETION),
        ("p q r s t u v w x y z", "a", 1),
        ("", "x y", 2),
        ("", "", 0),
    ],
)
def test_what_shifts_and_the_cap(toy_meteor, hypothesis, reference, expected):
    assert edits([hypothesis], [reference], f"jar:{toy_meteor}") == pytest.approx([expected], abs=1e-3)


def test_the_cheapest_reference_counts_against_the_mean_length():
    rows = statistics(metric_named("TERP", "jar:none"), ["a b c"], [["x y z u v w"], ["a b"], [""]])
    assert rows.tolist() == [pytest.approx([INSERTION, 4])]


def test_the_authors_sample(real_meteor):
    folder = shared("terp")
    hypotheses, references = (
        [" ".join(text.split()) for text in re.findall(r"<seg [^>]*>(.*?)</seg>", path.read_text(), re.S)]
        for path in (folder / "sample.hyp.sgm", folder / "sample.ref.sgm")
    )
    scores = [float(line.split()[4]) for line in (folder / "terpa.simple.sample.seg.scr").read_text().splitlines()]
    files = f"paraphrases:{folder}/sample.pt.txt,stop_words:{folder}/shift_word_stop_list.txt"
    metric = metric_named("TERP", f"jar:{real_meteor},norm:full,{files}")
    ours = 1 - metric.scores(statistics(metric, hypotheses, [references]))
    assert ours.tolist() == pytest.approx(scores[3:] + scores[:3], abs=1e-6)

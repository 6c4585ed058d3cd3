"""A combination must prove itself on held-out lines."""

import math
from random import Random

import mert
from mert.combination import training

WORDS = [first + second for first in "bcdfghjklm" for second in ("an", "el", "ir", "on")]


def test_a_combination_that_wins_only_on_its_tuning_lines_falls_back(monkeypatch):
    random = Random(5)
    lines = [random.sample(WORDS, 9) for _ in range(8)]
    systems = [
        [" ".join(random.choice(WORDS) if random.random() < noise else word for word in line) for line in lines]
        for noise in (0.15, 0.4, 0.4)
    ]
    references = list(map(" ".join, lines))
    assert mert.train_combination(systems, references, threads=1).fallback == "0"

    monkeypatch.setattr(training, "NO_EVIDENCE", -math.inf)
    unchecked = mert.train_combination(systems, references, threads=1)
    assert unchecked.held_out < mert.score(systems[0], references) < unchecked.score

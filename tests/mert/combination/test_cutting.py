from random import Random

import numpy as np
import pytest
from rapidfuzz.distance import LCSseq

import mert
from mert.combination import cutting
from mert.combination.cutting import PIECE_TOKENS, line_of, pieces_of
from mert.combination.spelling import tokens_of


def noisy(random, words, noise=0.1):
    heard = (word if random.random() > noise else f"x{random.randrange(999)}" for word in words)
    return [word for word in heard if random.random() > noise / 3]


def recordings(seed):
    random = Random(seed)
    spoken = [f"w{int(random.paretovariate(0.5)) % 3000}" for _ in range(3000)]
    first, second, third = (noisy(random, spoken) for _ in range(3))
    return spoken, {
        "alike": [first, second, third],
        "one stops early": [first, second[:300], third, noisy(random, spoken)],
        "one starts late": [first[2000:], second, third, noisy(random, spoken)],
        "each has a gap": [
            first[:500] + first[900:],
            second[:1200] + second[1700:],
            third[:2500],
            noisy(random, spoken),
        ],
        "one loops": [first[:1000] + ["thank", "you"] * 2000 + first[1000:], second, third],
        "one is empty": [[], first, second, third],
        "one is unrelated": [random.sample(spoken, 3000), first, second, third],
    }


@pytest.mark.parametrize("kind", recordings(0)[1])
def test_a_recording_is_cut_without_loss_and_the_vote_mends_it(kind, monkeypatch):
    monkeypatch.setattr(cutting, "ALIGNED_AT_ONCE", 300)
    spoken, kinds = recordings(1)
    lines = [" ".join(words) for words in kinds[kind]]
    pieces = pieces_of(lines)
    assert list(map("".join, zip(*pieces, strict=True))) == lines
    assert max(len(tokens_of(part)) for piece in pieces for part in piece) <= PIECE_TOKENS
    best = max(mert.score([line], [" ".join(spoken)], "WER") for line in lines if line)
    assert mert.score(mert.vote([[line] for line in lines]), [" ".join(spoken)], "WER") > best


@pytest.mark.parametrize("lines", [["a " * 5000, "a " * 4000], ["a b " * 900, "c " * 3000, ""], [" " * 200, "x"]])
def test_degenerate_lines_are_cut_too(lines):
    pieces = pieces_of(lines)
    assert list(map("".join, zip(*pieces, strict=True))) == lines
    assert max(len(part.split()) for piece in pieces for part in piece) <= PIECE_TOKENS
    assert len(pieces) <= 1 + sum(len(line.split()) for line in lines) // 10


@pytest.mark.parametrize("seed", range(5))
def test_halving_finds_nearly_the_longest_common_subsequence(seed, monkeypatch):
    monkeypatch.setattr(cutting, "ALIGNED_AT_ONCE", 400)
    first, second = (np.array([int(word[1:]) for word in words]) for words in recordings(seed)[1]["each has a gap"][:2])
    here, there = cutting._matches(first, second)
    assert (first[here] == second[there]).all()
    assert np.diff([here, there]).min() > 0
    assert len(here) > 0.95 * LCSseq.similarity(first.tolist(), second.tolist())


@pytest.mark.parametrize("line", ["我爱这只猫。" * 50, "It rained, (so) we left. " * 50 + "End"])
def test_pieces_join_with_the_spaces_that_they_had(line):
    pieces = pieces_of([line, line])
    assert len(pieces) > 3
    assert line_of([first for first, _ in pieces], pieces) == line

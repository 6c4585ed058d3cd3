"""The networks, and their n-best lists against enumeration."""

import math
from collections import Counter
from itertools import pairwise, product
from random import Random

import numpy as np
import pytest

from mert.combination import networks as networks_module
from mert.combination.best_bleu_paths import oracle_arcs
from mert.combination.combiner import Combiner
from mert.combination.features import trust_in_systems, vote_weights
from mert.combination.networks import END, NO_WORD

USAGE = {"a": 0.5, "c": -1.0}
COMBINER = Combiner("en", usage=USAGE)


def noisy_lines(random, systems, length, words="abcdefg"):
    base = random.choices(words, k=length)
    lines = []
    for _ in range(systems):
        line = [word if random.random() < 0.75 else random.choice(words) for word in base if random.random() < 0.85]
        line.insert(random.randint(0, len(line)), random.choice(words))
        cut = random.randint(0, len(line)) * (random.random() < 0.3)
        lines.append(" ".join(line[cut:] + line[:cut]) if random.random() < 0.95 else "")
    return lines


def naive_features(outputs, trust, primary, slots, path):
    """`slots` has each system's word or None in each slot, and `path` the word or None that is taken there."""
    votes = [
        sum((word and slot[at] == word) or 0 for slot, word in zip(slots, path, strict=True))
        for at in range(len(outputs))
    ]
    skips = sum(slot.count(None) / len(slot) for slot, word in zip(slots, path, strict=True) if not word)
    departures = sum(slot[primary] != word for slot, word in zip(slots, path, strict=True))
    words = ["<s>", *filter(None, path), "</s>"]
    lines = [["<s>", *line, "</s>"] for line in outputs]
    each = [Counter(tuple(line[at : at + n]) for n in range(1, 5) for at in range(len(line) - n + 1)) for line in lines]
    counts = sum(each, Counter({(): sum(map(len, lines))}))
    lm, found = 0, np.zeros((3, len(outputs)))
    for end in range(2, len(words) + 1):
        ngrams = [tuple(words[end - n : end]) for n in range(1, min(end, 4) + 1)]
        terms = zip((0.1, 0.3, 0.6), ngrams, strict=False)
        lm += math.log10(sum(share * counts[ngram] / counts[ngram[:-1]] for share, ngram in terms if counts[ngram]))
        for ngram in ngrams[1:]:
            found[len(ngram) - 2] += [ngram in of_system for of_system in each]
    trusted = [0, 0]
    for slot, word in zip(slots, path, strict=True):
        trusted[not word] += sum(share for share, offered in zip(trust, slot, strict=True) if offered == word)
    of_arcs = [*votes, skips, -departures, len(words) - 2, *trusted, sum(USAGE.get(word, 0) for word in path)]
    filled = -sum(not word and 2 * slot.count(None) < len(slot) for slot, word in zip(slots, path, strict=True))
    return [*of_arcs, filled, lm, *found.mean(axis=1), *found.mean(axis=0), found.mean(axis=0) @ trust]


def slots_of(networks, primary):
    rows = networks.slot_words[slice(*networks.slot_offsets[primary : primary + 2])]
    assert (rows[-1] == END).all()
    return [[None if word == NO_WORD else networks.vocabulary[word] for word in row] for row in rows[:-1]]


@pytest.mark.parametrize("seed", range(40))
def test_the_list_equals_enumeration(seed):
    random = Random(seed)
    lines = noisy_lines(random, random.randint(2, 4), random.randint(1, 5))
    sentence, outputs = COMBINER.sentence(lines), [line.split() for line in lines]
    weights = np.array([random.gauss() for _ in range(2 * len(lines) + 12)])
    trust = trust_in_systems(sentence.networks)
    best = {}
    for primary in range(len(lines)):
        slots = slots_of(sentence.networks, primary)
        for path in product(*map(dict.fromkeys, slots)):
            features, text = naive_features(outputs, trust, primary, slots, path), " ".join(filter(None, path))
            best[text] = max(best.get(text, (-math.inf,)), (features @ weights, features))

    for count in (1, 7, len(best) + 1):
        paths = COMBINER.best(sentence, weights, count)
        assert len(set(paths.texts)) == len(paths.texts)
        scores = sorted((score for score, _ in best.values()), reverse=True)[:count]
        assert (paths.features @ weights).tolist() == pytest.approx(scores)
        assert paths.features == pytest.approx(np.array([best[text][1] for text in paths.texts]))


@pytest.mark.parametrize("seed", range(20))
def test_each_network_holds_every_word_once_and_the_primary_in_order(seed):
    random = Random(seed)
    lines = noisy_lines(random, 7, 25, [*"abcdefg", "house", "houses", "river", "green"])
    networks = COMBINER.sentence(lines).networks
    for primary in range(len(lines)):
        slots = slots_of(networks, primary)
        columns = [list(filter(None, column)) for column in zip(*slots, strict=True)]
        assert all(map(any, slots))
        assert columns[primary] == lines[primary].split()
        assert list(map(sorted, columns)) == [sorted(line.split()) for line in lines]


def test_words_are_aligned_across_reorderings_stems_and_secondaries():
    lines = ["yesterday the cats slept", "the cat slept well yesterday", "the dog slept well", "the cats slept"]
    assert slots_of(COMBINER.sentence(lines).networks, 0) == [
        ["yesterday", "yesterday", None, None],
        ["the"] * 4,
        ["cats", "cat", "dog", "cats"],
        ["slept"] * 4,
        [None, "well", "well", None],
    ]


def test_a_lone_small_word_is_not_aligned_from_afar():
    slots = slots_of(COMBINER.sentence(["the cats sleep on soft sofas", "cats sleep on soft the sofas"]).networks, 0)
    assert [slot for slot in slots if "the" in slot] == [["the", None], [None, "the"]]


def test_with_all_weights_tied_the_search_still_ends_at_once():
    lines = noisy_lines(Random(1), 8, 120)
    assert len(COMBINER.best(COMBINER.sentence(lines), np.zeros(28), 100).texts) == 100


@pytest.mark.parametrize("seed", range(10))
def test_a_narrow_beam_lists_true_paths_and_a_modest_one_finds_the_best(seed, monkeypatch):
    sentence, weights = COMBINER.sentence(noisy_lines(Random(seed), 8, 40)), vote_weights(8)
    exact = COMBINER.best(sentence, weights, 20).features @ weights
    found = {}
    for beam in (1, 16):
        monkeypatch.setattr(networks_module, "MAX_LATTICE_EDGES", beam * len(sentence.networks.arc_words))
        found[beam] = COMBINER.best(sentence, weights, 20).features @ weights
        assert (np.diff(found[beam]) < 1e-9).all()
        assert (found[beam] < exact[: len(found[beam])] + 1e-9).all()
    assert found[1].sum() < exact.sum()
    assert found[16][0] == pytest.approx(exact[0])


def test_an_output_that_no_other_supports_counts_little():
    good, junk = ["we sailed at dawn to the north", "we sailed at dawn to the port"], ["", "buy cheap watches", "asdf"]
    assert combined(*good, good[0], *junk, "").texts == [good[0]]


def combined(*lines):
    return COMBINER.best(COMBINER.sentence(lines), vote_weights(len(lines)))


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["A cat sat here.", "The dog sat here.", "The cat sits here."], "The cat sat here."),
        (["He saw paris (twice).", "He saw Paris ( twice ) .", "he sees Paris (twice)."], "He saw Paris (twice)."),
        (["John\u2019s red car", "John 's blue car", "John's red van", "John's red car"], "John's red car"),
        (['"Yes," I said', '"Yes," he says', '"No," he said'], '"Yes," he said'),
        (["我喜欢狗。", "他喜欢猫。", "我喜欢猫吗"], "我喜欢猫。"),
        (["", "It costs $3.50", "It cost $3.50", "It costs $3.50"], "It costs $3.50"),
        (["", "", "", "Noise"], ""),
        (["the cat sat here", "the cat sat here", "THE DOG SAT HERE"], "the cat sat here"),
        (["In Paris it rained", "in paris it rains", "IN PARIS IT RAINED"], "In Paris it rained"),
        (["THE CAT SAT", "THE CAT SITS", "a cat sat"], "THE CAT SAT"),
        (["Prices rise in May", "Prices rise in May", "Prices Rise In May"], "Prices rise in May"),
        (
            ["Oui\u00a0: 10\u202f000 gens", "Oui\u00a0: 10\u202f000 gens", "Non : 10 000 gens"],
            "Oui\u00a0: 10\u202f000 gens",
        ),
        (["We can ' t go", "We ca n't go", "We can 't go", "We can go", "We can go"], "We can't go"),
    ],
)
def test_the_majority_wins_with_its_case_and_spacing(lines, expected):
    assert combined(*lines).texts == [expected]


def test_a_word_in_a_new_place_gets_that_places_case_and_spacing():
    sentence = COMBINER.sentence(["The man ran home, then (slowly) left.", "Then the man ran."])
    networks = sentence.networks
    words = map(networks.vocabulary.index, ["man", "(", "home", ")", "the", "left", ",", ",", "ran", "."])
    arcs = np.array([networks.arc_words.tolist().index(word) for word in words])
    assert sentence.text_of(arcs) == "Man (home) the left, ran."


def test_the_oracle_follows_the_reference_through_each_network():
    networks = COMBINER.sentence(["a big cat sat down", "the big dog sat", "one small cat sits there"]).networks
    is_best = oracle_arcs(networks, ["The small dog sat there"], range(len(networks.outputs)))
    for start, end in pairwise(networks.arc_offsets[networks.slot_offsets]):
        assert networks.words_of(start + np.flatnonzero(is_best[start:end])) == ["the", "small", "dog", "sat", "there"]

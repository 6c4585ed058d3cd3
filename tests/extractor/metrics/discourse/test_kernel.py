"""The kernel against enumeration of fragments, and the trees' brackets."""

import math
from collections import Counter
from itertools import product
from random import Random

import pytest

from extractor.errors import InputError
from extractor.metrics.discourse.representations import REPRESENTATIONS
from extractor.metrics.discourse.tree_kernel import Fragments
from extractor.metrics.discourse.trees import Tree, brackets_of, read_trees
from tests.support import write


def rooted(node):
    """Each fragment that starts at the node, with its count of productions."""
    label, *children = node
    choices = [[((child[0],), 0), *rooted(child)] for child in children]
    for picked in product(*choices) if children else ():
        yield (label, *(fragment for fragment, _ in picked)), 1 + sum(size for _, size in picked)


def fragments(node):
    return sum(map(fragments, node[1:]), Counter(rooted(node)))


def enumerated(first, second, decay):
    others = fragments(second)
    return sum(count * others[key] * decay ** key[1] for key, count in fragments(first).items())


def random_node(random, depth):
    children = [
        random_node(random, depth - 1 - (random.random() < 0.3)) for _ in range(random.randint(1, 2) * (depth > 0))
    ]
    return (random.choice("ab"), *children)


def random_tree(random, units, role="Root", most_words=2):
    if units == 1:
        return Tree(role, words=tuple(random.choices("xy(", k=random.randint(0, most_words))))
    left, roles = (
        random.randint(1, units - 1),
        random.choice(["Nucleus Satellite", "Satellite Nucleus", "Nucleus Nucleus"]),
    )
    children = (
        random_tree(random, *child, most_words) for child in zip((left, units - left), roles.split(), strict=True)
    )
    return Tree(role, random.choice(["cause", "joint"]), tuple(children))


@pytest.mark.parametrize("decay", [1, 0.4])
@pytest.mark.parametrize("seed", range(15))
def test_any_trees(seed, decay):
    random = Random(seed)
    first, second = random_node(random, 4), random_node(random, 4)
    for pair in [(first, second), (first, first)]:
        shared = Fragments(pair[0], decay).log_shared(Fragments(pair[1], decay))
        assert math.exp(shared) == pytest.approx(enumerated(*pair, decay))


@pytest.mark.parametrize("view", REPRESENTATIONS.values(), ids=REPRESENTATIONS)
@pytest.mark.parametrize("seed", range(4))
def test_each_representation_is_normalised(view, seed):
    random = Random(seed)
    first, second = (view(random_tree(random, random.randint(1, 2), most_words=1)) for _ in range(2))
    expected = enumerated(first, second, 0.4) / math.sqrt(
        enumerated(first, first, 0.4) * enumerated(second, second, 0.4)
    )
    assert Fragments(first, 0.4).similarity(Fragments(second, 0.4)) == pytest.approx(expected)


def test_a_long_unit_does_not_overflow():
    words = tuple(map(str, range(5000)))
    whole = Fragments(REPRESENTATIONS["lexical"](Tree("Root", words=words)), 1)
    assert whole.log_shared(whole) == pytest.approx(5000 * math.log(2))
    assert whole.similarity(whole) == 1


def test_what_each_representation_tells_apart():
    def sentence(relation, word):
        return Tree("Root", relation, (Tree("Nucleus", words=("He", "left")), Tree("Satellite", words=("to", word))))

    def alike(other):
        views = REPRESENTATIONS.values()
        return [Fragments(view(sentence("purpose", "eat")), 1).similarity(Fragments(view(other), 1)) for view in views]

    assert alike(sentence("purpose", "EAT")) == [1] * 5
    assert [score == 1 for score in alike(sentence("purpose", "sleep"))] == [True] + [False] * 4
    _, lexical, with_copies, skeletal, _ = alike(sentence("cause", "eat"))
    assert with_copies < lexical < skeletal < 1


def test_brackets_read_back(tmp_path):
    random = Random(1)
    trees = [random_tree(random, random.randint(1, 6)) for _ in range(30)]
    write(tmp_path / "trees", "\n".join(map(brackets_of, trees)).replace(" ( N", "\r\n\t(N"))
    assert list(read_trees(tmp_path / "trees")) == trees


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("( Root (leaf 1)\n(text _!a_!)", ":1: this tree's bracket is never closed"),
        ("\n( Root (leaf 1) )", ":2: a node needs either text or children"),
        ("(S (NP a))", ":1: expected brackets such as"),
        ("( Root (leaf 1) (text _!a_!) ) )", ":1: expected brackets such as"),
        ("( Root (NP) (text _!a_!) )", ":1: expected brackets such as"),
        ("( Root " * 300, ":1: expected .* at most 200 deep"),
    ],
)
def test_faulty_brackets(tmp_path, text, message):
    write(tmp_path / "trees", text)
    with pytest.raises(InputError, match=message):
        list(read_trees(tmp_path / "trees"))

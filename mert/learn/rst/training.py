"""Fits the parser's three linear models, and scores it against a treebank."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from extractor.metrics.discourse.cues import Cues
from extractor.metrics.discourse.parser import Parser
from extractor.metrics.discourse.syntax import parse_words
from extractor.metrics.discourse.trees import Tree

MIN_USES = 2  # of a cue
MIN_WEIGHT = 0.01
FREEDOM = {"boundaries": 0.3, "splits": 0.02, "labels": 0.15}  # scikit-learn's C, chosen without GUM's test documents
EAGERNESS = 0.4  # added to a boundary's log odds, since F1 is best at a threshold under 1/2
Row = tuple[Mapping[str, int], Hashable]  # the cues' counts, and a class


class Branching(NamedTuple):
    """An inner node, by the numbers of its units."""

    start: int
    split: int
    end: int
    nuclearity: str
    relation: str


@dataclass(frozen=True)
class Example:
    tree: Tree
    words: Sequence[str]
    edges: Sequence[int]
    cues: Cues


def examples_of(trees: Sequence[Tree]) -> list[Example]:
    sentences = [[word for unit in tree.units() for word in unit.words] for tree in trees]
    return [
        Example(tree, words, [0, *accumulate(len(unit.words) for unit in tree.units())], Cues(syntax))
        for tree, words, syntax in zip(trees, sentences, parse_words(sentences), strict=True)
    ]


def branchings(tree: Tree, start: int = 0) -> Iterator[Branching]:
    if tree.children:
        left, right = tree.children
        split = start + len(left.units())
        yield Branching(start, split, split + len(right.units()), left.role[0] + right.role[0], tree.relation)
        yield from branchings(left, start)
        yield from branchings(right, split)


def train(examples: Sequence[Example], record: Mapping[str, object]) -> Parser:
    boundaries = [
        (Counter(own.cues.of_boundary(at)), at in own.edges) for own in examples for at in range(1, len(own.words))
    ]
    splits: list[Row] = []
    labels: list[Row] = []
    for own in examples:
        for node in branchings(own.tree):
            edges, right = own.edges[node.start : node.end + 1], node.split - node.start
            each = {split: own.cues.of_split(edges, split) for split in range(1, len(edges) - 1)}
            for other in (cues for split, cues in each.items() if split != right):  # learned as a ranking
                gap = Counter(each[right])
                gap.subtract(other)
                splits += [(gap, True), ({cue: -count for cue, count in gap.items()}, False)]
            labels.append((Counter(each[right]), f"{node.nuclearity} {node.relation}"))
    of_boundaries = _fit(boundaries, FREEDOM["boundaries"])[True]
    of_boundaries["bias"] = round(of_boundaries.get("bias", 0) + EAGERNESS, 3)
    of_labels = {str(label): own for label, own in _fit(labels, FREEDOM["labels"]).items()}
    return Parser(of_boundaries, _fit(splits, FREEDOM["splits"])[True], of_labels, record)


def _fit(rows: Sequence[Row], freedom: float) -> dict[Hashable, dict[str, float]]:
    """Each class' weights. Of two classes, the first has none."""
    from sklearn.feature_extraction import DictVectorizer
    from sklearn.linear_model import LogisticRegression

    uses, vectoriser = Counter(cue for cues, _ in rows for cue in cues), DictVectorizer()
    inputs = vectoriser.fit_transform({cue: own[cue] for cue in own if uses[cue] >= MIN_USES} for own, _ in rows)
    learner = LogisticRegression(C=freedom, fit_intercept=False, max_iter=1000).fit(
        inputs, [label for _, label in rows]
    )
    names, classes = vectoriser.get_feature_names_out().tolist(), learner.classes_.tolist()
    return {label: {} for label in classes} | {
        label: {name: round(weight, 3) for name, weight in zip(names, row, strict=True) if abs(weight) >= MIN_WEIGHT}
        for label, row in zip(classes[-len(learner.coef_) :], learner.coef_.tolist(), strict=True)
    }


def f1_scores(parser: Parser, examples: Sequence[Example]) -> dict[str, float]:
    """Of the boundaries within sentences; and, with the true units, of the inner nodes, the root included."""
    shared: Counter[str] = Counter()
    sizes: Counter[str] = Counter()
    for own in examples:
        ours = parser.unit_starts(own.cues, len(own.words)), parser.tree_over(own.words, own.cues, own.edges)
        found, wanted = _items(*ours), _items(own.edges[1:-1], own.tree)
        for name in found:
            shared[name] += len(found[name] & wanted[name])
            sizes[name] += len(found[name]) + len(wanted[name])
    return {name: 200 * shared[name] / max(size, 1) for name, size in sizes.items()}


def _items(starts: Sequence[int], tree: Tree) -> dict[str, set[Hashable]]:
    nodes = list(branchings(tree))
    return {
        "boundaries": set(starts),
        "spans": {(node.start, node.end) for node in nodes},
        "nuclearity": {(node.start, node.end, node.nuclearity) for node in nodes},
        "relations": {(node.start, node.end, node.relation) for node in nodes},
    }

"""Fits the parser's three linear models, and scores it against a treebank."""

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
INVERSE_PENALTY = {"boundaries": 0.3, "splits": 0.02, "labels": 0.15}  # scikit-learn's C, tuned without GUM's test set
BOUNDARY_BIAS = 0.4  # added to a boundary's log odds, since F1 is best at a threshold under 1/2
Row = tuple[Mapping[str, int], Hashable]  # the cues' counts, and a class


class Branching(NamedTuple):
    """Describes an inner node, by the numbers of its units."""

    start: int
    split: int
    end: int
    nuclearity: str
    relation: str


@dataclass(frozen=True)
class Example:
    """Holds a sentence with its true tree. `offsets` has where each unit starts, and then where the last ends."""

    tree: Tree
    words: Sequence[str]
    offsets: Sequence[int]
    cues: Cues


def examples_of(trees: Sequence[Tree]) -> list[Example]:
    """Parses the trees' words, and returns the examples that train the discourse parser."""
    sentences = [[word for unit in tree.units() for word in unit.words] for tree in trees]
    examples = []
    for tree, words, syntax in zip(trees, sentences, parse_words(sentences), strict=True):
        unit_lengths = [len(unit.words) for unit in tree.units()]
        examples.append(Example(tree, words, [0, *accumulate(unit_lengths)], Cues(syntax)))
    return examples


def branchings(tree: Tree, start: int = 0) -> Iterator[Branching]:
    """Yields each inner node of the tree with its place among the units."""
    if tree.children:
        left, right = tree.children
        split = start + len(left.units())
        end = split + len(right.units())
        nuclearity = left.role[0] + right.role[0]
        yield Branching(start, split, end, nuclearity, tree.relation)
        yield from branchings(left, start)
        yield from branchings(right, split)


def train(examples: Sequence[Example], provenance: Mapping[str, object]) -> Parser:
    """Fits the three models by logistic regression. `provenance` is stored with them.

    Splits are learned as a ranking: an example is the difference between the cues of the true split and of another.
    """
    boundaries: list[Row] = []
    splits: list[Row] = []
    labels: list[Row] = []
    for example in examples:
        for at in range(1, len(example.words)):
            boundaries.append((Counter(example.cues.of_boundary(at)), at in example.offsets))
        for node in branchings(example.tree):
            offsets = example.offsets[node.start : node.end + 1]
            true_split = node.split - node.start
            cues_at = {split: example.cues.of_split(offsets, split) for split in range(1, len(offsets) - 1)}
            for other in (cues for split, cues in cues_at.items() if split != true_split):
                difference = Counter(cues_at[true_split])
                difference.subtract(other)
                splits += [(difference, True), ({cue: -count for cue, count in difference.items()}, False)]
            labels.append((Counter(cues_at[true_split]), f"{node.nuclearity} {node.relation}"))
    of_boundaries = _fit(boundaries, INVERSE_PENALTY["boundaries"])[True]
    of_boundaries["bias"] = round(of_boundaries.get("bias", 0) + BOUNDARY_BIAS, 3)
    of_labels = {str(label): weights for label, weights in _fit(labels, INVERSE_PENALTY["labels"]).items()}
    return Parser(of_boundaries, _fit(splits, INVERSE_PENALTY["splits"])[True], of_labels, provenance)


def _fit(rows: Sequence[Row], inverse_penalty: float) -> dict[Hashable, dict[str, float]]:
    """Returns each class' weights, rounded, without the tiny ones. With only two classes, the first has no weights."""
    from sklearn.feature_extraction import DictVectorizer
    from sklearn.linear_model import LogisticRegression

    uses = Counter(cue for cues, _ in rows for cue in cues)
    vectoriser = DictVectorizer()
    common = {cue for cue, count in uses.items() if count >= MIN_USES}
    inputs = vectoriser.fit_transform({cue: cues[cue] for cue in cues if cue in common} for cues, _ in rows)
    learner = LogisticRegression(fit_intercept=False, max_iter=1000)
    learner.fit(inputs, [label for _, label in rows], sample_weight=[inverse_penalty] * len(rows))
    names = vectoriser.get_feature_names_out().tolist()
    classes = learner.classes_.tolist()
    weights: dict[Hashable, dict[str, float]] = {label: {} for label in classes}
    for label, row in zip(classes[-len(learner.coef_) :], learner.coef_.tolist(), strict=True):
        pairs = zip(names, row, strict=True)
        weights[label] = {name: round(weight, 3) for name, weight in pairs if abs(weight) >= MIN_WEIGHT}
    return weights


def f1_scores(parser: Parser, examples: Sequence[Example]) -> dict[str, float]:
    """Returns F1 in percent: of the boundaries within sentences; and, given the true units, of all inner nodes."""
    shared: Counter[str] = Counter()
    sizes: Counter[str] = Counter()
    for example in examples:
        starts = parser.unit_starts(example.cues, len(example.words))
        predicted = _items(starts, parser.tree_over(example.words, example.cues, example.offsets))
        wanted = _items(example.offsets[1:-1], example.tree)
        for name in predicted:
            shared[name] += len(predicted[name] & wanted[name])
            sizes[name] += len(predicted[name]) + len(wanted[name])
    return {name: 200 * shared[name] / max(size, 1) for name, size in sizes.items()}


def _items(starts: Sequence[int], tree: Tree) -> dict[str, set[Hashable]]:
    nodes = list(branchings(tree))
    return {
        "boundaries": set(starts),
        "spans": {(node.start, node.end) for node in nodes},
        "nuclearity": {(node.start, node.end, node.nuclearity) for node in nodes},
        "relations": {(node.start, node.end, node.relation) for node in nodes},
    }

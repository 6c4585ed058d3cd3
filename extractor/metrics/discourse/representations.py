"""DiscoTK's five representations of a discourse tree (Joty et al. 2014), reconstructed for the tree kernel.

Each turns a Tree into nested tuples of a label and then the children.
"""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from extractor.metrics.discourse.trees import Tree

KernelTree = tuple[Any, ...]
DUMMY: KernelTree = ("*",)  # below each word, so that a word alone is a fragment


def bare(tree: Tree) -> KernelTree:
    """Returns the tree with nuclearity and relations only."""
    if tree.children:
        return (f"{tree.role} {tree.relation}", *map(bare, tree.children))
    return (f"{tree.role} unit", DUMMY)


def lexical(tree: Tree, has_copies: bool, relation: str = "") -> KernelTree:
    """Returns the tree of nuclearity and relations, with each unit's words below it.

    `relation` is that of the tree's parent.
    """
    if tree.children:
        return (f"{tree.role} {tree.relation}", *(lexical(child, has_copies, tree.relation) for child in tree.children))
    return (f"{tree.role} unit", *_word_nodes(tree, relation, has_copies))


def skeletal(tree: Tree, has_copies: bool, relation: str = "") -> KernelTree:
    """Returns the structure apart from its labels, so that either can match without the other."""
    role = ("NUC", (tree.role,))
    if tree.children:
        children = (skeletal(child, has_copies, tree.relation) for child in tree.children)
        return ("SPAN", role, ("REL", (tree.relation,)), *children)
    return ("EDU", role, *_word_nodes(tree, relation, has_copies, is_grouped=True))


def _word_nodes(unit: Tree, relation: str, has_copies: bool, is_grouped: bool = False) -> list[KernelTree]:
    """Returns the subtrees for a unit's words: the words themselves, or one node above them all if `is_grouped`.

    `has_copies` groups them too, and adds three copies, in which each word is tagged with the unit's nuclearity, with
    its relation, and with both. A word in a copy then matches only where its role in the discourse does too.
    """
    words = [word.lower() for word in unit.words]
    if not (has_copies or is_grouped):
        return _over_dummies("", words) or [DUMMY]
    tags = {"NGRAM": "", "W-NUC": unit.role, "W-REL": f"{relation}/", "W-RELNUC": f"{relation}/{unit.role}"}
    return [(label, *_over_dummies(tag, words)) for label, tag in tags.items() if has_copies or not tag]


def _over_dummies(tag: str, words: Iterable[str]) -> list[KernelTree]:
    return [((tag, word), DUMMY) for word in words]


REPRESENTATIONS: dict[str, Callable[[Tree], KernelTree]] = {
    "bare": bare,
    "lexical": partial(lexical, has_copies=False),
    "lexical with copies": partial(lexical, has_copies=True),
    "skeletal": partial(skeletal, has_copies=False),
    "skeletal with copies": partial(skeletal, has_copies=True),
}

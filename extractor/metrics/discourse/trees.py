"""Discourse trees (Rhetorical Structure Theory), and the brackets of the RST Discourse Treebank's .dis files."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import Any, NamedTuple

from extractor.errors import InputError
from extractor.io.inputs import read_lines

ROLES = ROOT, NUCLEUS, SATELLITE = "Root", "Nucleus", "Satellite"
SPAN = "span"  # in a .dis file, the label of a nucleus whose satellite carries the relation
MAX_DEPTH = 200
BRACKET = re.compile(
    r"(?P<known>\(\s*(?:(?P<role>Root|Nucleus|Satellite)\b|rel2par\s+(?P<relation>[^\s()]+)\s*\)"
    r"|text\s+_!(?P<text>.*?)_!\s*\)|(?:span|leaf)[\s0-9]*\))|(?P<end>\)))|\S+"
)


class Tree(NamedTuple):
    """Holds a discourse tree. A leaf is a unit, and has words. Any other node has children, and their relation."""

    role: str
    relation: str = ""
    children: tuple[Tree, ...] = ()
    words: tuple[str, ...] = ()

    def units(self) -> list[Tree]:
        """Returns the elementary discourse units, from left to right."""
        return [unit for child in self.children for unit in child.units()] if self.children else [self]

    def letters(self) -> str:
        """Returns the letters of the tree's words, by which it is matched to its text."""
        return letters_of("".join(word for unit in self.units() for word in unit.words))

    @classmethod
    def of_lists(cls, lists: Any) -> Tree:
        """Rebuilds a tree from the nested lists that it becomes in JSON."""
        role, relation, children, words = lists
        return cls(role, relation, tuple(map(cls.of_lists, children)), tuple(words))


def letters_of(text: str) -> str:
    """Returns the text's letters and digits in lower case, which find its tree however a parser tokenised it."""
    text = re.sub(r"(?i)-[lr][rcs]b-|<[ps]>|&\w+;", "", text)
    return "".join(filter(str.isalnum, text.lower()))


def brackets_of(tree: Tree) -> str:
    """Returns the tree in the .dis format, on one line."""
    numbers = count(1)

    def written(node: Tree, relation: str) -> tuple[int, int, str]:
        """Returns the numbers of the node's first and last unit, and its brackets."""
        label = f" (rel2par {relation})" if relation else ""
        if not node.children:
            number = next(numbers)
            text = " ".join(node.words).replace("_!", "_ !")
            return number, number, f"( {node.role} (leaf {number}){label} (text _!{text}_!) )"
        has_satellite = any(child.role == SATELLITE for child in node.children)
        parts = []
        for child in node.children:
            is_span = has_satellite and child.role == NUCLEUS
            parts.append(written(child, SPAN if is_span else node.relation))
        firsts, lasts, brackets = zip(*parts, strict=True)
        return firsts[0], lasts[-1], f"( {node.role} (span {firsts[0]} {lasts[-1]}){label} {' '.join(brackets)} )"

    return written(tree, "")[2]


@dataclass
class _OpenNode:
    """Holds a node whose closing bracket has not been read yet."""

    role: str
    line: int
    relation: str = ""  # to its parent
    words: tuple[str, ...] | None = None
    children: list[tuple[str, Tree]] = field(default_factory=list)

    def closed(self) -> Tree:
        relation = next((relation for relation, _ in self.children if relation != SPAN), "")
        return Tree(self.role, relation, tuple(child for _, child in self.children), self.words or ())


def read_trees(path: str) -> Iterator[Tree]:
    """Yields one tree after another, in any layout of lines."""
    stack: list[_OpenNode] = []
    for number, line in enumerate(read_lines(path), 1):
        for bracket in BRACKET.finditer(line):
            if bracket["role"] and len(stack) < MAX_DEPTH:
                stack.append(_OpenNode(bracket["role"] if stack else ROOT, number))
            elif not stack or bracket["role"] or not bracket["known"]:
                cause = f"brackets such as ( Root (leaf 1) (text _!Hello_!) ), at most {MAX_DEPTH} deep"
                raise InputError(f"expected {cause}, not {bracket[0][:60]!r}", path, number)
            elif bracket["relation"]:
                stack[-1].relation = bracket["relation"].lower()
            elif bracket["text"] is not None:
                stack[-1].words = tuple(re.sub(r"<[PpSs]>", " ", bracket["text"]).split())
            elif bracket["end"]:
                node = stack.pop()
                if (node.words is None) != bool(node.children):
                    raise InputError("a node needs either text or children", path, node.line)
                if stack:
                    stack[-1].children.append((node.relation, node.closed()))
                else:
                    yield node.closed()
    if stack:
        raise InputError("this tree's bracket is never closed", path, stack[0].line)

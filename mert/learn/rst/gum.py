"""The GUM corpus' sentences, each with its part of the document's discourse tree."""

import os
import re
from collections.abc import Iterator
from itertools import accumulate, groupby

from extractor.errors import InputError
from extractor.io.inputs import read_lines
from extractor.metrics.discourse.trees import ROOT, Tree, read_trees

CREDIT = "The GUM corpus, by Amir Zeldes and the GUM annotators (https://github.com/amir-zeldes/gum)"
LICENCE = "CC BY-SA 4.0, as GUM's annotations are under CC BY 4.0, and its texts here under CC BY or CC BY-SA"
OPEN_GENRES = ("academic", "bio", "court", "interview", "news", "voyage")  # whose texts allow any use


def read_split(folder: str, name: str) -> list[Tree]:
    """Returns a tree for each sentence of a split, such as `train`, with coarse relations, such as `elaboration`.

    The folder has splits.md, dep/*.conllu and lisp_binary/*.dis.
    """
    sections = re.split(r"(?m)^## +(\S+)$", "\n".join(read_lines(os.path.join(folder, "splits.md"))))
    listed = dict(zip(sections[1::2], sections[2::2], strict=True)).get(name, "")
    documents = re.findall(rf"GUM_(?:{'|'.join(OPEN_GENRES)})_\w+", listed)
    if not documents:
        raise InputError(f"names no documents for the split {name}", os.path.join(folder, "splits.md"))
    return [tree for document in documents for tree in _sentences(folder, document)]


def _sentences(folder: str, document: str) -> Iterator[Tree]:
    words_path = os.path.join(folder, "dep", f"{document}.conllu")
    tree_path = os.path.join(folder, "lisp_binary", f"{document}.dis")
    sentences = list(_units_by_sentence(words_path))
    trees = list(read_trees(tree_path))
    units = [unit for sentence in sentences for unit in sentence]
    if len(trees) != 1 or len(trees[0].units()) != len(units):
        raise InputError(f"expected one tree over the {len(units)} units of {words_path}", tree_path)
    ends = list(accumulate(map(len, sentences)))
    for sentence, end in zip(sentences, ends, strict=True):
        units_before = end - len(sentence)
        units_after = len(units) - end
        kept = iter([None] * units_before + sentence + [None] * units_after)
        if tree := _restricted(trees[0], kept):
            yield tree._replace(role=ROOT)


def _restricted(tree: Tree, units: Iterator[tuple[str, ...] | None]) -> Tree | None:
    """Prunes a tree to some of its units. `units` yields each unit's words in order, or None to drop that unit.

    A node that is left with one child is replaced by it.
    """
    if not tree.children:
        words = next(units)
        return Tree(tree.role, words=words) if words else None
    children = tuple(filter(None, [_restricted(child, units) for child in tree.children]))
    if len(children) < 2:
        return children[0]._replace(role=tree.role) if children else None
    coarse_relation = tree.relation if tree.relation == "same-unit" else tree.relation.partition("-")[0]
    return Tree(tree.role, coarse_relation, children)


def _units_by_sentence(path: str) -> Iterator[list[tuple[str, ...] | None]]:
    """Yields, for each sentence of a CoNLL-U file, its units' words. `Discourse=` marks the first word of a unit."""
    numbered_lines = enumerate(read_lines(path), 1)
    for _, block in groupby(numbered_lines, lambda line: bool(line[1])):
        units: list[list[str]] = []
        for number, line in block:
            if re.match(r"[0-9]+\t", line):
                cells = line.split("\t")
                if len(cells) != 10 or not (units or "Discourse=" in cells[9]):
                    raise InputError("expected ten columns, and `Discourse=` at a sentence's start", path, number)
                if "Discourse=" in cells[9]:
                    units.append([])
                units[-1].append(cells[1])
        if units:
            yield list(map(tuple, units))

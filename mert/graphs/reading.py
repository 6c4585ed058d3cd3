"""Reads the text of Moses' search graphs as it comes, and prunes it. That text can have megabytes for each sentence."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import IO

import numpy as np

from extractor.arrays import Floats, Mask, Offsets, Structs
from extractor.errors import InputError
from extractor.sparse import SparseRows
from mert.graphs.graphs import Graphs
from mert.graphs.parser import ORIGIN, read_arcs, scan
from mert.optimize.ranking import FeatureMatrix
from mert.weights import Weights

ARCS_PER_WORD = 50  # of the source
CHUNK_BYTES = 8 << 20
START_LINE = b" hyp=0 stack=0 "  # after the sentence's id


@dataclass(frozen=True)
class GraphLayout:
    """Says how to read the arcs of one decoding.

    Attributes:
        width: The number of an arc's dense features, untuneable ones included.
        columns: Where the tuneable ones are among them, in the order of a list's.
        untuneable: The labels of the untuneable features, with which their sparse features' names start.
        bars_in_word: How many bars join the factors of a source word.
        dense_weights: The tuneable weights of the decoding.
        sparse_weights: Likewise.
    """

    width: int
    columns: Sequence[int]
    untuneable: Sequence[str]
    bars_in_word: int
    dense_weights: Sequence[float] = ()
    sparse_weights: Mapping[str, float] | None = None


def read_graphs(stream: IO[bytes], layout: GraphLayout, first_sentence: int = 0) -> Iterator[Graphs]:
    """Yields the pruned graphs, several sentences at a time."""
    for text in _whole_sentences(stream):
        lines = scan(text)
        if lines["source"][0] >= 0:
            raise InputError(f"{ORIGIN} has arcs before its first sentence's start")
        yield _graphs_of(text, lines[_is_kept(lines)], layout, first_sentence)


def _whole_sentences(stream: IO[bytes]) -> Iterator[bytes]:
    pending: list[bytes] = []
    while text := stream.read(CHUNK_BYTES) + stream.readline():
        last_start = text.rfind(START_LINE)
        cut = text.rfind(b"\n", 0, max(last_start, 0)) + 1
        if cut:
            yield b"".join([*pending, text[:cut]])
            pending = []
        pending.append(text[cut:])
    if pending:
        yield b"".join(pending)


def _is_kept(lines: Structs) -> Mask:
    """Marks each sentence's start, and the arcs that lie on its best translations."""
    is_kept = np.ones(len(lines), bool)
    starts = np.flatnonzero(lines["source"] < 0).tolist()
    for start, end in pairwise([*starts, len(lines)]):
        outlooks = lines["outlook"][start:end]
        surplus = end - start - 1 - ARCS_PER_WORD * int(lines["covered"][start:end].max())
        if surplus > 0:
            is_kept[start:end] = outlooks >= np.partition(outlooks, surplus)[surplus]
    return is_kept


def _graphs_of(text: bytes, lines: Structs, layout: GraphLayout, first_sentence: int) -> Graphs:
    nodes = lines[lines["is_node"] != 0]
    sources = _node_numbers(nodes, lines, "source")
    targets = _node_numbers(nodes, lines, "target")
    # Scores are printed rounded, so at the very threshold an arc may have lost its node.
    arcs = np.flatnonzero((sources >= 0) & (targets >= 0))
    if (sources[arcs] >= targets[arcs]).any():
        raise InputError(f"{ORIGIN} is not in topological order")
    arcs = arcs[np.argsort(sources[arcs], kind="stable")]

    dense, sparse, words, word_offsets, vocabulary = read_arcs(
        text, lines["rest"][arcs], layout.width, layout.bars_in_word
    )
    features, sparse, fixed = _split_off_untuneable(dense, sparse, lines[arcs], layout)
    starts = np.flatnonzero(nodes["source"] < 0)
    return Graphs(
        sentence_ids=nodes["sentence"][starts] + np.int32(first_sentence),
        node_offsets=np.append(starts, len(nodes)),
        is_end=nodes["is_end"] != 0,
        arc_offsets=np.searchsorted(sources[arcs], np.arange(len(nodes) + 1)),
        targets=targets[arcs].astype(np.int32),
        features=features,
        fixed=fixed,
        word_offsets=word_offsets,
        words=words,
        vocabulary=vocabulary,
        sparse=sparse,
    )


def _node_numbers(nodes: Structs, lines: Structs, end: str) -> Offsets:
    """Returns the place among the nodes of each line's `source` or `target`, or -1."""
    node_keys = (nodes["sentence"].astype(np.int64) << 32) + nodes["target"]
    keys = (lines["sentence"].astype(np.int64) << 32) + lines[end]
    order = np.argsort(node_keys)
    numbers = order[np.searchsorted(node_keys, keys, sorter=order) % len(nodes)]
    return np.where(node_keys[numbers] == keys, numbers, -1)


def _split_off_untuneable(
    dense: Floats, sparse: SparseRows, arcs: Structs, layout: GraphLayout
) -> tuple[Floats, SparseRows, Floats]:
    """Returns the tuneable features, and what the others add to each arc's score."""
    prefixes = tuple(f"{label}_" for label in layout.untuneable)
    tuneable_sparse = sparse.without([name for name in sparse.names if name.startswith(prefixes)])
    tuneable = dense.take(layout.columns, axis=1)
    weights = Weights(np.array(layout.dense_weights), layout.sparse_weights or {})
    weighted = FeatureMatrix(tuneable, tuneable_sparse).scores(weights.as_vector(tuneable_sparse.names))
    # On any other arc the difference is only rounding, or a fault of ours that must show.
    has_untuneable = np.delete(dense, layout.columns, axis=1).any(axis=1)
    has_untuneable |= np.diff(sparse.offsets) > np.diff(tuneable_sparse.offsets)
    fixed = np.where(has_untuneable, arcs["transition"] - weighted, 0)
    return tuneable, tuneable_sparse, fixed.astype(np.float32)

"""Lists the best hypotheses of stored search graphs, as Moses would, under any weights."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from extractor.arrays import Doubles, Ids, Offsets
from extractor.parallel.threads import Workers
from extractor.sparse import ENTRY, SparseRows, gather_ranges
from mert.decoders.base import Ranked, nbest_line, print_features
from mert.graphs.graphs import Graphs
from mert.graphs.search import best_paths, path_keys, path_sums
from mert.optimize.ranking import FeatureMatrix
from mert.weights import Weights

DECIMALS = 3  # of the numbers in a graph
# That rounding can reorder translations whose scores are this close, as a share of the weights' L1 norm.
NEAR_TIE = 0.01
NEAR_TIES = 20  # so many of a sentence's best are looked at


class Paths(NamedTuple):
    """Holds paths through some graphs. Path `p` has the arcs `arcs[offsets[p]:offsets[p + 1]]`."""

    sentence_ids: Ids
    arcs: Ids
    offsets: Offsets

    def take(self, chosen: Offsets) -> "Paths":
        offsets, places = gather_ranges(self.offsets, chosen)
        return Paths(self.sentence_ids[chosen], self.arcs[places], offsets)


class GraphLister:
    """Lists from a folder of graphs, which it reads anew each time, so that they take no memory.

    Args:
        decoded: The weights of the run's decoding, under which all its lines have their totals.
    """

    def __init__(self, folder: str, feature_names: Sequence[str], decoded: Weights, workers: Workers) -> None:
        self._files = sorted(map(str, Path(folder).glob("*.npz")))
        self._feature_names = feature_names
        self._decoded = decoded
        self._workers = workers
        self._listed: dict[str, NDArray[np.uint64]] = {}  # the keys of each file's paths

    def new_lines(self, weights: Weights, count: int) -> Iterator[bytes]:
        """Yields the lines of each sentence's `count` best distinct hypotheses, but for those that it listed before."""

        def lines_of(file: str) -> bytes:
            graphs = Graphs.load(file)
            paths = _best_paths(graphs, _arc_scores(graphs, weights), count)
            keys = path_keys(paths.arcs, paths.offsets)
            if file in self._listed:
                is_new = ~np.isin(keys, self._listed[file])
                paths = paths.take(np.flatnonzero(is_new))
                keys = np.concatenate((self._listed[file], keys[is_new]))
            self._listed[file] = keys
            return self._lines(graphs, paths)

        return self._workers.map(lines_of, self._files)

    def agreement(self, translations: Sequence[bytes]) -> float:
        """Returns the share of the translations that are their graph's best path. An empty one may have no path."""
        best: dict[int, list[bytes]] = {}
        for file in self._files:
            graphs = Graphs.load(file)
            scores = _arc_scores(graphs, self._decoded)
            paths = _best_paths(graphs, scores, NEAR_TIES)
            totals = _totals(paths, scores)
            best_totals = totals[np.searchsorted(paths.sentence_ids, paths.sentence_ids)]
            paths = paths.take(np.flatnonzero(totals >= best_totals - NEAR_TIE * self._decoded.size()))
            for sentence, text in zip(paths.sentence_ids.tolist(), _texts(graphs, paths), strict=True):
                best.setdefault(sentence, []).append(text)
        agreeing = sum(line in best.get(sentence, [b""]) for sentence, line in enumerate(translations))
        return agreeing / (len(translations) or 1)

    def _lines(self, graphs: Graphs, paths: Paths) -> bytes:
        if not len(paths.sentence_ids):
            return b""
        dense = path_sums(graphs.features, paths.arcs, paths.offsets).round(DECIMALS).astype(np.float32)
        features = print_features(self._feature_names, dense, _sparse_sums(graphs, paths))
        totals = _totals(paths, _arc_scores(graphs, self._decoded))
        ranked = map(Ranked, _texts(graphs, paths), features, totals.tolist())
        return b"".join(map(nbest_line, paths.sentence_ids.tolist(), ranked))


def _arc_scores(graphs: Graphs, weights: Weights) -> Doubles:
    return FeatureMatrix(graphs.features, graphs.sparse).scores(weights.as_vector(graphs.sparse.names)) + graphs.fixed


def _best_paths(graphs: Graphs, scores: Doubles, count: int) -> Paths:
    arcs, offsets, counts = best_paths(graphs, scores, count)
    return Paths(np.repeat(graphs.sentence_ids, counts), arcs, offsets)


def _path_of_each_arc(paths: Paths) -> Offsets:
    return np.repeat(np.arange(len(paths.sentence_ids)), np.diff(paths.offsets))


def _totals(paths: Paths, scores: Doubles) -> Doubles:
    return np.bincount(_path_of_each_arc(paths), scores[paths.arcs], len(paths.sentence_ids)).astype(np.float64)


def _texts(graphs: Graphs, paths: Paths) -> list[bytes]:
    word_offsets, places = gather_ranges(graphs.word_offsets, paths.arcs)
    words = np.array(graphs.vocabulary, object)[graphs.words[places]].tolist()
    return [b" ".join(words[start:end]) for start, end in pairwise(word_offsets[paths.offsets].tolist())]


def _sparse_sums(graphs: Graphs, paths: Paths) -> SparseRows:
    path_count = len(paths.sentence_ids)
    width = len(graphs.sparse.names)
    if not width:
        return SparseRows.empty(path_count)
    of_arcs = graphs.sparse.take(paths.arcs)
    path_of_entry = np.repeat(_path_of_each_arc(paths), np.diff(of_arcs.offsets))
    cells, cell_of_entry = np.unique(path_of_entry * width + of_arcs.entries["column"], return_inverse=True)
    sums = np.bincount(cell_of_entry, of_arcs.entries["value"]).round(DECIMALS)
    cells = cells[sums != 0]
    entries = np.empty(len(cells), ENTRY)
    entries["column"] = cells % width
    entries["value"] = sums[sums != 0]
    return SparseRows(graphs.sparse.names, np.searchsorted(cells // width, np.arange(path_count + 1)), entries)

"""Moses' latest search graphs as the loop's decoder. They stay in the work folder until newer ones replace them."""

import heapq
import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field, replace
from itertools import islice
from pathlib import Path

from extractor.corpus.candidates import Candidates
from extractor.io.inputs import read_byte_lines
from extractor.io.outputs import write_together
from mert.graphs.capture import UNUSABLE
from mert.graphs.listing import GraphLister
from mert.graphs.reading import GraphLayout
from mert.loop.graph_schedule import NoGraphError
from mert.weights import Weights
from mert.work_folder.decoder import FolderDecoder
from mert.work_folder.decoder_program import Product

# A graph's best path is the decoder's translation, but for many exact ties. A misread graph agrees on few sentences.
LEAST_AGREEMENT = 0.9
LINES_PER_BLOCK = 4096


@dataclass
class FolderGraphDecoder:
    """Has Moses decode once for each run, and then lists from the graphs. A run's list holds all that it listed."""

    decoder: FolderDecoder
    layout: GraphLayout
    _lister: GraphLister = field(init=False)
    _rounds: list[str] = field(init=False)  # the lists of the run's rounds

    def decode(self, run: int, weights: Weights, needs_graphs: bool) -> bool:
        """Decodes, unless that is done. Returns whether the run has graphs of its own."""
        history = self.decoder.history
        folder = history.folder
        is_decoded = history.decoded >= run and os.path.exists(folder / f"run{run}.out")
        if not is_decoded:
            folder.remove_graphs(first_run=run)
        earlier = [number for number in range(1, run) if os.path.exists(folder.graphs(number))]
        has_own_graphs = needs_graphs or not earlier or os.path.exists(folder.graphs(run))
        self.decoder.write_config(run, weights)
        if has_own_graphs and not os.path.exists(folder.graphs(run)):
            self._decode_graphs(run, weights)
        elif not is_decoded:
            self.decoder.decode(run, weights, Product.TRANSLATIONS)

        graph_run = run if has_own_graphs else earlier[-1]
        self._lister = GraphLister(folder.graphs(graph_run), self.decoder.features.names, weights, history.workers)
        if has_own_graphs:
            self._check_graphs(run)
            for number in earlier:
                shutil.rmtree(folder.graphs(number))
        self._rounds = []
        return has_own_graphs

    def new_hypotheses(self, run: int, weights: Weights) -> Iterable[Candidates]:
        """Returns those of the graphs' best hypotheses that this run has not listed yet."""
        history = self.decoder.history
        rounds = history.folder / f"run{run}.rounds"
        os.makedirs(rounds, exist_ok=True)
        path = os.path.join(rounds, str(len(self._rounds) + 1))
        self._rounds.append(path)
        with open(path, "wb") as file:
            lines = self._lister.new_lines(weights, history.settings.decoder.nbest)
            file.writelines(self.decoder.program.transformed(lines))
        if len(self._rounds) > 1 and not os.path.getsize(path):
            return ()
        return self.decoder.scorer.read_lists([path], with_totals=True)

    def end_run(self, run: int) -> None:
        """Writes the run's list. Each sentence has its best hypotheses first, and then those of the later rounds."""
        folder = self.decoder.history.folder
        with ExitStack() as cleanup:
            rounds = [cleanup.enter_context(open(path, "rb")) for path in self._rounds]
            write_together((folder.packed_list(run), _in_blocks(iter(heapq.merge(*rounds, key=_sentence_of)))))
        shutil.rmtree(folder / f"run{run}.rounds")

    def _decode_graphs(self, run: int, weights: Weights) -> None:
        folder = self.decoder.history.folder
        layout = replace(self.layout, dense_weights=weights.dense.tolist(), sparse_weights=dict(weights.sparse))
        folder.write(json.dumps(asdict(layout)), folder.graph_layout(run))
        self.decoder.decode(run, weights, Product.GRAPHS)
        os.unlink(folder.graph_layout(run))

    def _check_graphs(self, run: int) -> None:
        """Guards the reader: the graphs' best paths must be what Moses printed."""
        folder = self.decoder.history.folder
        complaint = Path(folder.graphs(run), UNUSABLE)
        if complaint.exists():
            reason = complaint.read_text()
        else:
            output = read_byte_lines(folder / f"run{run}.out")
            is_whole = len(output) == self.decoder.corpus.sentence_count
            agreement = self._lister.agreement(output) if is_whole else 0
            if agreement >= LEAST_AGREEMENT:
                return
            reason = f"only {agreement:.0%} of the decoder's translations are the best paths of its graphs"
        folder.remove_graphs()
        self.decoder.forget(run)
        raise NoGraphError(reason)


def _sentence_of(line: bytes) -> int:
    return int(line[: line.find(b"|")])


def _in_blocks(lines: Iterator[bytes]) -> Iterator[bytes]:
    """Joins lines, since a compressor takes each piece at a cost."""
    while block := b"".join(islice(lines, LINES_PER_BLOCK)):
        yield block

"""A decoder program as the loop's decoder. Each run's list stays in the work folder, and is never decoded twice."""

import os
import shlex
import shutil
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from extractor.corpus.candidates import Candidates
from extractor.errors import InputError, counted
from extractor.parallel.clusters import Cluster
from extractor.scoring import Scorer
from mert.graphs.capture import GRAPH_SWITCH
from mert.loop.features import FeatureList
from mert.moses.ini import WEIGHT_FILE, MosesIni
from mert.moses.weight_files import format_dense_weights
from mert.weights import Weights
from mert.work_folder.configs import ConfigWriter, Origin
from mert.work_folder.corpus import Corpus
from mert.work_folder.decoder_program import DecoderProgram, Product
from mert.work_folder.history import FolderHistory
from mert.work_folder.programs import LIST, PYTHON, on_this_machine
from mert.work_folder.progress import sentences_shown
from mert.work_folder.shards import join_shards, remove_shards, shards_of


@dataclass
class FolderDecoder:
    """Decodes for the loop with a program, and keeps its lists in the work folder."""

    program: DecoderProgram
    features: FeatureList
    configs: ConfigWriter
    corpus: Corpus
    scorer: Scorer
    history: FolderHistory
    cluster: Cluster

    def n_best(self, run: int, weights: Weights) -> Iterable[Candidates]:
        """Returns this run's list, and decodes only if it is not there yet."""
        folder = self.history.folder
        if run > self.history.finished:
            self.write_config(run, weights)
            if self.history.decoded < run or not folder.has_list(run):
                self.decode(run, weights, Product.LIST)
        self.program.pack_list(run)
        return self.scorer.read_lists([folder.packed_list(run)], with_totals=True)

    def translations(self, run: int) -> Sequence[bytes]:
        """Returns the run's output. Only a whole one counts, as a cut one may end in blanks."""
        return self.program.translations(run, self.corpus.sentence_count, self.history.settings.reading.encoding)

    def forget(self, run: int) -> None:
        """Forgets a run, so that its list counts as not decoded."""
        self.history.roll_back(finished=run - 1)

    def write_config(self, run: int, weights: Weights) -> None:
        """Writes the files that show the run's weights."""
        score = self.history.tuned_scores[run - 2] if run > 1 else None
        origin = Origin(f"the weights of run {run}", run, score)
        self.configs.write(MosesIni.read(self.program.config), weights, origin, f"run{run}.moses.ini")
        self.history.folder.write(format_dense_weights(self.features.names, weights.dense), f"run{run}.dense")

    def decode(self, run: int, weights: Weights, product: Product) -> None:
        """Runs the decoder, on the whole input or on its shards."""
        folder = self.history.folder
        settings = self.history.settings
        decoder_for = partial(self.program.command, *self._config_and_switches(run, weights, product))

        def command_for(input_path: str) -> list[str]:
            capture = [PYTHON, "-P", "-m", "mert.graphs.capture", folder.graph_layout(run), LIST]
            return [*capture, *decoder_for(input_path)] if product is Product.GRAPHS else decoder_for(input_path)

        unfinished_graphs = folder.graphs(run) + ".part"
        target = os.path.basename(unfinished_graphs if product is Product.GRAPHS else folder.raw_list(run))
        input_path = self.corpus.input_for_decoder(folder)
        shards = settings.jobs or self.cluster.size()
        self._log_command(run, on_this_machine(decoder_for(input_path), target), product, shards)
        self.forget(run)
        for stale in (folder.raw_list(run), folder.packed_list(run), folder / f"run{run}.out"):
            Path(stale).unlink(missing_ok=True)
        shutil.rmtree(unfinished_graphs, ignore_errors=True)

        outputs = f"run{run}.shards/**/out" if settings.is_sharded else f"run{run}.out"
        with sentences_shown(self.history.log, run, self.corpus.sentence_count, folder.path, outputs):
            if settings.is_sharded:
                parts = shards_of(run, command_for, self.corpus.lines, shards, folder, settings.launcher)
                list(self.cluster.run(parts))
                join_shards(run, parts, folder, product, folder / target)
            else:
                self.program.decode(run, on_this_machine(command_for(input_path), target))
        if product is Product.LIST and not os.path.exists(folder.raw_list(run)):
            raise InputError("the decoder ended without writing this list", folder.raw_list(run))
        if product is Product.GRAPHS:
            os.rename(unfinished_graphs, folder.graphs(run))
        self.history.decoded = run
        self.history.count_time()
        self.history.save()
        remove_shards(folder, run)

    def _config_and_switches(self, run: int, weights: Weights, product: Product) -> tuple[str, list[str]]:
        folder = self.history.folder
        ini = MosesIni.read(self.program.config)
        switches = []
        if run > 1 or not self.history.settings.plan.config_weights_first:
            switches = ["-weight-overwrite", self.features.overwrite(weights.dense)]
            if weights.sparse or ini.entries(WEIGHT_FILE):
                Path(folder.sparse_weights(run)).touch()
                switches += ["-weight-file", folder.sparse_weights(run)]
        if product is Product.LIST:
            switches += self.program.list_switches(LIST)
        is_overruled = ini.weights().keys() & self.configs.sparse_names  # the run's own file has no such lines
        return folder / f"run{run}.moses.ini" if is_overruled else self.program.config, switches

    def _log_command(self, run: int, command: list[str], product: Product, shards: int) -> None:
        settings = self.history.settings
        if product is Product.GRAPHS:
            command = [*command, f"-{GRAPH_SWITCH}", f"run{run}.graphs.txt"]
        remark = f"  # in {counted(shards, 'shard')}" if settings.is_sharded else ""
        if settings.launcher:
            remark += f", each run by {shlex.join(settings.launcher)}"
        self.history.log.say(f"({run}) {shlex.join(command)}{remark}")

"""A decoder program as the loop's decoder. Each run's list stays in the work folder, and is never decoded twice."""

import os
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from extractor.corpus.candidates import Candidates
from extractor.errors import counted
from extractor.parallel.clusters import Cluster
from extractor.scoring import Scorer
from mert.loop.features import FeatureList
from mert.moses.ini import WEIGHT_FILE, MosesIni
from mert.moses.weight_files import format_dense_weights
from mert.weights import Weights
from mert.work_folder.configs import ConfigWriter, Origin
from mert.work_folder.corpus import Corpus
from mert.work_folder.decoder_program import DecoderProgram
from mert.work_folder.history import FolderHistory
from mert.work_folder.progress import sentences_shown
from mert.work_folder.shards import decode_in_shards, remove_shards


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
            ini = MosesIni.read(self.program.config)
            score = self.history.tuned_scores[run - 2] if run > 1 else None
            self.configs.write(ini, weights, Origin(f"the weights of run {run}", run, score), f"run{run}.moses.ini")
            folder.write(format_dense_weights(self.features.names, weights.dense), f"run{run}.dense")
            if self.history.decoded < run or not folder.has_list(run):
                self._decode(run, weights, ini)
        self.program.pack_list(run)
        return self.scorer.read_lists([folder.packed_list(run)], with_totals=True)

    def translations(self, run: int) -> Sequence[bytes]:
        """Returns the run's output. Only a whole one counts, as a cut one may end in blanks."""
        return self.program.translations(run, self.corpus.sentence_count)

    def forget(self, run: int) -> None:
        """Forgets a run, so that its list counts as not decoded."""
        self.history.roll_back(finished=run - 1)

    def _decode(self, run: int, weights: Weights, ini: MosesIni) -> None:
        folder = self.history.folder
        settings = self.history.settings
        switches = []
        if run > 1 or not settings.plan.config_weights_first:
            switches = ["-weight-overwrite", self.features.overwrite(weights.dense)]
            if weights.sparse or ini.entries(WEIGHT_FILE):
                Path(folder.sparse_weights(run)).touch()
                switches += ["-weight-file", folder.sparse_weights(run)]
        is_overruled = ini.weights().keys() & self.configs.sparse_names  # the run's own file has no such lines
        config = folder / f"run{run}.moses.ini" if is_overruled else self.program.config
        command_for = partial(self.program.command, config, switches)
        command = command_for(os.path.basename(folder.raw_list(run)), self.corpus.input_for_decoder(folder))
        shards = settings.jobs or self.cluster.size()
        remark = f"  # in {counted(shards, 'shard')}" if settings.is_sharded else ""
        if settings.launcher:
            remark += f", each run by {shlex.join(settings.launcher)}"
        self.history.log.say(f"({run}) {shlex.join(command)}{remark}")
        self.forget(run)
        for stale in (folder.raw_list(run), folder.packed_list(run), folder / f"run{run}.out"):
            Path(stale).unlink(missing_ok=True)
        outputs = f"run{run}.shards/**/out" if settings.is_sharded else f"run{run}.out"
        with sentences_shown(self.history.log, run, self.corpus.sentence_count, folder.path, outputs):
            if settings.is_sharded:
                decode_in_shards(run, command_for, self.corpus.lines, shards, folder, self.cluster, settings.launcher)
            else:
                self.program.decode(run, command)
        self.history.decoded = run
        self.history.count_time()
        self.history.save()
        remove_shards(folder, run)

"""What the `pro` and `kbmira` commands share."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from extractor.arrays import Doubles, Mask
from extractor.io.outputs import write_together
from extractor.io.values import split_list
from extractor.metrics.merge import Merge
from extractor.objective.objective import Objective
from extractor.objective.resolve import Config
from extractor.pool import Pool
from mert.cli.options import RSEED, SCCONFIG, THREADS, Arguments, Option
from mert.cli.pools import load_pool, named_features
from mert.cli.report import describe_pool, log, logged_seed
from mert.moses.weight_files import format_numbered_weights, read_dense_weights, read_sparse_weights
from mert.optimize.base import Outcome
from mert.reporting.scores import describe_scores, format_score
from mert.weights import Weights

OPTIONS = (
    Option("F", "ffile", "FILE", "a feature file; may be repeated", split_list, adds_up=True),
    Option("S", "scfile", "FILE", "its score file; may be repeated", split_list, adds_up=True),
    Option("", "sctype", "METRICS", "such as BLEU:2,TER:1, or MERGE to read merge.init (that of the score files)"),
    SCCONFIG,
    Option("d", "dense-init", "FILE", "start weights: `Name= weight` a line, or an init.opt (all 0)"),
    Option("s", "sparse-init", "FILE", "sparse start weights: `name weight` a line (all 0)"),
    Option("", "optimize", "NAME,...", "of the dense weights, tune only these, such as LM0_0 (all)", split_list, []),
    replace(RSEED, name="random-seed"),
    THREADS,
)


@dataclass(frozen=True)
class Problem:
    objective: Objective
    metric: Merge
    pool: Pool
    start: Weights
    free: Mask
    seed: int

    @classmethod
    def load(cls, options: Arguments, outputs: Iterable[str | None]) -> Problem:
        config, paths = Config(options.scconfig), [path for path in outputs if path]
        sparse = read_sparse_weights(options.sparse_init) if options.sparse_init else {}
        objective, pool = load_pool(options.ffile, options.scfile, options.sctype, config, options.threads, paths)
        log(f"Loaded {describe_pool(pool)}")
        names = pool.feature_names
        dense = read_dense_weights(options.dense_init, names) if options.dense_init else np.zeros(len(names))
        free = named_features("--optimize", options.optimize or names, pool)
        seed = logged_seed(options.random_seed)
        return cls(objective, config.metric(objective), pool, Weights(dense, sparse), free, seed)

    @property
    def start_vector(self) -> Doubles:
        return self.start.as_vector(self.pool.sparse.names)

    def printed_weights(self, best: Outcome) -> list[bytes]:
        weights = self.start.updated(best.weights, self.pool.sparse.names)
        return [format_numbered_weights(weights).encode(errors="surrogateescape")]

    def log_result(self, best: Outcome) -> None:
        log(f"Tuned: {describe_scores(self.objective, self.metric, best.totals)}")
        log(f"Best BLEU = {format_score(best.score)}")  # what Moses' script looks for, whatever the metric


def write_results(*results: tuple[str | None, Iterable[bytes]]) -> None:
    """A result without a path goes to standard output."""
    write_together(*((path, pieces) for path, pieces in results if path))
    for path, pieces in results:
        if not path:
            sys.stdout.flush()
            sys.stdout.buffer.writelines(pieces)

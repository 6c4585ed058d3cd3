"""What `mert`, `pro` and `kbmira` share: their way to the pool, and the options of the last two."""

import sys
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from extractor.io.outputs import check_outputs, write_together
from extractor.io.values import split_list
from extractor.moses.loading import open_for_tuning
from extractor.moses.merge_init import MERGE_INIT
from extractor.objective.objective import Objective
from extractor.parallel.threads import Workers
from extractor.pool import Pool
from mert.cli.options import RSEED, SCCONFIG, THREADS, CommandLine, Option
from mert.cli.terminal import LOG
from mert.moses.tuning import Search
from mert.moses.weight_files import Starts, format_numbered_weights, read_dense_weights, read_sparse_weights
from mert.optimize.base import Optimiser
from mert.weights import Weights

SCTYPE_HELP = "the objective, such as BLEU:2,TER:1, or MERGE to read merge.init (default: the score files')"
SCTYPE = Option("s", "sctype", "METRICS", SCTYPE_HELP, str, None)


class PoolArguments(CommandLine):
    """Holds the options that name a pool's files and its objective."""

    ffile = Option("F", "ffile", "FILE,...", "feature files (default: features.data)", split_list, None, is_input=True)
    scfile = Option(
        "S",
        "scfile",
        "FILE,...",
        "their score files, whose settings are the defaults (default: statscore.data)",
        split_list,
        None,
        is_input=True,
    )
    sctype = SCTYPE
    scconfig = SCCONFIG
    threads = THREADS


class LearnerArguments(PoolArguments):
    """Holds the options that `pro` and `kbmira` share."""

    ffile = Option(
        "F", "ffile", "FILE,...", "feature files; may be repeated", split_list, None, adds_up=True, is_input=True
    )
    scfile = Option(
        "S", "scfile", "FILE,...", "their score files; may be repeated", split_list, None, adds_up=True, is_input=True
    )
    sctype = replace(SCTYPE, short="")
    dense_init = Option(
        "d",
        "dense-init",
        "FILE",
        "start weights: `Name= weight` a line, or an init.opt (default: all 0)",
        str,
        None,
        is_input=True,
    )
    sparse_init = Option(
        "s",
        "sparse-init",
        "FILE",
        "sparse start weights: `name weight` a line (default: all 0)",
        str,
        None,
        is_input=True,
    )
    optimize = Option[list[str]](
        "",
        "optimize",
        "NAME,...",
        "of the dense weights, tune only these, such as LM0_0 (default: all)",
        split_list,
        [],
    )
    random_seed = replace(RSEED, name="random-seed")


def load_pool(options: PoolArguments, outputs: Iterable[str | None]) -> tuple[Objective, Pool]:
    """Reads the feature and score files that the options name, none of which may be among the `outputs`."""
    with Workers(options.threads) as workers:
        stored = open_for_tuning(options.ffile, options.scfile, options.sctype, options.scconfig, workers, LOG)
        check_outputs(list(filter(None, outputs)), [*options.inputs, *stored.paths(), MERGE_INIT])
        return stored.objective, stored.pool(LOG)


def learner_search(optimiser: Optimiser, options: LearnerArguments) -> Search:
    """Returns the search of `kbmira` or `pro` with this optimiser."""
    return Search(optimiser, free=options.optimize, seed=options.random_seed, threads=options.threads)


class Learner:
    """Reads the files of `pro` or `kbmira`, and runs its search."""

    def __init__(self, search: Search, options: LearnerArguments, outputs: Iterable[str | None]) -> None:
        sparse = read_sparse_weights(options.sparse_init) if options.sparse_init else {}
        self._search = search
        self._objective, pool = load_pool(options, outputs)
        zeros = np.zeros(len(pool.feature_names))
        dense = read_dense_weights(options.dense_init, pool.feature_names) if options.dense_init else zeros
        self._start = Weights(dense, sparse)
        starts = Starts([self._start.as_vector(pool.sparse.names)], zeros, zeros)
        self.problem = search.problem(pool, self._objective, starts, LOG)

    def tuned_weights(self) -> list[bytes]:
        """Tunes, and returns the text of the weights' file."""
        best = self._search.run(self.problem, self._objective)
        weights = self._start.updated(best.weights, self.problem.pool.sparse.names)
        return [format_numbered_weights(weights).encode(errors="surrogateescape")]


def write_results(*results: tuple[str | None, Iterable[bytes]]) -> None:
    """Writes the results together. One without a path goes to standard output."""
    write_together(*((path, pieces) for path, pieces in results if path))
    for path, pieces in results:
        if not path:
            sys.stdout.flush()
            sys.stdout.buffer.writelines(pieces)

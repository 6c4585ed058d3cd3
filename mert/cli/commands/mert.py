"""The `mert` command."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from extractor.arrays import Doubles
from extractor.errors import InputError, counted
from extractor.io.outputs import write_text
from extractor.io.values import parse_choice, parse_integer, parse_number, split_list
from extractor.metrics.base import Metric
from extractor.objective.resolve import Config
from extractor.pool import Pool
from mert.cli.options import RSEED, SCCONFIG, THREADS, Arguments, Option, parse_arguments
from mert.cli.pools import load_pool, named_features
from mert.cli.report import describe_pool, log, logged_seed, progress
from mert.moses.weight_files import format_weights, read_sparse_weights, read_starts
from mert.optimize.base import Optimiser, Outcome, evaluate
from mert.optimize.line_search.smoothing import Smoothing
from mert.optimize.och import METHODS, POWELL, RANDOM_DIRECTION, Och
from mert.optimize.shards import Sharded
from mert.optimize.space import WeightSpace
from mert.optimize.steady import STEADY_RESTARTS, Steady
from mert.reporting.scores import describe_scores, format_score
from mert.weights import sparse_vector

WEIGHTS_FILE = "weights.txt"
SUMMARY = f"Finds the weights that give the best score on feature and score files, and writes them to {WEIGHTS_FILE}."
OPTIONS = (
    Option("d", "pdim", "N", "the number of dense features, to check against the files", parse_integer),
    Option("s", "sctype", "METRICS", "such as BLEU:2,TER:1, or MERGE to read merge.init (that of the score files)"),
    SCCONFIG,
    Option("F", "ffile", "FILE,...", "feature files (features.data)", split_list),
    Option("S", "scfile", "FILE,...", "their score files (statscore.data)", split_list),
    Option("i", "ifile", "FILE,...", "start weights; the first has the ranges (init.opt)", split_list, ["init.opt"]),
    Option(
        "n", "ntry", "N", f"random restarts besides the given starts (1, or {STEADY_RESTARTS} if steady)", parse_integer
    ),
    Option("", "steady", "", "average the better half of the starts' results: the seed matters less", default=False),
    Option("m", "nrandom", "N", "random directions a round (0)", parse_integer, 0),
    Option(
        "t", "type", "METHOD", f"{', '.join(METHODS)} ({POWELL})", lambda text: parse_choice(text, *METHODS), POWELL
    ),
    RSEED,
    Option("o", "optimize", "NAME,...", "tune only these weights, such as LM0_0 (all)", split_list, []),
    Option("P", "positive", "NAME,...", "keep these weights above 0", split_list, []),
    Option("p", "sparse-weights", "FILE", "fold the sparse features into one more column, named `sparse`"),
    Option("", "shard-count", "N", "tune this many shards apart, and average their weights", parse_integer, 0),
    Option("", "shard-size", "SHARE", "draw this share of the sentences for each shard (split them)", parse_number, 0),
    THREADS,
    Option("v", "verbose", "N", "with 1 or more, log the score that each start reaches", parse_integer, 0),
)


def main(words: Sequence[str]) -> None:
    options = parse_arguments("mert", SUMMARY, OPTIONS, words)
    if options is None:
        return
    config = Config(options.scconfig)
    if not 0 <= options.shard_size <= 1 or (options.shard_size and not options.shard_count):
        raise InputError("--shard-size is a share from 0 to 1, and needs --shard-count")
    if not options.ifile:
        raise InputError("--ifile names no file")
    sparse_weights = read_sparse_weights(options.sparse_weights) if options.sparse_weights else None

    objective, pool = load_pool(options.ffile, options.scfile, options.sctype, config, options.threads, [WEIGHTS_FILE])
    if options.pdim not in (None, len(pool.feature_names)):
        raise InputError(f"-d is {options.pdim}, but the files have {counted(len(pool.feature_names), 'feature')}")
    log(f"Loaded {describe_pool(pool)}")
    if sparse_weights is not None:
        pool = pool.with_sparse_folded(sparse_vector(sparse_weights, pool.sparse.names))
    elif not pool.feature_names:
        raise InputError("all features are sparse; give their weights with -p")
    elif pool.sparse.names:
        log("The sparse features count for nothing, since -p gives them no weights")
    if options.type == RANDOM_DIRECTION and not options.nrandom:
        log("With -m 0 no direction is searched, so the starts are only scored")
    starts, space = _starts_and_space(options, pool)
    metric = config.metric(objective)

    log(f"Start: {describe_scores(objective, metric, evaluate(pool, metric, starts[0]).totals)}")
    best = _shortened(_tune(options, config, pool, metric, starts, space), pool, metric, space)
    write_text(WEIGHTS_FILE, f"{format_weights(best.weights)}\n")
    log(f"Best point: {format_weights(best.weights)} => {format_score(best.score)}")
    log(f"Tuned: {describe_scores(objective, metric, best.totals)}")


def _starts_and_space(options: Arguments, pool: Pool) -> tuple[list[Doubles], WeightSpace]:
    starts, low, high = read_starts(options.ifile, len(pool.feature_names))
    free = named_features("-o", options.optimize or pool.feature_names, pool)
    positive = named_features("-P", options.positive, pool)
    for column in np.flatnonzero(positive & ~free & (starts[0] <= 0)):
        name, weight = pool.feature_names[column], starts[0][column]
        raise InputError(f"-P wants {name} above 0, but -o leaves it at {weight:g}", options.ifile[0])
    return starts, WeightSpace(low, high, free, positive)


def _tune(
    options: Arguments, config: Config, pool: Pool, metric: Metric, starts: list[Doubles], space: WeightSpace
) -> Outcome:
    seed = logged_seed(options.rseed)
    restarts = (STEADY_RESTARTS if options.steady else 1) if options.ntry is None else options.ntry
    with progress("Tuning", "starts", (len(starts) + restarts) * max(options.shard_count, 1)) as advance:

        def on_climb(outcome: Outcome) -> None:
            advance(1)
            if options.verbose:
                log(f"A start reached {format_score(outcome.score)}")

        smoothing = Smoothing(config.regtype, config.regwin)
        och = Och(space, seed, restarts, options.type, options.nrandom, smoothing, options.threads, on_climb)
        optimiser: Optimiser = Steady(och) if options.steady else och
        if options.shard_count:
            optimiser = Sharded(optimiser, space, options.shard_count, options.shard_size, seed)
        return optimiser.optimise(pool, metric, starts)


def _shortened(best: Outcome, pool: Pool, metric: Metric, space: WeightSpace) -> Outcome:
    """Rounds the tuned weights to nine digits, all that a decoder's floats hold, if they then pick as before."""
    rounded = np.where(space.free, [float(f"{weight:.9g}") for weight in best.weights], best.weights)
    shorter = evaluate(pool, metric, rounded)
    return shorter if np.array_equal(shorter.totals, best.totals) else best

"""The `mert` command."""

from collections.abc import Sequence

from extractor.errors import InputError, counted
from extractor.io.outputs import write_text
from extractor.io.values import parse_integer, parse_number, split_list
from mert.cli.options import RSEED, Option, input_files, one_of, switch
from mert.cli.stored_statistics import PoolArguments, load_pool
from mert.cli.terminal import LOG
from mert.moses.tuning import Search
from mert.moses.weight_files import format_weights, read_sparse_weights, read_starts
from mert.optimize.base import Optimiser
from mert.optimize.line_search.smoothing import Smoothing
from mert.optimize.och import METHODS, POWELL, RANDOM_DIRECTION, Och
from mert.optimize.shards import Sharded
from mert.optimize.steady import Steady
from mert.weights import sparse_vector

WEIGHTS_FILE = "weights.txt"
SUMMARY = f"Finds the weights that give the best score on feature and score files, and writes them to {WEIGHTS_FILE}."


class Arguments(PoolArguments):
    pdim = Option("d", "pdim", "N", "the number of dense features, to check against the files", parse_integer, None)
    ifile = input_files("i", "ifile", "start weights; the first has the ranges (default: init.opt)", ["init.opt"])
    ntry = Option(
        "n",
        "ntry",
        "N",
        "random restarts besides the starts (default: 1; 60 if steady, 12 if validated)",
        parse_integer,
        None,
    )
    steady = switch("", "steady", "average the better half of the starts' results: the seed matters less")
    validated = switch("", "validated", "tune by minimum risk, with a pull towards the start weights")
    nrandom = Option("m", "nrandom", "N", "random directions to search in each round (default: 0)", parse_integer, 0)
    type = Option("t", "type", "METHOD", f"one of {', '.join(METHODS)} (default: {POWELL})", one_of(*METHODS), POWELL)
    rseed = RSEED
    optimize = Option[list[str]](
        "o", "optimize", "NAME,...", "tune only these weights, such as LM0_0 (default: all)", split_list, []
    )
    positive = Option[list[str]]("P", "positive", "NAME,...", "keep these weights above 0", split_list, [])
    sparse_weights = Option(
        "p",
        "sparse-weights",
        "FILE",
        "fold the sparse features into one more column, `sparse`",
        str,
        None,
        is_input=True,
    )
    shard_count = Option(
        "", "shard-count", "N", "tune this many shards apart, and average their weights", parse_integer, 0
    )
    shard_size = Option(
        "",
        "shard-size",
        "SHARE",
        "draw this share of the sentences for each shard (default: split them)",
        parse_number,
        0.0,
    )
    verbose = Option("v", "verbose", "N", "with 1 or more, log the score that each start reaches", parse_integer, 0)


def search_of(options: Arguments) -> Search:
    if not 0 <= options.shard_size <= 1 or (options.shard_size and not options.shard_count):
        raise InputError("--shard-size is a share from 0 to 1, and needs --shard-count")
    optimiser = _optimiser_of(options)
    if options.shard_count:
        optimiser = Sharded(optimiser, options.shard_count, options.shard_size)
    return Search(optimiser, options.optimize, options.positive, options.rseed, options.threads)


def _optimiser_of(options: Arguments) -> Optimiser:
    if options.validated:
        if options.steady or options.nrandom or options.type != POWELL:
            raise InputError("--validated has its own search, so --steady, --type and --nrandom do not go with it")
        from mert.optimize.validated import ValidatedDense  # most runs are spared the time of this import

        return ValidatedDense()

    usual = Steady.restarts if options.steady else 1  # Moses' `mert` makes one, though its loop asks for 20
    restarts = usual if options.ntry is None else options.ntry
    kind = Steady if options.steady else Och
    return kind(restarts, options.type, options.nrandom, Smoothing(*options.scconfig.smoothing), bool(options.verbose))


def main(words: Sequence[str]) -> None:
    options = Arguments.parse("mert", SUMMARY, words)
    search = search_of(options)
    if not options.ifile:
        raise InputError("--ifile names no file")
    sparse_weights = read_sparse_weights(options.sparse_weights) if options.sparse_weights else None
    objective, pool = load_pool(options, [WEIGHTS_FILE])
    if options.pdim not in (None, len(pool.feature_names)):
        raise InputError(f"-d is {options.pdim}, but the files have {counted(len(pool.feature_names), 'feature')}")
    if sparse_weights is not None:
        pool = pool.with_sparse_folded(sparse_vector(sparse_weights, pool.sparse.names))
    elif not pool.feature_names:
        raise InputError("all features are sparse; give their weights with -p")
    if options.type == RANDOM_DIRECTION and not options.nrandom:
        LOG.say("With -m 0 no direction is searched, so the starts are only scored")
    starts = read_starts(options.ifile, len(pool.feature_names))
    best = search.run(search.problem(pool, objective, starts, LOG), objective)
    write_text(WEIGHTS_FILE, f"{format_weights(best.weights)}\n")

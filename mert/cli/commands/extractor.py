"""The `extractor` command."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import chain

from extractor.errors import InputError
from extractor.io.outputs import check_outputs
from extractor.io.values import parse_integer, split_list
from extractor.moses.loading import StoredRows, objective_named
from extractor.moses.pool_files import pair_up, write_pool
from extractor.native.workers import Workers
from extractor.objective.resolve import Config
from extractor.pool import Pool, Rows
from extractor.readers.text_files import read_references
from extractor.scoring import Scorer
from mert.cli.options import FACTORS, FILTER, SCCONFIG, THREADS, Option, parse_arguments
from mert.cli.report import describe_pool, log, log_cautions, with_progress

SUMMARY = "Scores n-best lists against references, and writes the feature and score files that mert reads."
OPTIONS = (
    Option("s", "sctype", "METRICS", "such as BLEU, TER or BLEU:2,TER:1 (that of the -R files, or else BLEU)"),
    SCCONFIG,
    Option("r", "reference", "FILE,...", "references, one sentence a line", split_list, []),
    Option("n", "nbest", "FILE,...", "n-best lists", split_list, []),
    Option("F", "ffile", "FILE", "the feature file to write (features.data)", default="features.data"),
    Option("S", "scfile", "FILE", "the score file to write (statscore.data)", default="statscore.data"),
    Option("E", "prev-ffile", "FILE,...", "earlier feature files, whose rows come first", split_list, []),
    Option("R", "prev-scfile", "FILE,...", "their score files", split_list, []),
    Option("b", "binary", "", "write binary files", default=False),
    FACTORS,
    FILTER,
    Option("d", "allow-duplicates", "", "keep rows that repeat an earlier row of their sentence", default=False),
    THREADS,
    Option("v", "verbose", "N", "accepted, with no effect", parse_integer),
)


def main(words: Sequence[str]) -> None:
    options = parse_arguments("extractor", SUMMARY, OPTIONS, words)
    if options is None:
        return
    config = Config(options.scconfig)
    earlier_paths = pair_up(options.prev_ffile, options.prev_scfile)
    if not options.nbest and not earlier_paths:
        raise InputError("give n-best lists with -n, or earlier files with -E and -R; see extractor --help")
    check_outputs([options.ffile, options.scfile], protected=[*options.nbest, *options.reference])

    with Workers(options.threads) as workers:
        sources: list[Iterable[Rows]] = []
        if earlier_paths:
            sources.append(earlier := StoredRows(earlier_paths, options.sctype, config, workers))
            objective = earlier.objective
        else:
            objective = objective_named("BLEU" if options.sctype is None else options.sctype, config)
        if options.nbest:
            config.check_members(objective)
            metric = config.metric(objective, options.factors, options.filter)
            check_outputs([options.ffile, options.scfile], protected=metric.files())
            log_cautions(config, objective)
            references = read_references(options.reference, config.encoding) if options.reference else None
            scorer = Scorer(metric, references, workers, config.encoding)
            sources.append(scorer.rows_of(scorer.read_lists(options.nbest)))
        pool = Pool.gather(with_progress("Extracting", chain(*sources)), keep_duplicates=options.allow_duplicates)
        write_pool(pool, objective, options.ffile, options.scfile, workers, binary=options.binary)
    log(f"Wrote {describe_pool(pool)}, scored by {objective}")

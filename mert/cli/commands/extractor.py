"""The `extractor` command."""

from collections.abc import Sequence
from dataclasses import replace

from extractor.errors import InputError
from extractor.io.values import parse_integer
from extractor.moses.extraction import Extraction
from extractor.moses.pool_files import pair_up
from extractor.parallel.threads import Workers
from mert.cli.options import FACTORS, FILTER, SCCONFIG, THREADS, CommandLine, Option, input_files, switch
from mert.cli.terminal import LOG

SUMMARY = "Scores n-best lists against references, and writes the feature and score files that mert reads."


class Arguments(CommandLine):
    sctype = Option(
        "s",
        "sctype",
        "METRICS",
        "the metrics, such as BLEU:2,TER:1 (default: those of the -R files, or else BLEU)",
        str,
        None,
    )
    scconfig = SCCONFIG
    reference = input_files("r", "reference", "references, one sentence a line")
    nbest = input_files("n", "nbest", "n-best lists")
    ffile = Option("F", "ffile", "FILE", "the feature file to write (default: features.data)", str, "features.data")
    scfile = Option("S", "scfile", "FILE", "the score file to write (default: statscore.data)", str, "statscore.data")
    prev_ffile = input_files("E", "prev-ffile", "earlier feature files, whose rows come first")
    prev_scfile = input_files("R", "prev-scfile", "their score files, whose settings are the defaults")
    binary = switch("b", "binary", "write binary files")
    factors = FACTORS
    filter = FILTER
    allow_duplicates = switch("d", "allow-duplicates", "keep rows that repeat an earlier row of their sentence")
    threads = THREADS
    verbose = Option("v", "verbose", "N", "accepted, with no effect", parse_integer, None)


def main(words: Sequence[str]) -> None:
    options = Arguments.parse("extractor", SUMMARY, words)
    earlier = pair_up(options.prev_ffile, options.prev_scfile)
    if not options.nbest and not earlier:
        raise InputError("give n-best lists with -n, or earlier files with -E and -R; see extractor --help")
    settings = replace(options.scconfig, factors=options.factors, filters=options.filter)
    outputs = options.ffile, options.scfile
    extraction = Extraction(
        options.sctype,
        settings,
        options.nbest,
        options.reference,
        earlier,
        outputs,
        options.binary,
        options.allow_duplicates,
    )
    with Workers(options.threads) as workers:
        objective, pool = extraction.run(workers, LOG)
    LOG.say(f"Wrote {pool}, scored by {objective}")

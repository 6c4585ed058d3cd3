"""`multimert correlate`."""

from collections.abc import Sequence

from extractor.errors import InputError
from extractor.moses.merge_init import parse_sctype
from extractor.parallel.threads import Workers
from mert.cli.options import RANKINGS, SEED, SETTINGS, THREADS, Option, one_of, parse_arguments
from mert.cli.terminal import LOG
from mert.learn.agreement import TIES
from mert.learn.correlation import correlation_table
from mert.learn.judged_set import JudgedSet
from mert.reporting.tables import as_tsv

SUMMARY = """\
Measures how well metrics agree with people: Kendall's tau on segments, and Pearson and Spearman on systems.
Each DIR has raw text: ref.txt, systems/, and pairs.tsv or WMT's ranking CSV; perhaps src.txt and human.tsv."""
TIES_HELP = "a pair that the metric ties is neutral (wmt14), left out (wmt13) or wrong (wmt12)"
OPTIONS = (
    Option("s", "sctype", "METRIC", "a metric or a merge; may be repeated", lambda text: [text], adds_up=True),
    SETTINGS,
    RANKINGS,
    Option("", "ties", "YEAR", TIES_HELP, one_of(*TIES), "wmt14"),
    SEED,
    THREADS,
)


def main(words: Sequence[str]) -> None:
    options = parse_arguments("multimert correlate", SUMMARY, OPTIONS, words, "DIR...")
    if not options.sctype:
        raise InputError("name a metric with -s")
    metrics = list(map(parse_sctype, options.sctype))
    sets = [JudgedSet(folder, options.scconfig, options.rankings) for folder in options.operands]
    with Workers(options.threads) as workers:
        print(as_tsv(correlation_table(sets, metrics, options.ties, options.seed, workers, LOG)), end="")

"""The `multimert correlate` command, which measures how well metrics agree with human judgments."""

from collections.abc import Sequence

from extractor.errors import InputError
from extractor.moses.merge_init import parse_sctype
from extractor.parallel.threads import Workers
from mert.cli.judged_sets import SetArguments
from mert.cli.options import (
    SEED,
    Option,
    one_of,
    repeatable,
)
from mert.cli.terminal import LOG
from mert.learn.agreement import TIES
from mert.learn.correlation import correlation_table
from mert.learn.layouts import submitted_members
from mert.reporting.tables import as_tsv

SUMMARY = """\
Measures how well metrics agree with people: Kendall's tau on segments, and Pearson and Spearman on systems.
Each DIR is a folder of mt-metrics-eval's, or has ref.txt, systems/, and people's judgments: pairs.tsv,
WMT's ranking CSV, or their segment scores in human/."""
TIES_HELP = "a pair that the metric ties is neutral (wmt14), left out (wmt13) or wrong (wmt12) (default: wmt14)"


class Arguments(SetArguments):
    sctype = repeatable("s", "sctype", "METRIC", "a metric or a merge; may be repeated")
    ties = Option("", "ties", "YEAR", TIES_HELP, one_of(*TIES), "wmt14")
    seed = SEED


def main(words: Sequence[str]) -> None:
    options = Arguments.parse("multimert correlate", SUMMARY, words, "DIR...")
    if not (options.sctype or options.submitted):
        raise InputError("name a metric with -s or --submitted")
    metrics = list(map(parse_sctype, options.sctype))
    sets = options.sets()
    submitted = submitted_members(sets, options.submitted, LOG)
    if not (metrics or submitted):
        raise InputError("no metric is left")
    with Workers(options.threads) as workers:
        table = correlation_table(sets, metrics, submitted, options.ties, options.seed, workers, LOG)
    print(as_tsv(table), end="")

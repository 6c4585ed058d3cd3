"""`multimert compare`."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from extractor.errors import InputError
from extractor.io.values import parse_integer
from extractor.moses.loading import objective_named
from extractor.native.workers import Workers
from extractor.objective.resolve import Config
from extractor.readers.text_files import read_references
from extractor.scoring import Scorer
from mert.cli.options import SCCONFIG, THREADS, Option, parse_arguments
from mert.cli.raw_text import REFERENCE, split_paths
from mert.cli.report import log
from mert.reporting.figures import Figures
from mert.reporting.significance import SHUFFLES, compare, estimate
from mert.reporting.tables import as_text

SUMMARY = """\
Scores outputs of raw text, and tests each against the first. Metrics default to sacrebleu's settings.
A system may be a comma-separated list of files: its runs with different seeds."""
OPTIONS = (
    REFERENCE,
    Option("s", "sctype", "METRICS", "the metrics, each tested alone (BLEU,TER)", lambda text: [text], adds_up=True),
    SCCONFIG,
    Option(
        "", "trials", "N", f"shuffles for a p-value ({SHUFFLES})", lambda text: parse_integer(text, least=1), SHUFFLES
    ),
    Option("", "seed", "N", "the random seed (1)", lambda text: parse_integer(text, least=None), 1),
    THREADS,
)


def main(words: Sequence[str]) -> None:
    options = parse_arguments("multimert compare", SUMMARY, OPTIONS, words, "BASELINE OTHER...")
    if options is None:
        return
    if not options.reference or len(options.operands) < 2 or not all(map(split_paths, options.operands)):
        raise InputError("give references with -r, a baseline, and at least one other system")
    config = Config(options.scconfig, raw_text=True)
    members = [
        member for sctype in options.sctype or ["BLEU,TER"] for member in objective_named(sctype, config).members
    ]
    figures = Figures(members, config, half_gap=False)
    config.check_members(figures.objective)
    if figures.metric.fields():
        raise InputError("EXTERNAL has one set of scores, and so cannot tell systems apart")
    references = read_references(options.reference, config.encoding)
    with Workers(options.threads) as workers:
        scorer = Scorer(figures.metric, references, workers, config.encoding)
        runs = [
            [scorer.by_sentence(scorer.read_translations(path)) for path in split_paths(system)]
            for system in options.operands
        ]
    sentences = max(
        len(run) for system in runs for run in system
    )  # a blank end on both sides is left out, and counts 0
    systems = [
        np.array([np.pad(run, ((0, sentences - len(run)), (0, 0))) for run in system], np.float64) for system in runs
    ]

    rows = [["system", "metric", "score", "95% interval", "difference", "95% interval", "p"]]
    for name, system in zip(options.operands, systems, strict=True):
        own = estimate(system, figures.of, options.seed)
        gap = None if system is systems[0] else compare(systems[0], system, figures.of, options.seed, options.trials)
        for column, metric in enumerate(figures.names):
            tested = [*figures.cells(column, gap.difference, "+"), f"{gap.p_value[column]:.4f}"] if gap else [""] * 3
            rows.append([name, metric, *figures.cells(column, own), *tested])
    log(" ".join(config.signatures(figures.objective)))
    print(as_text(rows, labels=2), end="")

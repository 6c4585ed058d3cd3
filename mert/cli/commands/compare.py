"""The `multimert compare` command, which tests whether systems' outputs differ significantly."""

import json
from collections.abc import Sequence

import numpy as np

from extractor.errors import InputError
from extractor.parallel.threads import Workers
from extractor.scoring import Scorer, style_check_of
from mert.cli.judging import SHARED_OPTIONS, figures_of, grouping_of, metrics_option, references_of
from mert.cli.options import SEED, THREADS, Option, at_least, one_of, parse_arguments, split_paths, switch
from mert.cli.reading import settings_of
from mert.cli.terminal import LOG
from mert.reporting.comparison import SystemComparison, of_equal_length
from mert.reporting.tables import as_latex, as_markdown, as_text, as_tsv
from mert.significance import SHUFFLES

SUMMARY = """\
Scores outputs of raw text, and tests each against the first. Metrics default to sacrebleu's settings.
A system may be a comma-separated list of files: its runs with different seeds."""
DEFAULT_METRICS = "BLEU,TER"
TABLE_FORMATS = {"text": as_text, "markdown": as_markdown, "latex": as_latex, "tsv": as_tsv}
TABLE_HELP = (
    f"print a row for each system, as {', '.join(TABLE_FORMATS)} (default: a row for each test; text with --all)"
)
OPTIONS = (
    metrics_option(DEFAULT_METRICS),
    *SHARED_OPTIONS,
    switch("", "all", "test every pair of systems, and rank the systems in clusters"),
    Option("", "table", "FORMAT", TABLE_HELP, one_of(*TABLE_FORMATS)),
    switch("", "json", "print a list of objects, one for each test"),
    Option("", "trials", "N", f"the number of shuffles for a p-value (default: {SHUFFLES})", at_least(1), SHUFFLES),
    SEED,
    THREADS,
)


def main(words: Sequence[str]) -> None:
    """Runs the command on these arguments."""
    options = parse_arguments("multimert compare", SUMMARY, OPTIONS, words, "BASELINE OTHER...")
    run_paths = list(map(split_paths, options.operands))
    if len(run_paths) < 2 or not all(run_paths):
        raise InputError("give a baseline, and at least one other system")
    if options.json and options.table:
        raise InputError("choose either --json or --table")
    paths = [path for of_system in run_paths for path in of_system]
    figures = figures_of(options, DEFAULT_METRICS)
    settings = settings_of(options)
    references = references_of(options, figures, paths)
    with Workers(options.threads) as workers:
        scorer = Scorer(figures.metric, references, workers, settings.encoding)
        outputs = scorer.read_outputs(paths)
        runs = of_equal_length(list(map(scorer.by_sentence, outputs)))
    style_check_of(figures.objective, settings, references).check_outputs(outputs, LOG)

    system_ends = np.cumsum([len(of_system) for of_system in run_paths])
    systems = np.split(runs, system_ends[:-1])
    grouping = grouping_of(options, references, runs.shape[1])
    comparison = SystemComparison(
        options.operands, systems, figures, grouping, options.all, options.seed, options.trials
    )
    LOG.say(f"{figures.objective.signature()}|references:{references.count}")
    if options.json:
        print(json.dumps(comparison.to_json(), indent=2))
    elif options.table or options.all:
        as_table = TABLE_FORMATS[options.table or "text"]
        print(as_table(comparison.system_table()), end="")
    else:
        rows = comparison.test_table()
        print(as_text(rows, labels=rows[0].index("score")), end="")

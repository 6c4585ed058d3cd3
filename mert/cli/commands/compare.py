"""The `multimert compare` command, which tests whether systems' outputs differ significantly."""

import json
from collections.abc import Sequence

import numpy as np

from extractor.errors import InputError
from extractor.parallel.threads import Workers
from extractor.scoring import Scorer, style_check_of
from mert.cli.judging import JudgingArguments, metrics_option
from mert.cli.options import Option, at_least, one_of, split_paths, switch
from mert.cli.terminal import LOG
from mert.reporting.comparison import SystemComparison, of_equal_length
from mert.reporting.quoted import quoted_signature, quoted_statistics
from mert.reporting.tables import TABLE_FORMATS, as_table, as_text
from mert.significance import SHUFFLES

SUMMARY = """\
Scores outputs of raw text, and tests each against the first. Metrics default to sacrebleu's settings.
A system may be a comma-separated list of files: its runs with different seeds. NAME=FILE gives it a name."""
TABLE_HELP = (
    f"print a row for each system, as {', '.join(TABLE_FORMATS)} (default: a row for each test; text with --all)"
)


class Arguments(JudgingArguments):
    """Holds the command's options."""

    sctype = metrics_option("BLEU,TER")
    all = switch("", "all", "test every pair of systems, and rank the systems in clusters")
    table = Option("", "table", "FORMAT", TABLE_HELP, one_of(*TABLE_FORMATS), None)
    json = switch("", "json", "print a list of objects, one for each test")
    trials = Option(
        "", "trials", "N", f"the number of shuffles for a p-value (default: {SHUFFLES})", at_least(1), SHUFFLES
    )


def main(words: Sequence[str]) -> None:
    """Runs the command on these arguments."""
    options = Arguments.parse("multimert compare", SUMMARY, words, "BASELINE OTHER...")
    named = options.systems()
    run_paths = [split_paths(system.files) for system in named]
    if len(run_paths) < 2 or not all(run_paths):
        raise InputError("give a baseline, and at least one other system")
    if options.json and options.table:
        raise InputError("choose either --json or --table")
    paths = [path for of_system in run_paths for path in of_system]
    figures = options.figures()
    settings = options.settings()
    references = options.references(figures, paths)
    with Workers(options.threads) as workers:
        scorer = Scorer(figures.metric, references, workers, settings.encoding)
        outputs = scorer.read_outputs(paths)
        runs = of_equal_length([quoted_statistics(figures.objective, scorer, output) for output in outputs])
    style_check_of(figures.objective, settings, references).check_outputs(outputs, LOG)

    system_ends = np.cumsum([len(of_system) for of_system in run_paths])
    systems = np.split(runs, system_ends[:-1])
    grouping = options.grouping(references, runs.shape[1])
    names = [system.name if options.json else system.row_name for system in named]
    comparison = SystemComparison(names, systems, figures, grouping, options.all, options.seed, options.trials)
    signatures = " ".join(map(quoted_signature, figures.objective.members))
    LOG.say(f"{signatures}|references:{references.count}")
    if options.json:
        print(json.dumps(comparison.to_json(), indent=2))
    elif options.table or options.all:
        notes = [f"{quoted_signature(member)}|references:{references.count}" for member in figures.objective.members]
        print(as_table(comparison.system_table(), options.table or "text", notes), end="")
    else:
        rows = comparison.test_table()
        print(as_text(rows, labels=rows[0].index("score")), end="")

"""The `multimert compare` command, which tests whether systems' outputs differ significantly."""

import json
from collections.abc import Sequence

from extractor.errors import InputError
from extractor.parallel.threads import Workers
from extractor.scoring import Scorer, style_check_of
from mert.cli.judging import JudgingArguments, metrics_option, screen_of_output
from mert.cli.options import Option, at_least, one_of, split_paths, switch
from mert.cli.terminal import LOG
from mert.reporting.changes import Changes, Output, with_changes
from mert.reporting.comparison import SystemComparison, statistics_of_systems
from mert.reporting.quoted import full_signatures
from mert.reporting.tables import TABLE_FORMATS
from mert.significance import SHUFFLES

SUMMARY = """\
Scores outputs of raw text, and tests each against the first. Metrics default to sacrebleu's settings.
A system may be a comma-separated list of files: its runs with different seeds. NAME=FILE gives it a name."""
TABLE_HELP = (
    f"print a row for each system, as {', '.join(TABLE_FORMATS)} (default: a row for each test; text with --all)"
)
CHANGES_HELP = "show the N sentences that gained most by the first metric, and the N that lost most (default: none)"


class Arguments(JudgingArguments):
    """Holds the command's options."""

    sctype = metrics_option("BLEU,TER")
    all = switch("", "all", "test every pair of systems, and rank the systems in clusters")
    table = Option("", "table", "FORMAT", TABLE_HELP, one_of(*TABLE_FORMATS), None)
    changes = Option("", "changes", "N", CHANGES_HELP, at_least(0), None)
    json = switch("", "json", "print a list of objects, one for each test")
    trials = Option(
        "", "trials", "N", f"the number of shuffles for a p-value (default: {SHUFFLES})", at_least(1), SHUFFLES
    )


def main(words: Sequence[str]) -> None:
    options = Arguments.parse("multimert compare", SUMMARY, words, "BASELINE OTHER...")
    named = options.systems()
    run_paths = [split_paths(system.files) for system in named]
    if len(run_paths) < 2 or not all(run_paths):
        raise InputError("give a baseline, and at least one other system")
    if options.json and options.table:
        raise InputError("choose either --json or --table")
    if options.changes is not None and (options.table or max(map(len, run_paths)) > 1):
        raise InputError("--changes needs one file for each system, and does not go with --table")
    names = [system.name if options.json else system.row_name for system in named]
    paths = [path for of_system in run_paths for path in of_system]
    figures = options.figures()
    settings = options.settings()
    references = options.references(figures, paths)
    with Workers(options.threads) as workers:
        scorer = Scorer(figures.metric, references, workers, settings.encoding)
        outputs = scorer.read_outputs(paths)
        systems = statistics_of_systems(figures, scorer, outputs, list(map(len, run_paths)), workers.threads)
        style_check_of(figures.objective, settings, references).check_outputs(outputs, LOG)
        comparison = SystemComparison(
            names,
            systems,
            figures,
            options.grouping(references, sentence_count=systems[0].shape[1]),
            reference_count=references.count,
            all_pairs=options.all,
            seed=options.seed,
            shuffles=options.trials,
            workers=workers,
        )
    for signature in full_signatures(figures.objective, references.count):
        LOG.say(signature)
    changes = []
    if options.changes is not None:
        baseline, *others = map(Output, names, outputs, (runs[0] for runs in systems))
        changes = [Changes.of(baseline, other, references, figures, options.changes) for other in others]
    if options.json:
        print(json.dumps(with_changes([result.to_json() for result in comparison.results], changes), indent=2))
    elif options.table:
        print(comparison.table(options.table), end="")
    else:
        print(comparison)
        for of_system in changes:
            print(f"\n{of_system.as_text(screen_of_output())}", end="")

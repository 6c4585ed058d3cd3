"""`multimert compare`."""

from collections.abc import Sequence

from extractor.errors import InputError
from extractor.moses.merge_init import parse_sctype
from extractor.objective.resolve import SCORING, resolve_objectives
from extractor.parallel.threads import Workers
from extractor.readers.texts import read_references
from extractor.scoring import Scorer, style_check_of
from mert.cli.options import (
    REFERENCE,
    SEED,
    SETTINGS,
    THREADS,
    Option,
    at_least,
    parse_arguments,
    split_paths,
)
from mert.cli.reading import COLUMNS, ENCODING, TEXT_FORMAT, reading_of, settings_of
from mert.cli.terminal import LOG
from mert.reporting.comparison import comparison_table
from mert.reporting.figures import Figures
from mert.reporting.significance import SHUFFLES
from mert.reporting.tables import as_text

SUMMARY = """\
Scores outputs of raw text, and tests each against the first. Metrics default to sacrebleu's settings.
A system may be a comma-separated list of files: its runs with different seeds."""
OPTIONS = (
    REFERENCE,
    ENCODING,
    TEXT_FORMAT,
    COLUMNS,
    Option("s", "sctype", "METRICS", "the metrics, each tested alone (BLEU,TER)", lambda text: [text], adds_up=True),
    SETTINGS,
    Option("", "trials", "N", f"shuffles for a p-value ({SHUFFLES})", at_least(1), SHUFFLES),
    SEED,
    THREADS,
)


def main(words: Sequence[str]) -> None:
    options = parse_arguments("multimert compare", SUMMARY, OPTIONS, words, "BASELINE OTHER...")
    systems = [(name, split_paths(name)) for name in options.operands]
    if not options.reference or len(systems) < 2 or not all(paths for _, paths in systems):
        raise InputError("give references with -r, a baseline, and at least one other system")
    settings = settings_of(options)
    objectives = resolve_objectives(list(map(parse_sctype, options.sctype or ["BLEU,TER"])), settings, SCORING)
    figures = Figures((own for objective in objectives for own in objective.members), half_gap=False)
    with Workers(options.threads) as workers:
        references = read_references(options.reference, reading_of(options))
        scorer = Scorer(figures.metric, references, workers, settings.encoding)
        style_check = style_check_of(figures.objective, settings, references)
        rows = comparison_table(systems, figures, scorer, style_check, LOG, options.seed, options.trials)
    LOG.say(figures.objective.signature())
    print(as_text(rows, labels=2), end="")

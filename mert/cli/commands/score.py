"""`multimert score`."""

import json
from collections.abc import Sequence

from extractor.errors import InputError
from extractor.moses.merge_init import parse_sctype
from extractor.objective.resolve import SCORING, resolve_objectives
from extractor.parallel.threads import Workers
from extractor.readers.texts import read_references
from mert.cli.options import REFERENCE, SEED, SETTINGS, THREADS, Option, parse_arguments, switch
from mert.cli.reading import COLUMNS, ENCODING, TEXT_FORMAT, reading_of, settings_of
from mert.reporting.figures import Figures
from mert.reporting.scorecard import Scorecard

SUMMARY = "Scores systems' outputs of raw text. Metrics default to sacrebleu's settings."
OPTIONS = (
    REFERENCE,
    ENCODING,
    TEXT_FORMAT,
    COLUMNS,
    Option("s", "sctype", "METRICS", "such as WER,CER; may be repeated (BLEU)", lambda text: [text], adds_up=True),
    SETTINGS,
    switch("", "segments", "give each sentence's score too"),
    switch("", "interval", "give each score's 95% interval, by resampling the sentences"),
    switch("", "json", "print a list of objects, one for each file and metric"),
    SEED,
    THREADS,
)


def main(words: Sequence[str]) -> None:
    options = parse_arguments("multimert score", SUMMARY, OPTIONS, words, "OUTPUT...")
    if not options.reference:
        raise InputError("give references with -r")
    settings = settings_of(options)
    objectives = resolve_objectives(list(map(parse_sctype, options.sctype or ["BLEU"])), settings, SCORING)
    figures = Figures((own for objective in objectives for own in objective.members), half_gap=False)
    with Workers(options.threads) as workers:
        card = Scorecard(figures, settings, read_references(options.reference, reading_of(options)), workers)
        seed = options.seed if options.interval else None
        scores = card.scores(options.operands, options.segments, seed)
    print(json.dumps(scores, indent=2) if options.json else card.as_text(scores))

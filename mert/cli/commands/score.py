"""The `multimert score` command, which scores systems' outputs against references."""

import json
from collections.abc import Sequence

from extractor.parallel.threads import Workers
from mert.cli.judging import SHARED_OPTIONS, figures_of, grouping_of, metrics_option, references_of
from mert.cli.options import SEED, THREADS, parse_arguments, switch
from mert.cli.reading import settings_of
from mert.reporting.scorecard import Scorecard

SUMMARY = "Scores systems' outputs of raw text. Metrics default to sacrebleu's settings."
DEFAULT_METRICS = "BLEU"
OPTIONS = (
    metrics_option(DEFAULT_METRICS),
    *SHARED_OPTIONS,
    switch("", "segments", "give each sentence's score too"),
    switch("", "interval", "give each score's 95% interval, by resampling the sentences"),
    switch("", "json", "print a list of objects, one for each file and metric"),
    SEED,
    THREADS,
)


def main(words: Sequence[str]) -> None:
    """Runs the command on these arguments."""
    options = parse_arguments("multimert score", SUMMARY, OPTIONS, words, "OUTPUT...")
    figures = figures_of(options, DEFAULT_METRICS)
    references = references_of(options, figures, options.operands)
    with Workers(options.threads) as workers:
        card = Scorecard(figures, settings_of(options), references, workers)
        outputs = card.scorer.read_outputs(options.operands)
        sentence_count = max(sum(map(len, batches)) for batches in outputs)
        grouping = grouping_of(options, references, sentence_count)
        interval_seed = options.seed if options.interval else None
        evaluations = card.evaluations(outputs, grouping, options.segments, interval_seed)
    if options.json:
        print(json.dumps([evaluation.to_json() for evaluation in evaluations], indent=2))
    else:
        print(card.as_text(evaluations))

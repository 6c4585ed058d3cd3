"""The `multimert score` command, which scores systems' outputs against references."""

import json
from collections.abc import Sequence

from extractor.parallel.threads import Workers
from mert.cli.judging import JudgingArguments
from mert.cli.options import switch
from mert.reporting.scorecard import Scorecard

SUMMARY = "Scores systems' outputs of raw text. Metrics default to sacrebleu's settings."


class Arguments(JudgingArguments):
    """Holds the command's options."""

    segments = switch("", "segments", "give each sentence's score too")
    interval = switch("", "interval", "give each score's 95% interval, by resampling the sentences")
    json = switch("", "json", "print a list of objects, one for each file and metric")


def main(words: Sequence[str]) -> None:
    """Runs the command on these arguments."""
    options = Arguments.parse("multimert score", SUMMARY, words, "OUTPUT...")
    figures = options.figures()
    references = options.references(figures, options.operands)
    with Workers(options.threads) as workers:
        card = Scorecard(figures, options.settings(), references, workers)
        outputs = card.scorer.read_outputs(options.operands)
        sentence_count = max(sum(map(len, batches)) for batches in outputs)
        grouping = options.grouping(references, sentence_count)
        interval_seed = options.seed if options.interval else None
        evaluations = card.evaluations(outputs, grouping, options.segments, interval_seed)
    if options.json:
        print(json.dumps([evaluation.to_json() for evaluation in evaluations], indent=2))
    else:
        print(card.as_text(evaluations))

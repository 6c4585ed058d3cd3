"""The `multimert score` command, which scores systems' outputs against references."""

import json
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from extractor.errors import InputError
from extractor.parallel.threads import Workers
from mert.cli.judging import JudgingArguments, screen_of_output
from mert.cli.options import Option, at_least, one_of, switch
from mert.reporting.columns import printable
from mert.reporting.errors import CommonErrors
from mert.reporting.scorecard import Scorecard
from mert.reporting.tables import TABLE_FORMATS, as_table

SUMMARY = """\
Scores systems' outputs of raw text. Metrics default to sacrebleu's settings.
NAME=FILE gives an output a name."""
ERRORS_HELP = "under WER, CER and TER, list the N commonest errors of each kind (default: none)"
TABLE_HELP = f"print a row for each output, as {', '.join(TABLE_FORMATS)} (default: a row for each output and metric)"


class Arguments(JudgingArguments):
    """Holds the command's options."""

    segments = switch("", "segments", "give each sentence's score too")
    interval = switch("", "interval", "give each score's 95% interval, by resampling the sentences")
    errors = Option("", "errors", "N", ERRORS_HELP, at_least(0), None)
    align = switch("", "align", "under WER, CER and TER, show each sentence under its reference, with errors marked")
    table = Option("", "table", "FORMAT", TABLE_HELP, one_of(*TABLE_FORMATS), None)
    json = switch("", "json", "print a list of objects, one for each file and metric")


def main(words: Sequence[str]) -> None:
    options = Arguments.parse("multimert score", SUMMARY, words, "OUTPUT...")
    shows_errors = options.align or options.errors is not None
    if options.table and (options.json or options.segments or shows_errors):
        raise InputError("--table prints only the scores; leave out --json, --segments, --errors and --align")
    systems = options.systems()
    paths = [system.files for system in systems]
    figures = options.figures()
    references = options.references(figures, paths)
    with Workers(options.threads) as workers:
        card = Scorecard(figures, options.settings(), references, workers)
        aligning_metrics = card.aligning_metrics() if shows_errors else []
        outputs = card.scorer.read_outputs(paths)
        sentence_count = max(sum(map(len, batches)) for batches in outputs)
        grouping = options.grouping(references, sentence_count)
        interval_seed = options.seed if options.interval else None
        unnamed = card.evaluations(outputs, grouping, options.segments, interval_seed)

    evaluations = []
    aligned = {}  # the batches for each of the evaluations that show their errors, by its position
    for position, evaluation in enumerate(unnamed):
        number = position * len(outputs) // len(unnamed)  # each output has as many evaluations
        evaluations.append(replace(evaluation, file=systems[number].name if options.json else systems[number].row_name))
        if evaluation.metric in aligning_metrics and evaluation.group is None:
            aligned[position] = outputs[number]

    if options.table:
        print(as_table(card.output_table(evaluations, len(outputs)), options.table, card.signatures), end="")
    elif options.json:
        records = [evaluation.to_json() for evaluation in evaluations]
        for position, batches in aligned.items():
            record = records[position]
            if options.errors is not None:
                record["errors"] = CommonErrors.of(card.aligned(record["metric"], batches), options.errors).to_json()
            if options.align:
                record["alignments"] = (sentence.to_json() for sentence in card.aligned(record["metric"], batches))
        sys.stdout.writelines(_json_pieces(records))
    else:
        screen = screen_of_output()
        for position, batches in aligned.items():
            metric = evaluations[position].metric
            prefix = printable(f"{evaluations[position].file}, {metric}, ")
            if options.align:
                sentences = card.aligned(metric, batches)
                sys.stdout.writelines(f"{sentence.as_text(screen, prefix)}\n" for sentence in sentences)
            if options.errors is not None:
                print(f"{prefix}{CommonErrors.of(card.aligned(metric, batches), options.errors)}\n")
        print(card.as_text(evaluations))


def _json_pieces(records: Sequence[dict[str, Any]]) -> Iterator[str]:
    """Yields the list in pieces. Alignments are made as they are written, one a line, so they need no memory."""
    for position, record in enumerate(records):
        alignments = record.pop("alignments", None)
        yield ",\n" if position else "[\n"
        yield json.dumps([record], indent=2).removeprefix("[\n").removesuffix("\n  }\n]")
        if alignments:
            yield ',\n    "alignments": ['
            for number, alignment in enumerate(alignments):
                yield f"{',' if number else ''}\n      {json.dumps(alignment)}"
            yield "\n    ]"
        yield "\n  }"
    yield "\n]\n"

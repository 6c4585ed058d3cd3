"""`multimert rerank`."""

import sys
from collections.abc import Sequence
from dataclasses import replace

from extractor.errors import InputError
from extractor.io.inputs import UTF8
from extractor.io.values import parse_encoding
from extractor.objective.resolve import SCORING, resolve_objective
from extractor.objective.words import Settings
from extractor.parallel.threads import Workers
from extractor.readers.list_options import ListOptions, checked_columns
from extractor.text.output_formats import format_sentences
from mert.cli.list_options import ADD, AGGREGATE, COLUMNS, FORMAT, SAMPLES
from mert.cli.options import OUTPUT_FORMAT, SETTINGS, TEXT_FORMAT, THREADS, Arguments, Option, parse_arguments
from mert.reranking.consensus import Consensus
from mert.reranking.lists import ListFiles
from mert.reranking.model import Reranker

SUMMARY = "Prints each sentence's best hypothesis under the weights from `multimert tune`, or by consensus."
OPTIONS = (
    Option("w", "weights", "FILE", "the weights (weights.json)"),
    Option("", "mbr", "METRIC", "use no weights: pick the highest mean score against the sentence's hypotheses"),
    replace(SETTINGS, help="that metric's settings, such as case:false"),
    AGGREGATE,
    OUTPUT_FORMAT,
    FORMAT,
    SAMPLES,
    replace(TEXT_FORMAT, help="of those samples, such as lines or kaldi (by content)"),
    replace(COLUMNS, help=f"{COLUMNS.help} (as in tuning)"),
    ADD,
    Option("", "manifest", "FILE", "for NeMo's beams: the manifest"),
    Option("", "encoding", "NAME", "the lists' encoding (utf-8); the output is UTF-8", parse_encoding, UTF8),
    THREADS,
)


def _reranker(options: Arguments) -> Reranker:
    if not options.mbr:
        if options.aggregate or options.scconfig.assignments:
            raise InputError("--aggregate and --scconfig go with --mbr; weights remember their own")
        return Reranker.read(options.weights or "weights.json")
    if options.weights or options.add:
        raise InputError("--mbr uses no weights or features; to combine them, tune with --consensus")
    objective = resolve_objective(options.mbr, options.scconfig, SCORING._replace(run_keys=("encoding",)))
    return Reranker.by_consensus(Consensus(objective, options.aggregate))


def main(words: Sequence[str]) -> None:
    options = parse_arguments("multimert rerank", SUMMARY, OPTIONS, words, "LIST...")
    reranker, columns = _reranker(options), checked_columns(options.columns)
    text = (Settings.implied(encoding=options.encoding) + options.scconfig + options.text_format).reading()
    reading = ListOptions(text.encoding, options.format, columns, added=dict(options.add))
    reading = replace(reading, samples=options.samples, text_format=text.formats[1])
    with Workers(options.threads) as workers:
        keys, best = ListFiles(options.operands, reading, manifest=options.manifest).reranked(reranker, workers)
    sys.stdout.buffer.writelines(format_sentences(best, keys, options.output_format))

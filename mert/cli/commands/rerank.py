"""`multimert rerank`."""

import sys
from collections.abc import Sequence
from dataclasses import replace

from extractor.errors import InputError
from extractor.objective.resolve import SCORING, resolve_objective
from extractor.parallel.threads import Workers
from extractor.readers.list_options import ListOptions
from extractor.readers.lists import read_lists, read_manifest
from extractor.text.output_formats import format_sentences
from mert.cli.list_options import ADD, AGGREGATE, FORMAT, SAMPLES
from mert.cli.options import OUTPUT_FORMAT, SETTINGS, THREADS, Arguments, Option, parse_arguments
from mert.cli.reading import COLUMNS, ENCODING, TEXT_FORMAT, reading_of
from mert.cli.terminal import LOG
from mert.reranking.consensus import Consensus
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
    replace(COLUMNS, help="names of the lists' columns for id and text (default: as in tuning)"),
    ADD,
    Option("", "manifest", "FILE", "for NeMo's beams: the manifest"),
    ENCODING,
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
    reranker = _reranker(options)
    list_options = ListOptions(
        reading_of(options), options.format, added=dict(options.add), manifest=options.manifest, samples=options.samples
    )
    sentence_count = len(read_manifest(options.manifest)) if options.manifest else 0
    with Workers(options.threads) as workers:
        batches = read_lists(options.operands, reranker.reading(list_options), workers)
        keys, best = reranker.best_texts(batches, ",".join(options.operands), workers, sentence_count)
    sys.stdout.buffer.writelines(format_sentences(best, keys, options.output_format, LOG))

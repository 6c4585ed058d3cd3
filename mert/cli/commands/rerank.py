"""`multimert rerank`."""

import sys
from collections.abc import Sequence
from dataclasses import replace

from extractor.io.inputs import UTF8
from extractor.io.values import parse_encoding
from extractor.native.workers import Workers
from extractor.readers.list_options import ListOptions, checked_columns
from extractor.text.output_formats import format_sentences
from mert.cli.list_options import ADD, COLUMNS, FORMAT
from mert.cli.options import OUTPUT_FORMAT, THREADS, Option, parse_arguments
from mert.reranking.lists import ListFiles
from mert.reranking.model import Reranker

SUMMARY = "Prints each sentence's best hypothesis under the weights from `multimert tune`."
OPTIONS = (
    Option("w", "weights", "FILE", "the weights (weights.json)", default="weights.json"),
    OUTPUT_FORMAT,
    FORMAT,
    replace(COLUMNS, help=f"{COLUMNS.help} (as in tuning)"),
    ADD,
    Option("", "manifest", "FILE", "for NeMo's beams: the manifest"),
    Option("", "encoding", "NAME", "the lists' encoding (utf-8); the output is UTF-8", parse_encoding, UTF8),
    THREADS,
)


def main(words: Sequence[str]) -> None:
    options = parse_arguments("multimert rerank", SUMMARY, OPTIONS, words, "LIST...")
    reranker = Reranker.read(options.weights)
    reading = ListOptions(options.encoding, options.format, checked_columns(options.columns), added=dict(options.add))
    with Workers(options.threads) as workers:
        keys, best = ListFiles(options.operands, reading, manifest=options.manifest).reranked(reranker, workers)
    sys.stdout.buffer.writelines(format_sentences(best, keys, options.output_format))

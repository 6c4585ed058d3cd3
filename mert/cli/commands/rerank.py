"""`multimert rerank`."""

import sys
from collections.abc import Sequence

from extractor.io.inputs import UTF8
from extractor.io.values import parse_encoding
from extractor.native.workers import Workers
from mert.cli.options import THREADS, Option, parse_arguments
from mert.reranking.files import Lists
from mert.reranking.model import Reranker

SUMMARY = "Prints each sentence's best hypothesis under the weights from `multimert tune`."
OPTIONS = (
    Option("w", "weights", "FILE", "the weights (weights.json)", default="weights.json"),
    Option("", "manifest", "FILE", "for NeMo's beams: the manifest"),
    Option("", "encoding", "NAME", "the lists' encoding (utf-8); the output is UTF-8", parse_encoding, UTF8),
    THREADS,
)


def main(words: Sequence[str]) -> None:
    options = parse_arguments("multimert rerank", SUMMARY, OPTIONS, words, "LIST...")
    reranker = Reranker.read(options.weights)
    with Workers(options.threads) as workers:
        best = Lists(options.operands, options.encoding, manifest=options.manifest).reranked(reranker, workers)
    sys.stdout.buffer.writelines(text + b"\n" for text in best)

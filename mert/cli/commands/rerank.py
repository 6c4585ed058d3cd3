"""`multimert rerank`."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from itertools import chain

from extractor.io.inputs import UTF8
from extractor.native.workers import Workers
from extractor.objective.resolve import parse_encoding
from extractor.readers.candidates import check_complete
from extractor.readers.lists import read_list
from extractor.readers.toolkits import read_manifest
from mert.cli.options import THREADS, Option, parse_arguments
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
    if options is None:
        return
    reranker = Reranker.read(options.weights)
    utterances = len(read_manifest(options.manifest)) if options.manifest else 0
    with Workers(options.threads) as workers:
        lists = (read_list(path, workers, options.encoding, (), utterances) for path in options.operands)
        best = reranker.best_texts(chain.from_iterable(lists))
    check_complete(best, utterances, ",".join(options.operands))
    sys.stdout.buffer.writelines(best[sentence] + b"\n" for sentence in range(len(best)))

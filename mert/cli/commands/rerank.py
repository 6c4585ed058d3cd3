"""The `multimert rerank` command, which picks each sentence's best hypothesis by weights or by consensus."""

import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from extractor.arrays import Offsets
from extractor.corpus.candidates import Candidates
from extractor.corpus.list_sentences import ListSentences
from extractor.corpus.output_formats import format_sentences
from extractor.errors import InputError, located
from extractor.io.values import parse_float32
from extractor.objective.resolve import SCORING, resolve_objective
from extractor.parallel.threads import Workers
from extractor.readers.list_options import ListOptions, parse_pairs
from extractor.readers.lists import read_lists, read_manifest
from extractor.text.reading import JSONL, LINES
from mert.cli.list_options import ADD, AGGREGATE, FORMAT, SAMPLES
from mert.cli.options import OUTPUT_FORMAT, SETTINGS, THREADS, Option, at_least, repeatable
from mert.cli.reading import COLUMNS, TEXT_FORMAT, MetricArguments
from mert.cli.terminal import LOG
from mert.reranking.consensus import Consensus
from mert.reranking.model import Reranker
from mert.reranking.records import fields_of, records_of

SUMMARY = "Prints each sentence's best hypothesis under the weights from `multimert tune`, or by consensus."
WEIGHTS_HELP = "tuned weights, a learned model, or as in qe=1,logprob=0.1, which add up (default: weights.json)"


class Arguments(MetricArguments):
    """Holds the command's options."""

    weights = repeatable("w", "weights", "FILE", WEIGHTS_HELP)
    top = Option("", "top", "N", "print each sentence's best N, by default as jsonl (default: 1)", at_least(1), 1)
    mbr = Option(
        "", "mbr", "METRIC", "use no weights: pick the highest mean score against the sentence's hypotheses", str, ""
    )
    scconfig = replace(SETTINGS, help="that metric's settings, such as case:false")
    aggregate = AGGREGATE
    output_format = OUTPUT_FORMAT
    format = FORMAT
    samples = SAMPLES
    text_format = replace(TEXT_FORMAT, help="the format of those samples, such as lines or kaldi (default: detected)")
    columns = replace(COLUMNS, help="names of the lists' columns for id and text (default: as in tuning)")
    add = ADD
    manifest = Option("", "manifest", "FILE", "for NeMo's beams: the manifest", str, None)
    threads = THREADS


def _reranker(options: Arguments) -> Reranker:
    if not options.mbr:
        if options.aggregate or options.scconfig.assignments:
            raise InputError("--aggregate and --scconfig go with --mbr; weights remember their own")
        typed = ",".join(options.weights)
        if "=" in typed and not os.path.exists(typed):
            with located("--weights"):
                return Reranker.by_hand({name: parse_float32(weight) for name, weight in parse_pairs(typed)})
        return Reranker.read(typed or "weights.json")
    if options.weights or options.add:
        raise InputError("--mbr uses no weights or features; to combine them, tune with --consensus")
    rules = SCORING._replace(run_keys=("encoding",))
    objective = resolve_objective(options.mbr, options.language + options.scconfig, rules)
    return Reranker.by_consensus(Consensus(objective, options.aggregate))


def main(words: Sequence[str]) -> None:
    options = Arguments.parse("multimert rerank", SUMMARY, words, "LIST...")
    reranker = _reranker(options)
    list_options = ListOptions(
        options.reading(), options.format, added=dict(options.add), manifest=options.manifest, samples=options.samples
    )
    format = options.output_format or (JSONL if options.top > 1 else None)

    def describe(batch: Candidates, rows: Offsets) -> list[dict[str, Any]]:
        if format != JSONL:
            return [{}] * len(rows)
        return records_of(batch, rows, with_file=len(options.operands) > 1)

    sentences = ListSentences(",".join(options.operands), reranker.layout.keyed, takes_gaps=bool(options.mbr))
    with Workers(options.threads) as workers:
        batches = read_lists(options.operands, reranker.reading(list_options), workers)
        choices = reranker.choose(sentences.numbered(batches), workers, describe, options.top)
    keys, numbers = sentences.in_order(least=len(read_manifest(options.manifest)) if options.manifest else 0)
    best = [choices[number] for number in numbers]
    if format == LINES and any(len(leaders) < options.top for leaders in best):
        raise InputError(f"a sentence has under {options.top} candidates, so plain lines would lose their place")

    positions = [position for position, leaders in enumerate(best) for _ in leaders]
    chosen = list(chain.from_iterable(best))
    fields = list(map(fields_of, chosen))
    texts = [choice.text for choice in chosen]
    sys.stdout.buffer.writelines(format_sentences(texts, keys, format, LOG, positions, fields))

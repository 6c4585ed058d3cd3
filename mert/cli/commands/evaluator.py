"""The `evaluator` command."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from extractor.arrays import Floats
from extractor.errors import InputError
from extractor.io.inputs import UTF8
from extractor.io.values import parse_integer, split_list
from extractor.metrics.merge import Merge
from extractor.moses.loading import objective_named
from extractor.native.workers import Workers
from extractor.objective.objective import Objective
from extractor.objective.resolve import Config
from extractor.readers.text_files import read_references
from extractor.scoring import Scorer
from extractor.text.segments import Segments
from mert.cli.options import FACTORS, FILTER, RSEED, SCCONFIG, THREADS, Option, parse_arguments
from mert.cli.report import log, log_cautions, logged_seed, progress
from mert.reporting.scores import describe_scores
from mert.reporting.significance import central_interval, resampled_scores

SUMMARY = "Scores translations against references. -c, -f and -l apply to the -s before them."
SCTYPE = Option("s", "sctype", "METRICS", "such as BLEU, TER or BLEU:2,TER:1; may be repeated (BLEU)")
OPTIONS = (
    Option("R", "reference", "FILE,...", "references, one sentence a line", split_list, []),
    Option("C", "candidate", "FILE,...", "translations, one sentence a line", split_list, []),
    Option("n", "nbest", "FILE,...", "n-best lists, of which each sentence's first hypothesis counts", split_list, []),
    SCTYPE,
    SCCONFIG,
    FACTORS,
    FILTER,
    Option("b", "bootstrap", "N", "print the mean and 95% interval over this many resamples", parse_integer, 0),
    RSEED,
    Option("", "segments", "", "print each sentence's value, on a line of its own", default=False),
    THREADS,
)


@dataclass(frozen=True)
class Request:
    """One `-s` and the options that follow it."""

    name: str
    objective: Objective
    metric: Merge
    encoding: str

    @classmethod
    def of(cls, sctype: str = "BLEU", scconfig: str = "", factors: str = "", filter: str = "") -> Request:
        config = Config(scconfig)
        objective = objective_named(sctype, config)
        config.check_members(objective)
        log_cautions(config, objective)
        return cls(sctype, objective, config.metric(objective, factors, filter), config.encoding)


def main(words: Sequence[str]) -> None:
    options = parse_arguments("evaluator", SUMMARY, OPTIONS, words)
    if options is None:
        return
    if bool(options.candidate) == bool(options.nbest):
        raise InputError("give references with -R, and either translations with -C or n-best lists with -n")
    if options.segments and options.bootstrap:
        raise InputError("--segments and --bootstrap exclude each other")
    requests = _requests(options.given)
    encoding = _shared_encoding(requests)
    references = read_references(options.reference, encoding) if options.reference else None
    seed = logged_seed(options.rseed) if options.bootstrap else 0
    together = Merge([request.metric for request in requests], [1] * len(requests))  # so each file is read once

    paths, lines = options.candidate or options.nbest, []
    with Workers(options.threads) as workers:
        scorer = Scorer(together, references, workers, encoding)
        for path in paths:
            batches = scorer.first_hypotheses(path) if options.nbest else scorer.read_translations(path)
            statistics = scorer.by_sentence(_with_progress(batches, references.required if references else None))
            for position, request in enumerate(requests):
                labels = [path] * (len(paths) > 1) + [request.name] * (len(requests) > 1)
                own = statistics[:, together.columns_of(position)]
                if options.segments:
                    results = [f"{value:z.4f}" for value in request.metric.scores(own, of_sentences=True).tolist()]
                else:
                    results = [_result(request, own, options.bootstrap, seed)]
                lines += ["\t".join([*labels, result]) for result in results]
    print("\n".join(lines))


def _requests(given: Sequence[tuple[Option, Any]]) -> list[Request]:
    groups: list[dict[str, str]] = [{}]
    for option, value in given:
        if option is SCTYPE:
            groups.append({})
        if option in (SCTYPE, SCCONFIG, FACTORS, FILTER):
            groups[-1][option.name] = value
    if groups[0] and groups[1:]:
        raise InputError(f"--{next(iter(groups[0]))} applies to the --sctype before it, and there is none")
    return [Request.of(**group) for group in groups[1:] or groups]


def _shared_encoding(requests: Sequence[Request]) -> str:
    declared = {request.encoding for request in requests} - {UTF8}
    if len(declared) > 1:
        raise InputError(f"the files have one encoding, not {' and '.join(sorted(declared))}")
    return declared.pop() if declared else UTF8


def _with_progress(batches: Iterable[Segments], total: int | None) -> Iterator[Segments]:
    with progress("Scoring", "sentences", total) as advance:
        for batch in batches:
            yield batch
            advance(len(batch))


def _result(request: Request, statistics: Floats, samples: int, seed: int) -> str:
    totals = statistics.sum(axis=0, dtype=np.float64)
    if len(request.objective.members) > 1:
        log(describe_scores(request.objective, request.metric, totals))
    if not samples:
        return f"{request.metric.score(totals):z.4f}"
    scores = resampled_scores(statistics[None].astype(np.float64), request.metric.scores, seed, samples)
    low, high = central_interval(scores)
    return f"{scores.mean():z.4f}\t[{low:z.4f},{high:z.4f}]"

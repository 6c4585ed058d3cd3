"""The `evaluator` command, which scores translations and prints the scores as Moses' does."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from extractor.arrays import Floats
from extractor.errors import InputError
from extractor.io.inputs import UTF8
from extractor.io.values import parse_integer
from extractor.metrics.merge import Merge
from extractor.moses.merge_init import parse_sctype
from extractor.objective.objective import Objective
from extractor.objective.resolve import MOSES, resolve_objective
from extractor.objective.words import Settings
from extractor.parallel.threads import Workers
from extractor.readers.texts import read_references
from extractor.scoring import Scorer
from extractor.text.reading import Reading
from mert.cli.options import (
    FACTORS,
    FILTER,
    RSEED,
    SCCONFIG,
    THREADS,
    CommandLine,
    Option,
    input_files,
    switch,
)
from mert.cli.terminal import LOG
from mert.reporting.scores import describe_scores
from mert.seeds import seed_from_clock
from mert.significance import central_interval, resampled_scores

SUMMARY = "Scores translations against references. -c, -f and -l apply to the -s before them."
SCTYPE = Option(
    "s", "sctype", "METRICS", "a metric, such as TER or BLEU:2,TER:1; may be repeated (default: BLEU)", str, "BLEU"
)


class Arguments(CommandLine):
    reference = input_files("R", "reference", "references, one sentence a line")
    candidate = input_files("C", "candidate", "translations, one sentence a line")
    nbest = input_files("n", "nbest", "n-best lists, of which each sentence's first hypothesis counts")
    sctype = SCTYPE
    scconfig = SCCONFIG
    factors = FACTORS
    filter = FILTER
    bootstrap = Option(
        "b", "bootstrap", "N", "print the mean and 95% interval over this many resamples", parse_integer, 0
    )
    rseed = RSEED
    segments = switch("", "segments", "print each sentence's value, on a line of its own")
    threads = THREADS


def main(words: Sequence[str]) -> None:
    options = Arguments.parse("evaluator", SUMMARY, words)
    if bool(options.candidate) == bool(options.nbest):
        raise InputError("give references with -R, and either translations with -C or n-best lists with -n")
    if options.segments and options.bootstrap:
        raise InputError("--segments and --bootstrap exclude each other")
    requests = _requests(options)
    objectives = [resolve_objective(parse_sctype(sctype), settings, MOSES) for sctype, settings in requests]
    reading = _reading_of([settings for _, settings in requests])
    references = read_references(options.reference, reading) if options.reference else None
    seed = seed_from_clock() if options.rseed is None else options.rseed
    if options.bootstrap:
        LOG.say(f"Seeding random numbers with {seed}")
    together = Merge(map(Objective.metric, objectives), [1] * len(objectives))  # so that each file is read once

    paths = options.candidate or options.nbest
    lines = []
    with Workers(options.threads) as workers:
        scorer = Scorer(together, references, workers, reading.encoding)
        for path in paths:
            batches = scorer.first_hypotheses(path) if options.nbest else scorer.read_translations(path)
            total = references.required if references else None
            statistics = scorer.by_sentence(LOG.tracked(batches, "Scoring", "sentences", total, len))
            for position, objective in enumerate(objectives):
                label = f"{path}\t" if len(paths) > 1 else ""
                if len(requests) > 1:
                    label += f"{requests[position][0]}\t"
                of_objective = statistics[:, together.columns_of(position)]
                results = _results(
                    objective, of_objective, by_segment=options.segments, resamples=options.bootstrap, seed=seed
                )
                lines += [label + result for result in results]
    print("\n".join(lines))


def _reading_of(all_settings: Sequence[Settings]) -> Reading:
    """Returns how the files are read, which the settings of any `-s` may say."""
    encodings = sorted({settings.encoding for settings in all_settings} - {UTF8})
    if len(encodings) > 1:
        raise InputError(f"the files have one encoding, not {encodings[0]} and {encodings[1]}")
    reading = sum(all_settings, Settings()).reading(is_moses_command=True)
    return reading._replace(encoding=encodings[0] if encodings else UTF8)


def _requests(options: Arguments) -> list[tuple[str, Settings]]:
    """Returns each `-s`, with the settings of the options that follow it."""
    groups: list[list[tuple[Option[Any], Any]]] = [[]]
    for option, value in options.typed:
        if option is SCTYPE:
            groups.append([])
        if option in (SCTYPE, SCCONFIG, FACTORS, FILTER):
            groups[-1].append((option, value))
    if groups[0] and groups[1:]:
        stray, _ = groups[0][0]
        raise InputError(f"--{stray.name} applies to the --sctype before it, and there is none")
    requests = [Arguments(typed, []) for typed in groups[1:] or groups]
    return [(each.sctype, replace(each.scconfig, factors=each.factors, filters=each.filter)) for each in requests]


def _results(objective: Objective, statistics: Floats, *, by_segment: bool, resamples: int, seed: int) -> list[str]:
    metric = objective.metric()
    totals = statistics.sum(axis=0, dtype=np.float64)
    if by_segment:
        return [f"{value:z.4f}" for value in metric.scores(statistics, of_sentences=True).tolist()]
    if len(objective.members) > 1:
        LOG.say(describe_scores(objective, totals))
    if not resamples:
        return [f"{metric.score(totals):z.4f}"]
    scores = resampled_scores(statistics[None].astype(np.float64), metric.scores, seed, resamples)
    low, high = central_interval(scores)
    return [f"{scores.mean():z.4f}\t[{low:z.4f},{high:z.4f}]"]

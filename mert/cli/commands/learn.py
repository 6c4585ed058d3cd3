"""`multimert learn`."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath
from statistics import mean

import numpy as np

from extractor.errors import InputError
from extractor.extras import require
from extractor.io.outputs import check_outputs, write_text
from extractor.io.values import parse_integer
from extractor.native.workers import Workers
from extractor.objective.model_file import LearnedModel, Term
from extractor.objective.objective import Objective
from mert import __version__
from mert.cli.judgments import RANKINGS, statistics_of
from mert.cli.options import SCCONFIG, THREADS, Option, parse_arguments
from mert.cli.report import log, log_cautions
from mert.learn.judged_set import JudgedSet
from mert.learn.training import Examples, fit, held_out_taus, terms_of
from mert.reporting.tables import as_text

SUMMARY = """\
Learns a metric from people's rankings, as weights for other metrics. Use it as -s LEARNED -c model:FILE.
Each DIR is as for `multimert correlate`. With several, each is also scored by weights from the others."""
OPTIONS = (
    Option("s", "sctype", "METRICS", "the members, such as CHRF,METEOR,TER", lambda text: [text], adds_up=True),
    SCCONFIG,
    Option("o", "output", "FILE", "where to write the model (model.json)", default="model.json"),
    RANKINGS,
    Option("", "gap", "N", "use only pairs at least N ranks apart, from CSV (1)", lambda t: parse_integer(t, 1), 1),
    Option("", "credit", "TEXT", "whose judgments these are, for the model file", default=""),
    THREADS,
)


def main(words: Sequence[str]) -> None:
    options = parse_arguments("multimert learn", SUMMARY, OPTIONS, words, "DIR...")
    if options is None:
        return
    objective = _members(options.sctype)
    if len(set(map(os.path.realpath, options.operands))) < len(options.operands):
        raise InputError("a set is named twice, and so could not be held out")
    require("learn", "learning")
    sets = [JudgedSet(folder, options.scconfig, options.rankings, options.gap) for folder in options.operands]
    sets[0].config.check_members(objective)
    log_cautions(sets[0].config, objective)
    for judged in sets:
        check_outputs([options.output], [*judged.inputs, *judged.config.metric(objective).files()])
    terms = _shared_terms(objective, sets)

    with Workers(options.threads) as workers:
        examples = [_examples(judged, objective, workers) for judged in sets]
    weights, bias = fit(examples)
    each = iter(weights.tolist())
    terms = [replace(term, weights={part: next(each) for part in term.weights}) for term in terms]
    names = ["/".join(PurePath(os.path.abspath(judged.folder)).parts[-2:]) for judged in sets]
    pairs = [len(judged.preferences) for judged in sets]
    record = {
        "multimert": __version__,
        "sets": names,
        "pairs": sum(pairs),
        "gap": options.gap,
        "credit": options.credit,
    }
    write_text(
        options.output, LearnedModel(terms, bias, {key: value for key, value in record.items() if value}).to_json()
    )

    taus = {"tau": [own.tau(weights) for own in examples]}
    if len(sets) > 1:
        taus["held out"] = list(held_out_taus(examples))
    else:
        log("With one set, none can be held out")
    rows = [*zip(options.operands, pairs, *taus.values(), strict=True), ("mean", "", *map(mean, taus.values()))]
    print(as_text([["set", "pairs", *taus], *([n, str(p), *(f"{t:z.4f}" for t in own)] for n, p, *own in rows)]))
    shown = ([term.member.label, part, f"{weight:z.4g}"] for term in terms for part, weight in term.weights.items())
    print(as_text([["member", "part", "weight"], *shown], labels=2), end="")


def _members(sctypes: Sequence[str] | None) -> Objective:
    if not sctypes:
        raise InputError("name the members with -s, as in -s CHRF,METEOR,TER")
    objective = Objective.parse(",".join(sctypes))
    if objective.has_weights:
        raise InputError("the weights are what is learned; name the members without any")
    if len(set(objective.members)) < len(objective.members):
        raise InputError(f"members of {objective.labels} share a name; tell them apart, as in METEOR@stem")
    return objective


def _shared_terms(objective: Objective, sets: Sequence[JudgedSet]) -> list[Term]:
    terms = terms_of(objective, sets[0])
    for judged in sets[1:]:
        for term, other in zip(terms, terms_of(objective, judged), strict=True):
            if term != other:
                cause = f"{term.member.label} has {other.contents} here, but {term.contents} in {sets[0].folder}"
                raise InputError(f"{cause}; one model has one target language", judged.folder)
    return terms


def _examples(judged: JudgedSet, objective: Objective, workers: Workers) -> Examples:
    metric = judged.config.metric(objective)
    statistics = statistics_of(judged, metric, workers, judged.judged_segments())
    return Examples(np.array(list(map(metric.part_scores, statistics))), judged.preferences)

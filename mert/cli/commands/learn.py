"""The `multimert learn` command, which learns a metric from human judgments."""

from collections.abc import Mapping, Sequence
from statistics import mean

from extractor.errors import InputError
from extractor.io.outputs import check_outputs, write_text
from extractor.objective.words import MetricList
from extractor.parallel.threads import Workers
from mert.cli.judged_sets import SetArguments
from mert.cli.options import (
    Option,
    at_least,
    repeatable,
)
from mert.cli.terminal import LOG
from mert.learn.judged_set import JudgedSet
from mert.learn.layouts import submitted_members
from mert.learn.training import Learning
from mert.reporting.tables import as_text

SUMMARY = """\
Learns a metric from people's judgments, as weights for other metrics. Use it as -s LEARNED -c model:FILE.
Each DIR is as for `multimert correlate`. With several, each is also scored by weights from the others."""


class Arguments(SetArguments):
    sctype = repeatable("s", "sctype", "METRICS", "the members, such as CHRF,METEOR,TER")
    output = Option("o", "output", "FILE", "where to write the model (default: model.json)", str, "model.json")
    gap = Option("", "gap", "N", "use only pairs at least N ranks apart, from CSV (default: 1)", at_least(1), 1)
    credit = Option("", "credit", "TEXT", "whose judgments these are, for the model file", str, "")


def main(words: Sequence[str]) -> None:
    options = Arguments.parse("multimert learn", SUMMARY, words, "DIR...")
    if not (options.sctype or options.submitted):
        raise InputError("name the members with -s, as in -s CHRF,METEOR,TER")
    sets = options.sets(options.gap)
    members = [*options.sctype, *submitted_members(sets, options.submitted, LOG).values()]
    learning = Learning.of(sets, MetricList.parse(",".join(members)))
    check_outputs([options.output], (path for judged in sets for path in judged.inputs))
    with Workers(options.threads) as workers:
        model, taus = learning.run({"gap": options.gap, "credit": options.credit}, workers, LOG)
    write_text(options.output, model.to_json())

    if len(sets) == 1:
        LOG.say("With one set, none can be held out")
    print(as_text(_tau_table(sets, taus)))
    weights = ([term.label, part, f"{weight:z.4g}"] for term in model.terms for part, weight in term.weights.items())
    print(as_text([["member", "part", "weight"], *weights], labels=2), end="")


def _tau_table(sets: Sequence[JudgedSet], taus: Mapping[str, Sequence[float]]) -> list[list[str]]:
    """Returns a row for each set and one for their mean, with a column for each item of `taus`."""
    table = [["set", "pairs", *taus]]
    for position, judged in enumerate(sets):
        cells = [f"{column[position]:z.4f}" for column in taus.values()]
        table.append([judged.name, str(len(judged.preferences)), *cells])
    means = [f"{mean(column):z.4f}" for column in taus.values()]
    return [*table, ["mean", "", *means]]

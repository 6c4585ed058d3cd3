"""`multimert correlate`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from extractor.arrays import Doubles
from extractor.errors import InputError
from extractor.io.values import parse_choice, parse_integer
from extractor.metrics.merge import Merge
from extractor.moses.loading import objective_named
from extractor.native.workers import Workers
from extractor.objective.objective import Objective
from mert.cli.judgments import RANKINGS, statistics_of
from mert.cli.options import SCCONFIG, THREADS, Option, parse_arguments
from mert.cli.report import log_cautions
from mert.learn.agreement import TIES, expected_wins, resampled_taus, system_correlations, tallies, tau_of
from mert.learn.judged_set import JudgedSet
from mert.reporting.significance import central_interval
from mert.reporting.tables import as_tsv

SUMMARY = """\
Measures how well metrics agree with people: Kendall's tau on segments, and Pearson and Spearman on systems.
Each DIR has raw text: ref.txt, systems/, and pairs.tsv or WMT's ranking CSV; perhaps src.txt and human.tsv."""
OPTIONS = (
    Option("s", "sctype", "METRIC", "a metric or a merge; may be repeated", lambda text: [text], adds_up=True),
    SCCONFIG,
    RANKINGS,
    Option(
        "",
        "ties",
        "YEAR",
        "a pair that the metric ties is neutral (wmt14), left out (wmt13) or wrong (wmt12)",
        lambda text: parse_choice(text, *TIES),
        "wmt14",
    ),
    Option("", "seed", "N", "the bootstrap's random seed (1)", lambda text: parse_integer(text, least=None), 1),
    THREADS,
)


@dataclass(frozen=True)
class Agreement:
    figures: Doubles  # tau, Pearson and Spearman
    drawn_taus: Doubles

    def cells(self) -> list[str]:
        return [f"{value:z.4f}" for value in (self.figures[0], *central_interval(self.drawn_taus), *self.figures[1:])]


def main(words: Sequence[str]) -> None:
    options = parse_arguments("multimert correlate", SUMMARY, OPTIONS, words, "DIR...")
    if options is None:
        return
    if not options.sctype:
        raise InputError("name a metric with -s")
    sets = [JudgedSet(folder, options.scconfig, options.rankings) for folder in options.operands]
    objectives = [objective_named(sctype, sets[0].config) for sctype in options.sctype]
    everything = Objective(tuple(member for objective in objectives for member in objective.members))
    sets[0].config.check_members(everything)
    log_cautions(sets[0].config, everything)
    for judged in sets:
        judged.config.metric(everything).files()  # a lacking resource is named before any work

    rows, found = [["set", "metric", "tau", "tau_low", "tau_high", "pearson", "spearman", "pairs"]], []
    with Workers(options.threads) as workers:
        for at, judged in enumerate(sets):  # each set has draws of its own, for the mean's interval
            found.append(list(_agreements(judged, objectives, workers, options.ties, options.seed + at)))
            rows += [
                [judged.folder, str(o), *own.cells(), str(len(judged.preferences))]
                for o, own in zip(objectives, found[-1], strict=True)
            ]
    if len(sets) > 1:
        for objective, *each in zip(objectives, *found, strict=True):
            figures, drawn = np.mean([own.figures for own in each], 0), np.mean([own.drawn_taus for own in each], 0)
            rows.append(["mean", str(objective), *Agreement(figures, drawn).cells(), ""])
    print(as_tsv(rows), end="")


def _agreements(
    judged: JudgedSet, objectives: Sequence[Objective], workers: Workers, ties: str, seed: int
) -> Iterator[Agreement]:
    metrics = [judged.config.metric(objective) for objective in objectives]
    together = Merge(metrics, [1] * len(metrics))
    statistics = np.array(list(statistics_of(judged, together, workers)))
    human = judged.human_scores or expected_wins(judged.preferences)
    for position, metric in enumerate(metrics):
        own = statistics[..., together.columns_of(position)]
        by_sentence = tallies(metric.scores(own, of_sentences=True), judged.preferences, ties)
        of_systems = system_correlations(metric.scores(own.sum(axis=1, dtype=np.float64)), human)
        yield Agreement(np.array([tau_of(by_sentence.sum(axis=0)), *of_systems]), resampled_taus(by_sentence, seed))

"""What `multimert correlate` and `multimert learn` share."""

from __future__ import annotations

from collections.abc import Iterator

from extractor.arrays import Floats, Mask
from extractor.metrics.base import Metric
from extractor.native.workers import Workers
from mert.cli.options import Option
from mert.cli.report import progress
from mert.learn.judged_set import JudgedSet

RANKINGS = Option("", "rankings", "FILE", "WMT's five-way CSV for all sets, in place of their own", default="")


def statistics_of(judged: JudgedSet, metric: Metric, workers: Workers, wanted: Mask | None = None) -> Iterator[Floats]:
    with progress(f"Scoring {judged.folder}", "systems", len(judged.systems)) as advance:
        for rows in judged.statistics(metric, workers, wanted):
            yield rows
            advance(1)

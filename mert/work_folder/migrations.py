"""Brings the fields of an older loop.json up to the present version."""

from dataclasses import replace
from typing import Any

import numpy as np

from extractor.objective.objective import Objective
from extractor.objective.resolve import MOSES, resolve_objective
from extractor.objective.words import Settings
from mert.loop.history import MOSES_SCHEDULE, NO_RUN
from mert.loop.stopping import NO_WEIGHT_MOVED
from mert.work_folder.files import FILTERED

FORMAT_VERSION = 4


def migrated(fields: dict[str, Any]) -> dict[str, Any]:
    """Returns the fields of any version as the present version has them."""
    if fields["format_version"] < 2:
        fields = _from_version_1(fields)
    if fields["format_version"] < 3:
        fields = _from_version_2(fields)
    if fields["format_version"] < 4:
        fields = _from_version_3(fields)
    return fields


def _from_version_1(fields: dict[str, Any]) -> dict[str, Any]:
    """Upgrades loop.json from version 1 to version 2.

    Version 1 held the objective as the user typed it, took a missing jar for `jar:none`, and had one schedule.
    """
    setup = dict(fields["setup"])
    typed = Settings.parse(setup.pop("the settings"))
    typed = replace(typed, factors=setup.pop("the factors"), filters=setup.pop("the filter"))
    objective = resolve_objective(setup.pop("the objective"), Settings.implied(jar="none") + typed, MOSES)
    return fields | {
        "objective": objective.to_json(),
        "setup": setup | {"the encoding": typed.encoding},
        "schedule": MOSES_SCHEDULE,
        "ending": NO_WEIGHT_MOVED if fields["converged"] else "",
        "underived": [[] for _ in fields["decoder_totals"]],
        "noise": 0.0,
    }


def _from_version_2(fields: dict[str, Any]) -> dict[str, Any]:
    """Upgrades loop.json from version 2 to version 3.

    Version 2 kept the last run that beat the start and came within a quarter of its `noise` of the best.
    """
    metric = Objective.from_json(fields["objective"]).metric()
    scores = np.array([metric.score(totals) for totals in fields["decoder_totals"]])
    finished = len(fields["tuned_scores"])
    kept_runs = [NO_RUN] * finished
    for run in range(1, min(finished, len(scores)) + 1):
        so_far = scores[:run]
        beats_start = so_far > scores[0]
        is_near_best = so_far >= so_far.max() - fields["noise"] / 4
        is_kept = beats_start & is_near_best
        kept_runs[run - 1] = 1 + int(np.flatnonzero(is_kept).max(initial=0))
    return fields | {"kept_runs": kept_runs, "radii": [0.0] * finished, "whole_steps": [False] * finished}


def _from_version_3(fields: dict[str, Any]) -> dict[str, Any]:
    """Upgrades loop.json from version 3 to version 4.

    Version 3 took no time, always filtered into one subfolder, scaled the weights of every system to norm 1, and
    had no search graphs.
    """
    return fields | {
        "seconds": [None] * len(fields["tuned_scores"]),
        "filtered_in": FILTERED if fields["filtered_from"] else "",
        "keeps_scale": False,
        "asked_schedule": fields["schedule"],
        "final_steps": [False] * len(fields["tuned_scores"]),
    }

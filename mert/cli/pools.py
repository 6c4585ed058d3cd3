"""How the optimisers' commands find their objective and pool."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain

import numpy as np

from extractor.arrays import Mask
from extractor.errors import InputError
from extractor.io.outputs import check_outputs
from extractor.moses.loading import StoredRows, is_merge, members_rows
from extractor.moses.merge_init import read_merge_init
from extractor.moses.pool_files import pair_up
from extractor.native.workers import Workers
from extractor.objective.objective import Objective
from extractor.objective.resolve import Config
from extractor.pool import Pool
from mert.cli.report import log, with_progress


def load_pool(
    feature_paths: Sequence[str] | None,
    score_paths: Sequence[str] | None,
    sctype: str | None,
    config: Config,
    threads: int,
    outputs: Sequence[str],
) -> tuple[Objective, Pool]:
    """With MERGE, the files are those in merge.init, unless the user gave score files that hold every member.

    The command's outputs are checked first, since only here are all its inputs known.
    """
    paths = pair_up(
        ["features.data"] if feature_paths is None else feature_paths,
        ["statscore.data"] if score_paths is None else score_paths,
    )
    if not paths:
        raise InputError("-F and -S name no files")
    check_outputs(outputs, protected=list(chain(*paths)))
    with Workers(threads) as workers:
        if not is_merge(sctype) or score_paths is not None:
            stored = StoredRows(paths, sctype, config, workers)
            if not is_merge(sctype) or stored.holds_objective():
                return stored.objective, Pool.gather(with_progress("Loading", stored))
            log(f"Reading the files that merge.init names, as {paths[0][1]} lacks a member")
        merge_init = read_merge_init()
        check_outputs(outputs, protected=[merge_init.path, *chain(*chain(*merge_init.files))])
        objective = config.weighted(merge_init.objective)
        return objective, Pool.join(
            with_progress("Loading", rows) for rows in members_rows(merge_init, config, workers)
        )


def named_features(flag: str, names: Sequence[str], pool: Pool) -> Mask:
    chosen = {name.strip() for name in names}
    for name in sorted(chosen.difference(pool.feature_names)):
        raise InputError(f"{flag}: there is no feature {name}; the features are {', '.join(pool.feature_names)}")
    return np.array([name in chosen for name in pool.feature_names], bool)

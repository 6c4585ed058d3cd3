"""Takes over a folder that Moses' mert-moses.pl left."""

import os
from collections.abc import Sequence

from extractor.arrays import Doubles
from extractor.errors import InputError
from extractor.io.inputs import read_lines
from mert.loop.history import CAREFUL_SCHEDULE, NO_RUN
from mert.moses.weight_files import read_dense_weights, read_numbered_weights, read_result
from mert.work_folder.files import FINISHED_STEP, WorkFolder
from mert.work_folder.state import State


def is_adoptable(folder: WorkFolder) -> bool:
    """Returns whether the folder holds a run that Moses' script began."""
    return os.path.exists(folder / FINISHED_STEP) or os.path.exists(folder.packed_list(1))


def adopt(state: State, names: Sequence[str]) -> None:
    """Fills in the runs' weights. Their statistics may be of another metric, or wrong, so none count as extracted."""
    folder = state.folder
    finished = _finished_runs(folder)
    for run in range(1, finished + 1):
        if not os.path.exists(folder.packed_list(run)):
            raise InputError("cannot continue without this list; is --nbest as it was?", folder.packed_list(run))
    if finished:
        starts = [_start_of(run, folder, names) for run in range(1, finished + 1)]
        state.set_weights([*starts, _result_of(finished, folder, len(names))])
    state.tuned_scores = [None] * finished
    state.asked_schedule = CAREFUL_SCHEDULE
    state.seconds = [None] * finished
    state.kept_runs = [NO_RUN] * finished
    state.radii = [0.0] * finished
    state.whole_steps = [True] * finished
    state.final_steps = [False] * finished
    # gzip removes the raw list last, and starts only once the decoder has ended.
    state.decoded = finished + 1 if os.path.exists(folder.packed_list(finished + 1)) else finished


def _finished_runs(folder: WorkFolder) -> int:
    step = folder.finished_step() or 0
    # At its iteration cap, the script records one step more than it made.
    has_weights = os.path.exists(folder / f"run{step}.weights.txt")
    return step - 1 if step > 1 and not has_weights else step


def _start_of(run: int, folder: WorkFolder, names: Sequence[str]) -> Doubles:
    dense = folder / f"run{run}.dense"
    return read_dense_weights(dense if os.path.exists(dense) else folder / f"run{run}.init.opt", names)


def _result_of(run: int, folder: WorkFolder, dimensions: int) -> Doubles:
    path = folder / f"run{run}.weights.txt"
    if read_lines(path) == ["not used"]:  # PRO or MIRA ran
        return read_numbered_weights(folder / f"run{run}.mert.out", dimensions).normalised().dense
    return read_result(path, dimensions)[:dimensions]

"""Brings the folder of a decoder study from release 0.1.0 up to date, so that none of its runs is made again."""

import os
from contextlib import suppress
from pathlib import Path

from extractor.errors import InputError
from extractor.io.outputs import write_together
from extractor.io.versioned import read_versioned
from mert.loop.history import GRAPH_SCHEDULE, MOSES_SCHEDULE
from mert.work_folder import migrations
from mert.work_folder.files import STATE

FORMAT_VERSION = 1
STUDY_JSON = "study.json"


def stored_schedule(folder: str) -> str:
    """Returns the schedule of the folder's loops, or the default if it has none. Release 0.1.0 had only Moses'."""
    with suppress(InputError, AttributeError):
        record = read_versioned(os.path.join(folder, STUDY_JSON), FORMAT_VERSION, "multimert study")
        if "decoder" in record:
            return str(record["decoder"].get("schedule", MOSES_SCHEDULE))
    for path in Path(folder).glob(f"cache/loop-*/{STATE}"):  # of a study that has not finished
        with suppress(InputError):
            state = read_versioned(str(path), migrations.FORMAT_VERSION, "multimert study")
            return str(state.get("asked_schedule") or state.get("schedule", MOSES_SCHEDULE))
    return GRAPH_SCHEDULE


def compress_translations(cache_folder: str) -> None:
    """Compresses the translations that release 0.1.0 stored as plain text."""
    for path in Path(cache_folder).glob("output-*.txt"):
        write_together((f"{path}.gz", [path.read_bytes()]))
        path.unlink()

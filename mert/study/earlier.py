"""What a folder's study.json tells of the run before. A study that ran there once always opens again."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

from extractor.errors import InputError
from extractor.io.versioned import read_versioned
from mert.loop.history import CAREFUL_SCHEDULE, MOSES_SCHEDULE
from mert.work_folder import state
from mert.work_folder.files import STATE

FORMAT_VERSION = 1
ACCOUNT = "study.json"


class EarlierRun(NamedTuple):
    lacked_jar: bool = False  # if so, this run needs no `jar:none` either
    scconfig: str | None = None  # while the settings are still these, keys that nothing reads are let through
    schedule: str = CAREFUL_SCHEDULE  # of its loops, which a study without the key `schedule` keeps

    @classmethod
    def in_folder(cls, folder: str) -> Self:
        try:
            account = read_versioned(os.path.join(folder, ACCOUNT), FORMAT_VERSION, "multimert study")
            signatures = [signature for data in account["sets"].values() for signature in data["signatures"]]
            lacked_jar = any("|norm:" in own and not re.search(r"\|jar:(?!none\|)", own) for own in signatures)
            schedule = account["decoder"].get("schedule", MOSES_SCHEDULE) if "decoder" in account else CAREFUL_SCHEDULE
            return cls(lacked_jar, str(account["scconfig"]), schedule)
        except (InputError, KeyError, TypeError, AttributeError):  # there is none, or this run will replace it
            return cls(schedule=_schedule_of_unfinished(folder))


def _schedule_of_unfinished(folder: str) -> str:
    for path in Path(folder).glob(f"cache/loop-*/{STATE}"):
        with suppress(InputError):
            return str(
                read_versioned(str(path), state.FORMAT_VERSION, "multimert study").get("schedule", MOSES_SCHEDULE)
            )
    return CAREFUL_SCHEDULE

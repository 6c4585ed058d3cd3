"""What a folder's study.json tells of the run before. A study that ran there once always opens again."""

import os
import re
from typing import NamedTuple, Self

from extractor.errors import InputError
from extractor.io.versioned import read_versioned

FORMAT_VERSION = 1
ACCOUNT = "study.json"


class EarlierRun(NamedTuple):
    lacked_jar: bool = False  # if so, this run needs no `jar:none` either
    scconfig: str | None = None  # while the settings are still these, keys that nothing reads are let through

    @classmethod
    def in_folder(cls, folder: str) -> Self:
        try:
            account = read_versioned(os.path.join(folder, ACCOUNT), FORMAT_VERSION, "multimert study")
            signatures = [signature for data in account["sets"].values() for signature in data["signatures"]]
            lacked_jar = any("|norm:" in own and not re.search(r"\|jar:(?!none\|)", own) for own in signatures)
            return cls(lacked_jar, str(account["scconfig"]))
        except (InputError, KeyError, TypeError, AttributeError):  # there is none, or this run will replace it
            return cls()

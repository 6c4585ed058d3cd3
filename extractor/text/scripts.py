"""Notices text that is written without spaces and was not split into words, on which a word metric means nothing."""

import re
from typing import NamedTuple

import numpy as np


class Script(NamedTuple):
    """Describes a script that is written without spaces."""

    name: str
    letters: str
    distinctive: str  # those of its letters that no later script has
    longest_mean_word: int  # in characters; well over that of segmented text
    tokeniser: str


CHARACTERS_PER_DISTINCTIVE = 20  # a Japanese name or quotation in Chinese text stays far under this share
KANA = "\u3040-\u30ff"
HAN = "\u3400-\u9fff"
OTHERS = {
    "Thai": "\u0e00-\u0e7f",
    "Lao": "\u0e80-\u0eff",
    "Tibetan": "\u0f00-\u0fff",
    "Burmese": "\u1000-\u109f",
    "Khmer": "\u1780-\u17ff",
    "Tai": "\u1950-\u19df\u1a20-\u1aaf\uaa80-\uaadf",
    "Balinese or Javanese": "\u1b00-\u1b7f\ua980-\ua9df",
    "Yi": "\ua000-\ua48f",
}
SCRIPTS = [
    # Only kana's letters tell Japanese. Their block also has the dot ・, which Chinese puts in foreign names.
    Script("Japanese", KANA + HAN, "\u3041-\u3096\u30a1-\u30fa", 3, "char"),
    Script("Chinese", HAN, HAN, 3, "zh"),
    *(Script(name, letters, letters, 8, "char") for name, letters in OTHERS.items()),
]


def unsplit_script(text: bytes) -> Script | None:
    """Returns the script of at least half of the text's bytes, if its letters come in runs too long to be words."""
    if text.isascii():
        return None
    # Each letter of these scripts has three bytes, and the first is at least 0xE0.
    most_letters = np.count_nonzero(np.frombuffer(text, np.uint8) >= 0xE0)
    if 3 * most_letters < len(text) / 2:
        return None
    decoded = text.decode(errors="replace")
    for script in SCRIPTS:
        if CHARACTERS_PER_DISTINCTIVE * len(re.findall(f"[{script.distinctive}]", decoded)) >= len(decoded):
            runs = re.findall(f"[{script.letters}]+", decoded.replace("\u200b", ""))  # no word ends at that space
            letters = sum(map(len, runs))
            if 3 * letters >= len(text) / 2:
                return script if letters > script.longest_mean_word * len(runs) else None
    return None

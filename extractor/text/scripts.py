"""Notices Chinese and Japanese that is not split into words, on which a word metric means nothing."""

import re

import numpy as np

KANA, HAN = "\u3040-\u30ff", "\u3400-\u9fff"
LONGEST_MEAN_WORD = 3  # characters; segmented text has under 2


def tokeniser_needed(text: bytes) -> str | None:
    """The tokeniser that the text needs and has not had, if any.

    That is so where at least half of its bytes are Chinese or Japanese characters, in runs too long to be words.
    """
    data = np.frombuffer(text, np.uint8)
    if 3 * np.count_nonzero((data >= 0xE3) & (data <= 0xE9)) < len(text) / 2:  # these bytes start three-byte characters
        return None
    decoded = text.decode(errors="replace")
    runs = re.findall(f"[{KANA}{HAN}]+", decoded)
    if sum(map(len, runs)) <= LONGEST_MEAN_WORD * len(runs):
        return None
    return "char" if re.search(f"[{KANA}]", decoded) else "zh"

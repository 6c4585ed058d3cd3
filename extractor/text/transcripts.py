"""The setting `normalize`: what speech scoring does to text that was written in different styles."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache, lru_cache, partial
from pkgutil import resolve_name

from extractor.extras import require
from extractor.text.lines import rewrite_words
from extractor.text.tokenisers import WORDS_REMEMBERED, rewrite_lines

# The check of style normalises up to 100 lines of each side again, which for recordings is the whole test set.
LINES_REMEMBERED = 256
_composed = partial(unicodedata.normalize, "NFC")
THOUSANDS_COMMA = re.compile(r"(?<=\d),(?=\d{3})")
# These marks would hide a number's words from the normaliser. A minus sign and a decimal point are not among them.
SEPARATOR = re.compile(r'[,;:!?"()]|(?<=\S)-|-(?!\d)|\.(?!\d)')
NUMBER = re.compile(r"-?(\$|£|€|¢)?\d+(\.\d+)?%?".encode())  # perhaps with a currency's sign
# The normaliser puts a currency's sign in the place of a minus sign, so that waits as a word which it does not know.
HIDDEN = "\ue000"  # of private use, so no text has it
WRITTEN_MINUS = re.compile(r"(?<![^\s(])(?:[-\u2212]([$£€]?)|([$£€])[-\u2212])(?=\d)")  # -5, -$5 or $-5
SPOKEN_MINUS = re.compile(r"\b(minus|negative) ")
HIDDEN_MINUS = re.compile(rf"(minus|negative){HIDDEN} (?=[$£€¢]?(\d|one\b))")
ONE_IN_NUMBER = re.compile(r"(?<=[-$£€¢.])one\b|\bone(?=[.%])")  # it writes every 1 as a word, even in 1.5
LOOSE_APOSTROPHE = re.compile(r"(?<![^ '])'|'(?![^ '])")  # at a word's start or end, where it may be a quote


@lru_cache(WORDS_REMEMBERED)
def _without_punctuation(spelling: bytes, *_: bool) -> bytes:
    """Turns marks into spaces. An apostrophe inside a word stays, and a typographic one becomes plain."""
    word = _composed(spelling.decode(errors="surrogateescape")).replace("\u2019", "'")
    spaced = "".join(" " if _is_separating(character) else character for character in word)
    return LOOSE_APOSTROPHE.sub(" ", spaced).encode(errors="surrogateescape")


@cache
def _whispers_normaliser(class_name: str, setting: str) -> Callable[[str], str]:
    require("english", setting)
    normaliser: Callable[[str], str] = resolve_name(f"whisper_normalizer.english:{class_name}")()
    return lru_cache(LINES_REMEMBERED)(normaliser)


def _is_separating(character: str) -> bool:
    return character != "'" and unicodedata.category(character).startswith("P")


def _with_digits(text: bytes) -> bytes:
    """Writes English numbers in digits, and then drops case and the punctuation outside numbers."""
    normaliser = _whispers_normaliser("EnglishNumberNormalizer", "normalize:digits")

    def with_digits(line: str) -> str:
        line = THOUSANDS_COMMA.sub("", line.lower())
        line = SEPARATOR.sub(" ", WRITTEN_MINUS.sub(r"minus \1\2", line))
        line = normaliser(SPOKEN_MINUS.sub(rf"\1{HIDDEN} ", line))
        return ONE_IN_NUMBER.sub("1", HIDDEN_MINUS.sub("-", line)).replace(HIDDEN, "")

    def without_marks(word: bytes, *_: bool) -> bytes:
        return word if NUMBER.fullmatch(word) else _without_punctuation(word)

    return rewrite_words(rewrite_lines(text, with_digits), without_marks)


NORMALISERS: dict[str, Callable[[bytes], bytes]] = {
    "nopunct": lambda text: rewrite_words(text, _without_punctuation),
    "digits": _with_digits,
    "english": lambda text: rewrite_lines(text, _whispers_normaliser("EnglishTextNormalizer", "normalize:english")),
    "nospace": lambda text: rewrite_lines(text, lambda line: "".join(_composed(line).split())),
    "nfc": lambda text: rewrite_lines(text, _composed),
}

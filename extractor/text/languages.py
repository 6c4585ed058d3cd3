"""The languages that Meteor and WMT know, by all the names that their files use."""

import re
from collections.abc import Sequence

from extractor.errors import InputError

OTHER = "other"
NAMES = {  # the first is Meteor's and Snowball's
    "en": ("english", "eng"),
    "cs": ("czech", "cz", "ces", "cze"),
    "da": ("danish", "dan"),
    "de": ("german", "deu", "ger"),
    "es": ("spanish", "spa"),
    "fi": ("finnish", "fin"),
    "fr": ("french", "fra", "fre"),
    "hi": ("hindi", "hin"),
    "hu": ("hungarian", "hun"),
    "it": ("italian", "ita"),
    "nl": ("dutch", "nld"),
    "no": ("norwegian", "nb", "nob"),
    "pt": ("portuguese", "por"),
    "ro": ("romanian", "ron"),
    "ru": ("russian", "rus"),
    "sv": ("swedish", "se", "swe"),
    "tr": ("turkish", "tur"),
    OTHER: (OTHER, "xx"),
}
# Without those that other languages use often, such as `in`, `is` and `a`
COMMON_IN_ENGLISH = {"the", "and", "that", "with", "this", "you", "it", "have", "not", "from", "they", "what"}
CHARACTERS_TO_TELL = 1000
LAST_LATIN = "\u024f"


def code_of(name: str) -> str:
    """`fr` for `French`, `fra` or `fr-CA`. A name that we do not know stays, in lower case."""
    name = re.split("[-_]", name.strip().lower())[0]
    return next((code for code, names in NAMES.items() if name in names), name)


def parse_language(name: str) -> str:
    if code_of(name) not in NAMES:
        raise InputError(f"{name!r} is not one of {', '.join(NAMES)}")
    return code_of(name)


def parse_any_language(name: str) -> str:
    """Also a code that we know nothing else about, such as `zh`."""
    code = code_of(name)
    if not (code in NAMES or re.fullmatch("[a-z]{2,3}", code)):
        raise InputError(f"{name!r} is not a language's code, such as en, de or zh")
    return code


def is_plainly_not_english(lines: Sequence[str]) -> bool:
    """By its script, or in longer text by COMMON_IN_ENGLISH.

    Those words make up 3% to 17% of the characters of English news and speech, and up to 1% of other text.
    """
    words = re.findall(r"[^\W\d_]+", sample := " ".join(lines[:: 1 + len(lines) // 1000]).lower())
    if 2 * sum(letter > LAST_LATIN for word in words for letter in word) > sum(map(len, words)):
        return True
    common = sum(len(word) for word in words if word in COMMON_IN_ENGLISH)
    return len(sample) >= CHARACTERS_TO_TELL and common < 0.015 * len(sample)

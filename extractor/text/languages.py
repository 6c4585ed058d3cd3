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
# The commonest words of English, and of other languages in the Latin script. Neither set has a word of the other side.
COMMON_IN_ENGLISH = re.compile("the|and|of|that|with|this|you|it|have|not|from|they|what|by|after|says")
COMMON_ELSEWHERE = re.compile(
    "de|la|le|les|et|des|du|un|une|el|los|las|y|que|en|del|di|che|il|e|um|uma|da|der|das|und|ist|nicht|ein|eine|zu|"
    "het|een|och|att|og|er|det|ja|ei|je|se|na|w|z|nie|ve|bir|yang|dan|ang|ng|sa|ya|wa"
)
CHARACTERS_TO_TELL = 1000
LEAST_FOREIGN_SHARE = 0.1  # of the words
LAST_LATIN = "\u024f"


def code_of(name: str) -> str:
    """Returns `fr` for `French`, `fra` or `fr-CA`. A name that we do not know stays, in lower case."""
    name = re.split("[-_]", name.strip().lower())[0]
    return next((code for code, names in NAMES.items() if name in names), name)


def parse_language(name: str) -> str:
    """Returns the code of a language that Meteor knows."""
    if code_of(name) not in NAMES:
        raise InputError(f"{name!r} is not one of {', '.join(NAMES)}")
    return code_of(name)


def parse_any_language(name: str) -> str:
    """Parses a language, or a code that we know nothing else about, such as `zh`."""
    code = code_of(name)
    if not (code in NAMES or re.fullmatch("[a-z]{2,3}", code)):
        raise InputError(f"{name!r} is not a language's code, such as en, de or zh")
    return code


def is_plainly_not_english(lines: Sequence[str]) -> bool:
    """Returns whether the text is mostly in another script, or is long and has far more foreign than English words.

    A word is foreign if it is in COMMON_ELSEWHERE or has an accent. A lack of English's common words is no evidence,
    since headlines, keywords and commands lack them too.
    """
    sample = " ".join(lines[:: 1 + len(lines) // 1000]).lower()
    words = re.findall(r"[^\W\d_]+", sample)
    letters = "".join(words)
    not_latin = sum(letter > LAST_LATIN for letter in letters)
    if 2 * not_latin > len(letters):
        return True
    english = sum(1 for word in words if COMMON_IN_ENGLISH.fullmatch(word))
    foreign = sum(1 for word in words if COMMON_ELSEWHERE.fullmatch(word) or not word.isascii())
    is_foreign = foreign > 2 * english and foreign > LEAST_FOREIGN_SHARE * len(words)
    return is_foreign and len(sample) >= CHARACTERS_TO_TELL

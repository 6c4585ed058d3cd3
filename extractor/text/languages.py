"""Languages: the codes that users type, and the names that Meteor's and WMT's files use."""

import re
from collections.abc import Sequence
from typing import NamedTuple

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
# English quotes foreign names too, as in `Tour de France`. So the text must be long, and foreign words common in it.
LEAST_CHARACTERS = 1000
LEAST_FOREIGN_SHARE = 0.1  # of the words
SAMPLE_LINES = 1000  # from all parts of the text
LAST_LATIN = "\u024f"  # the end of Unicode's block Latin Extended-B
REGION = re.compile("(?i)(?!q[m-z]|x|zz)[a-z]{2}")  # but for the codes of private use
USUAL_SOURCES = ("en", "es", "fr")  # so `en-gu` is into Gujarati, and not English as in Guam


class Language(NamedTuple):
    """Holds a language's shortest code, and that of its script, as in `ko` and `Hang`. The script may be ""."""

    code: str
    script: str = ""


def parse_languages(text: str) -> list[Language]:
    """Parses a language or a pair, in any letter case, as in `zh`, `EN-KO`, `en-pt_BR` or `eng_Latn-kor_Hang`."""
    sides: list[list[str]] = []
    for part in re.split("[-_]", text.strip()):
        if sides and (len(sides) == 2 or _qualifies(part, sides[0][0])):
            sides[-1].append(part)
        else:
            sides.append([part])
    languages = [_language_of(*side) for side in sides]
    if None in languages:
        raise InputError(f"{text!r} is not a language's code or a pair of them, such as zh, en-de or kor_Hang")
    return list(filter(None, languages))


def _language_of(name: str, *qualifiers: str) -> Language | None:
    """Returns the language of a code with any script and region, or None if the registry does not know it."""
    code = code_of(name)
    if code in NAMES and not qualifiers:  # which spares the import
        return Language(code)
    import langcodes

    tag = "-".join([code if code in NAMES else name, *qualifiers]).removesuffix("-XX")  # mBART writes `ja_XX`
    if not langcodes.tag_is_valid(tag):
        return None
    language = langcodes.Language.get(tag).prefer_macrolanguage()
    if not language.language or language.extlangs or language.private:
        return None
    return Language(code_of(language.language), language.maximize().script or "")


def _qualifies(part: str, name: str) -> bool:
    """Returns whether the part is a script or a region of the language before it, and so starts no second language.

    `BR` may be Brazil or Breton. It is a region after its main language, as in `pt-br`. So it is if it is written as
    one, as in `fr-CA`, unless it spells its own main language, as in `en-DE`.
    """
    if code_of(part) in NAMES and not part.isupper():
        return False
    if len(part) == 4 or part.isdecimal() or part == "XX":  # Hang, es-419, or mBART's en_XX
        return True
    import langcodes

    if not REGION.fullmatch(part) or not langcodes.tag_is_valid(f"und-{part}"):
        return False
    main = code_of(langcodes.Language.get(f"und-{part}").maximize().language or "")
    language = _language_of(name)
    is_written_as_region = name.islower() and part.isupper()
    if language and language.code == main:
        return is_written_as_region or not (main in USUAL_SOURCES and _language_of(part))
    return is_written_as_region and code_of(part) != main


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


def check_english(lines: Sequence[str], path: str | None = None) -> None:
    """Refuses text that the English normaliser would damage."""
    if is_plainly_not_english(lines):
        raise english_only("this text is not English", path)


def english_only(reason: str, path: str | None = None) -> InputError:
    """Returns the error for `normalize:english` on another language."""
    cause = f"{reason}, and normalize:english drops other languages' accents and vowel signs"
    return InputError(f"{cause}; use the setting normalize:nopunct", path)


def is_plainly_not_english(lines: Sequence[str]) -> bool:
    """Returns whether the text is mostly in another script, or is long and has far more foreign than English words.

    A word is foreign if it is in COMMON_ELSEWHERE or has an accent. A lack of English's common words is no evidence,
    since headlines, keywords and commands lack them too.
    """
    sample = " ".join(lines[:: 1 + len(lines) // SAMPLE_LINES]).lower()
    words = re.findall(r"[^\W\d_]+", sample)
    letters = "".join(words)
    not_latin = sum(letter > LAST_LATIN for letter in letters)
    if 2 * not_latin > len(letters):
        return True
    english = sum(1 for word in words if COMMON_IN_ENGLISH.fullmatch(word))
    foreign = sum(1 for word in words if COMMON_ELSEWHERE.fullmatch(word) or not word.isascii())
    is_foreign = foreign > 2 * english and foreign > LEAST_FOREIGN_SHARE * len(words)
    return is_foreign and len(sample) >= LEAST_CHARACTERS

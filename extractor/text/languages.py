"""The languages that Meteor and WMT know, by all the names that their files use."""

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


def code_of(name: str) -> str:
    """`fr` for `French` or `fra`. A name that we do not know stays, in lower case."""
    name = name.strip().lower()
    return next((code for code, names in NAMES.items() if name in names), name)


def parse_language(name: str) -> str:
    if code_of(name) not in NAMES:
        raise InputError(f"{name!r} is not one of {', '.join(NAMES)}")
    return code_of(name)

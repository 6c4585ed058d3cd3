"""How Meteor and TERp tokenise raw text. Each takes UTF-8 with one segment a line, and works once on each word."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache

from extractor.text.lines import rewrite_words
from extractor.text.tokenisers import WORDS_REMEMBERED

Normaliser = Callable[[bytes], bytes]
Rules = Sequence[tuple[str, str]]
LEVELS = LOWER, FULL, NO_PUNCTUATION, AS_IT_IS = "lower", "full", "nopunct", "none"

LETTER = "A-Za-zÀ-ÖØ-öø-ž\u0400-\u0527\ua640-\ua66e\ua67e-\ua697\u1d00-\u1d7f"  # Latin and Cyrillic
METEOR_RULES: Rules = [
    (rf"[^0-9{LETTER} .'`,\u2018\u2019-]|\.\.+", r" \g<0> "),
    (r"([^0-9]),([^0-9])", r"\1 , \2"),
    (r"([0-9]),([^0-9])", r"\1 , \2"),
    (r"([^0-9]),([0-9])", r"\1 , \2"),
    (r"[`\u2018\u2019]", "'"),
    (r"[“”]|''", ' " '),
    (r"--|\u2013", "-"),
    (rf"([0-9{LETTER}.])-([0-9{LETTER}])", r"\1 \2"),
]
APOSTROPHE_RULES: Mapping[str, Rules] = {
    "en": [
        (rf"([^{LETTER}])'([^{LETTER}])", r"\1 ' \2"),
        (rf"([^0-9{LETTER}])'([{LETTER}])", r"\1 ' \2"),
        (rf"([{LETTER}])'([^{LETTER}])", r"\1 ' \2"),
        (rf"([{LETTER}])'([{LETTER}])", r"\1 '\2"),
        (r"([0-9])'s", r"\1 's"),
    ],
    "fr": [
        (rf"([^{LETTER}])'([^{LETTER}])", r"\1 ' \2"),
        (rf"([^{LETTER}])'([{LETTER}])", r"\1 ' \2"),
        (rf"([{LETTER}])'([^{LETTER}])", r"\1 ' \2"),
        (rf"([{LETTER}])'([{LETTER}])", r"\1' \2"),
    ],
}
TERP_RULES: Rules = [
    ("&quot;", '"'),
    ("&amp;", "&"),
    ("&lt;", "<"),
    ("&gt;", ">"),
    (r"[!-&(-+/:-@\[-`{-~]", r" \g<0> "),
    (r"'s ", " 's "),
    (r"(?<= )([^,. ]+)([.,])(?= )", r"\1 \2"),
    (r"([0-9])-", r"\1 - "),
]
ENDS_IN_DOT = re.compile(r"(?<!\S)(\S*[^\s.])\.(?= +(\S?))")


def lowered(text: bytes) -> bytes:
    """Returns the text in lower case.

    It goes line by line, since most are ASCII, for which Python has a much faster way.
    """
    lines = text.split(b"\n")
    return b"\n".join([line.lower() if line.isascii() else _lowered(line) for line in lines])


def _lowered(text: bytes) -> bytes:
    return text.decode(errors="surrogateescape").lower().encode(errors="surrogateescape")


def at_level(level: str, tokenise: Normaliser) -> Normaliser:
    """Returns the normaliser for one of LEVELS: no change, lower case, also tokenised, or also without punctuation."""
    if level == AS_IT_IS:
        return bytes
    if level == LOWER:
        return lowered
    if level == FULL:
        return lambda text: lowered(tokenise(text))
    strip = _word_by_word([(r"[\W_]", " ")])
    return lambda text: lowered(strip(tokenise(text)))


def terp_tokeniser() -> Normaliser:
    """Returns a function that lower-cases and splits text as TERp does."""
    split = _word_by_word(TERP_RULES)
    return lambda text: split(lowered(text))


def meteor_tokeniser(language: str, abbreviations: Mapping[str, bool]) -> Normaliser:
    """Returns Meteor's tokeniser. `abbreviations` maps each to whether it keeps its dot only before a number."""
    split = _word_by_word([*METEOR_RULES, *APOSTROPHE_RULES.get(language, [("'", " ' ")])])

    def with_dot(match: re.Match[str]) -> str:
        word, following = match.groups()
        if "." in word and re.search(f"[{LETTER}]", word):
            return word.replace(".", "")  # U.S. equals US
        is_abbreviation = word in abbreviations and (not abbreviations[word] or "0" <= following <= "9")
        return f"{word}." if is_abbreviation or "a" <= following <= "z" else f"{word} ."

    def tokenise(text: bytes) -> bytes:
        words = split(text).decode(errors="surrogateescape")
        return ENDS_IN_DOT.sub(with_dot, words).encode(errors="surrogateescape")

    return tokenise


def _word_by_word(rules: Rules) -> Normaliser:
    """Applies the rules in order to each word alone, between two spaces, and caches the results."""
    compiled = [(re.compile(pattern), replacement) for pattern, replacement in rules]

    @lru_cache(WORDS_REMEMBERED)
    def rewrite(spelling: bytes) -> bytes:
        word = f" {spelling.decode(errors='surrogateescape')} "
        for pattern, replacement in compiled:
            word = pattern.sub(replacement, word)
        return word.strip().encode(errors="surrogateescape")

    return lambda text: rewrite_words(text, lambda word, *_: rewrite(word))

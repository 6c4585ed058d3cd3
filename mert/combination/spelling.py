"""From raw outputs to the words that are combined, and from a path's words back to cased, spaced text."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple

UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # scripts in which each character counts as a word
PUNCTUATION = r"!-/:-@\[-`{-~«»¡¿\u2010-\u2027\u3001-\u3011\uff01\uff08\uff09\uff0c\uff1a\uff1b\uff1f"
LETTER = rf"[^\s{PUNCTUATION}{UNSPACED}]"
CLITIC = rf"['\u2019](?i:s|re|ve|ll|d|m)(?!{LETTER})"
TOKEN = re.compile(
    rf"(\s*)(&\w+;|\.{{2,}}|{CLITIC}|(?:[^\W\d_]\.){{2,}}"
    rf"|{LETTER}+(?:(?:-|(?!{CLITIC})['\u2019]|(?<=\d)[.,:](?=\d)){LETTER}+)*|\S)"
)
# As a tokeniser leaves them. Voting on their pieces could turn `can ' t` into `can`.
SPLIT_CONTRACTION = re.compile(r"(?i)(?<=\w)(?: n['\u2019]t|(?<=n) ['\u2019] ?t| ['\u2019] (?:s|re|ve|ll|d|m))\b")
ALIKE = str.maketrans("\u2018\u2019`“”„«»\u2013—", '\'\'\'"""""--')
ESCAPES = {"&quot;": '"', "&amp;": "&", "&apos;": "'", "&lt;": "<", "&gt;": ">"}
CLOSING = re.compile(rf"[.,;:!?%)\]]+|{CLITIC}")
OPENING, SENTENCE_ENDS = tuple("([$£¿¡"), (".", "!", "?")
CASED_SHARE = 1 / 3  # systems lose capitals more often than they invent them


class Token(NamedTuple):
    word: str  # alike for all spellings
    spelling: str
    is_spaced: bool  # from the token before


def tokens_of(line: str) -> list[Token]:
    line = SPLIT_CONTRACTION.sub(lambda found: "".join(found[0].split()), line.strip())
    return [_token(*parts) for parts in TOKEN.findall(line)]


@lru_cache(1 << 17)
def _token(space: str, spelling: str) -> Token:
    return Token(ESCAPES.get(spelling, spelling).lower().translate(ALIKE), spelling, bool(space))


class Speller:
    """Spells and spaces each word as most systems do after the same word, or else as they do anywhere in the line."""

    def __init__(self, lines: Sequence[str], outputs: Sequence[Sequence[Token]]) -> None:
        self._lines, self._outputs = lines, outputs
        self._uses: dict[str, list[tuple[Token | None, Token]]] = defaultdict(list)
        for tokens in outputs:
            for before, token in zip([None, *tokens], tokens, strict=False):
                self._uses[token.word].append((before, token))
        self._pieces: dict[tuple[str, str], str] = {}

    def text_of(self, words: Sequence[str]) -> str:
        if len(set(self._lines)) == 1:
            return self._lines[0]
        return "".join([self._pieces.get(pair) or self._piece(*pair) for pair in pairwise(["", *words])])

    @cached_property
    def _has_capitals(self) -> bool:
        return _mostly((tokens[0].spelling[0].isupper() for tokens in self._outputs if tokens), CASED_SHARE)

    def _piece(self, before: str, word: str) -> str:
        uses = self._uses[word]
        if alike := [token for other, token in uses if (other.word if other else "") == before]:
            spelling, is_spaced = _spelling(alike), 2 * sum(token.is_spaced for token in alike) > len(alike)
        elif word == before and word in ",.;:":  # two systems' marks met
            spelling, is_spaced = "", False
        else:
            spelling = self._spelling_elsewhere(word)
            if self._has_capitals and (not before or (before in SENTENCE_ENDS and self._starts_sentences(word))):
                spelling = spelling[0].title() + spelling[1:]
            is_spaced = bool(before) and not self._clings_back(word) and not self._clings_ahead(before)
        self._pieces[before, word] = " " * is_spaced + spelling
        return self._pieces[before, word]

    def _spelling_elsewhere(self, word: str) -> str:
        """A capital that only starts a sentence does not travel with its word."""
        uses = self._uses[word]
        if inner := [token for other, token in uses if other and other.word not in SENTENCE_ENDS]:
            return _spelling(inner)
        first = _spelling([token for _, token in uses])
        return first.lower() if first.istitle() and len(first) <= 3 and first != "I" else first

    def _starts_sentences(self, word: str) -> bool:
        return any(not other or other.word in SENTENCE_ENDS for other, _ in self._uses[word])

    def _clings_back(self, word: str) -> bool:
        loose = (not token.is_spaced for other, token in self._uses[word] if other)
        return bool(CLOSING.fullmatch(word)) or (not _is_plain(word) and _mostly(loose, 0.6))

    def _clings_ahead(self, word: str) -> bool:
        pairs = (pair for tokens in self._outputs for pair in pairwise(tokens))
        loose = (not token.is_spaced for other, token in pairs if other.word == word and _is_plain(token.word))
        return word in OPENING or (not _is_plain(word) and not CLOSING.fullmatch(word) and _mostly(loose, 0.6))


def _spelling(tokens: Sequence[Token]) -> str:
    counts = Counter(token.spelling for token in tokens).most_common()
    return next(
        (text for text, count in counts if text != text.lower() and count >= CASED_SHARE * len(tokens)), counts[0][0]
    )


def _is_plain(word: str) -> bool:
    """Whether it is a word that has spaces about it."""
    return bool(re.match(LETTER, word))


def _mostly(answers: Iterable[bool], share: float) -> bool:
    answers = list(answers)
    return bool(answers) and sum(answers) >= share * len(answers)

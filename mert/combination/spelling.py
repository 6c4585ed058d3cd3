"""From raw outputs to the words that are combined, and from a path's words back to cased, spaced text."""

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
TO_ASCII_MARKS = str.maketrans("\u2018\u2019`“”„«»\u2013—", '\'\'\'"""""--')
ESCAPES = {"&quot;": '"', "&amp;": "&", "&apos;": "'", "&lt;": "<", "&gt;": ">"}
CLOSING = re.compile(rf"[.,;:!?%)\]]+|{CLITIC}")
OPENING, SENTENCE_ENDS = tuple("([$£¿¡"), (".", "!", "?")
CASED_SHARE = 1 / 3  # systems lose capitals more often than they invent them


class Token(NamedTuple):
    word: str  # normalised, so that the systems' spellings of a word vote together
    spelling: str
    is_spaced: bool  # whether a space comes before it


def tokens_of(line: str) -> list[Token]:
    line = SPLIT_CONTRACTION.sub(lambda found: "".join(found[0].split()), line.strip())
    return [_token(*parts) for parts in TOKEN.findall(line)]


@lru_cache(1 << 17)
def _token(space: str, spelling: str) -> Token:
    return Token(ESCAPES.get(spelling, spelling).lower().translate(TO_ASCII_MARKS), spelling, bool(space))


class Speller:
    """Spells and spaces each word as most systems do after the same word, or else as they do anywhere in the line."""

    def __init__(self, outputs: Sequence[Sequence[Token]]) -> None:
        self._outputs = outputs
        self._uses: dict[str, list[tuple[Token | None, Token]]] = defaultdict(list)
        for tokens in outputs:
            for before, token in zip([None, *tokens], tokens, strict=False):
                self._uses[token.word].append((before, token))
        self._pieces: dict[tuple[str, str], str] = {}

    def text_of(self, words: Sequence[str]) -> str:
        return "".join([self._pieces.get(pair) or self._piece(*pair) for pair in pairwise(["", *words])])

    @cached_property
    def _has_capitals(self) -> bool:
        return _has_share((tokens[0].spelling[0].isupper() for tokens in self._outputs if tokens), CASED_SHARE)

    def _piece(self, before: str, word: str) -> str:
        """The word's text after the word `before`, with its leading space if it has one.

        `before` is empty at the start.
        """
        uses = self._uses[word]
        if seen := [token for other, token in uses if (other.word if other else "") == before]:
            spelling, is_spaced = _spelling(seen), 2 * sum(token.is_spaced for token in seen) > len(seen)
        elif word == before and word in ",.;:":  # the same mark twice in a row, from different systems
            spelling, is_spaced = "", False
        else:
            spelling = self._spelling_elsewhere(word)
            if self._has_capitals and (not before or (before in SENTENCE_ENDS and self._starts_sentences(word))):
                spelling = spelling[0].title() + spelling[1:]
            is_spaced = bool(before) and not self._attaches_left(word) and not self._attaches_right(before)
        self._pieces[before, word] = f" {spelling}" if is_spaced else spelling
        return self._pieces[before, word]

    def _spelling_elsewhere(self, word: str) -> str:
        """The word's spelling in a context that no system has it in.

        Uses within a sentence decide. If it only ever starts sentences, a word of up to three letters loses its
        capital.
        """
        uses = self._uses[word]
        if inner := [token for other, token in uses if other and other.word not in SENTENCE_ENDS]:
            return _spelling(inner)
        first = _spelling([token for _, token in uses])
        return first.lower() if first.istitle() and len(first) <= 3 and first != "I" else first

    def _starts_sentences(self, word: str) -> bool:
        return any(not other or other.word in SENTENCE_ENDS for other, _ in self._uses[word])

    def _attaches_left(self, word: str) -> bool:
        """Whether the word takes no space before it, as a comma does."""
        unspaced = (not token.is_spaced for other, token in self._uses[word] if other)
        return bool(CLOSING.fullmatch(word)) or (not _is_plain(word) and _has_share(unspaced, 0.6))

    def _attaches_right(self, word: str) -> bool:
        """Whether the word takes no space after it, as an opening bracket does."""
        pairs = (pair for tokens in self._outputs for pair in pairwise(tokens))
        unspaced = (not token.is_spaced for other, token in pairs if other.word == word and _is_plain(token.word))
        return word in OPENING or (not _is_plain(word) and not CLOSING.fullmatch(word) and _has_share(unspaced, 0.6))


def _spelling(tokens: Sequence[Token]) -> str:
    """The most common spelling with a capital, if at least CASED_SHARE of the tokens have it; else the most common."""
    counts = Counter(token.spelling for token in tokens).most_common()
    cased = (text for text, count in counts if text != text.lower() and count >= CASED_SHARE * len(tokens))
    return next(cased, counts[0][0])


def _is_plain(word: str) -> bool:
    """Whether it is an ordinary word, and not punctuation or a character of a script without spaces."""
    return bool(re.match(LETTER, word))


def _has_share(answers: Iterable[bool], share: float) -> bool:
    answers = list(answers)
    return bool(answers) and sum(answers) >= share * len(answers)

"""From raw outputs to the words that are combined, and from a path's words back to cased, spaced text."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import pairwise
from statistics import mode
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
CASED_SHARE = 1 / 3  # of the systems, for capitals; the others may write none at all
NO_BREAK_SPACES = ("\u00a0", "\u202f")


class Token(NamedTuple):
    word: str  # normalised, so that the systems' spellings of a word vote together
    spelling: str
    space: str  # before it, if any
    knows_case: bool  # whether its line has both capitals and small letters


def tokens_of(line: str) -> list[Token]:
    line = SPLIT_CONTRACTION.sub(lambda found: "".join(found[0].split()), line.strip())
    knows_case = not (line.islower() or line.isupper())
    return [_token(space, spelling, knows_case) for space, spelling in TOKEN.findall(line)]


@lru_cache(1 << 17)
def _token(space: str, spelling: str, knows_case: bool) -> Token:
    word = ESCAPES.get(spelling, spelling).lower().translate(TO_ASCII_MARKS)
    return Token(word, spelling, space if space in NO_BREAK_SPACES else " " * bool(space), knows_case)


class Speller:
    """Spells and spaces each word as most systems do after the same word, or else as they do anywhere in the line."""

    def __init__(self, outputs: Sequence[Sequence[Token]]) -> None:
        self._outputs = outputs = _in_the_usual_case(outputs)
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
            spaces = [token.space for token in seen if token.space]
            spelling, space = _spelling(seen), mode(spaces) if 2 * len(spaces) > len(seen) else ""
        elif word == before and word in ",.;:":  # the same mark twice in a row, from different systems
            spelling, space = "", ""
        else:
            spelling = self._spelling_elsewhere(word)
            if self._has_capitals and (not before or (before in SENTENCE_ENDS and self._starts_sentences(word))):
                spelling = spelling[0].title() + spelling[1:]
            space = "" if not before or self._attaches_left(word) or self._attaches_right(before) else " "
        self._pieces[before, word] = space + spelling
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
        unspaced = (not token.space for other, token in self._uses[word] if other)
        return bool(CLOSING.fullmatch(word)) or (not _is_plain(word) and _has_share(unspaced, 0.6))

    def _attaches_right(self, word: str) -> bool:
        """Whether the word takes no space after it, as an opening bracket does."""
        pairs = (pair for tokens in self._outputs for pair in pairwise(tokens))
        unspaced = (not token.space for other, token in pairs if other.word == word and _is_plain(token.word))
        return word in OPENING or (not _is_plain(word) and not CLOSING.fullmatch(word) and _has_share(unspaced, 0.6))


def _in_the_usual_case(outputs: Sequence[Sequence[Token]]) -> Sequence[Sequence[Token]]:
    """Some recognisers write only capitals. The line is in capitals if most outputs are, and else theirs are lost."""
    in_capitals = ["".join([token.spelling for token in tokens]).isupper() for tokens in outputs]
    is_usual = 2 * sum(in_capitals) > sum(map(bool, outputs))
    recase = str.upper if is_usual else str.lower
    return [
        tokens if own == is_usual else [token._replace(spelling=recase(token.spelling)) for token in tokens]
        for tokens, own in zip(outputs, in_capitals, strict=True)
    ]


def _spelling(tokens: Sequence[Token]) -> str:
    """The most common one; of equals, one with a capital. Lines without case have no say if enough others have it."""
    informed = [token for token in tokens if token.knows_case]
    counts = Counter(token.spelling for token in (informed if len(informed) >= CASED_SHARE * len(tokens) else tokens))
    return max(counts, key=lambda text: (counts[text], text != text.lower()))


def _is_plain(word: str) -> bool:
    """Whether it is an ordinary word, and not punctuation or a character of a script without spaces."""
    return bool(re.match(LETTER, word))


def _has_share(answers: Iterable[bool], share: float) -> bool:
    answers = list(answers)
    return bool(answers) and sum(answers) >= share * len(answers)

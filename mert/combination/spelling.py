"""From raw outputs to the words that are combined, and from a path's words back to cased, spaced text."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import chain, pairwise
from typing import NamedTuple

from extractor.arrays import Ids
from mert.combination.networks import Networks

UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # scripts in which each character counts as a word
PUNCTUATION = r"!-/:-@\[-`{-~«»¡¿\u2010-\u2027\u3001-\u3011\uff01\uff08\uff09\uff0c\uff1a\uff1b\uff1f"
LETTER = rf"[^\s{PUNCTUATION}{UNSPACED}]"
CLITIC = rf"['\u2019](?i:s|re|ve|ll|d|m)(?!{LETTER})"
TOKEN = re.compile(
    rf"([^\S\n]*)(\n\s*|&\w+;|\.{{2,}}|{CLITIC}|(?:[^\W\d_]\.){{2,}}"
    rf"|{LETTER}+(?:(?:-|(?!{CLITIC})['\u2019]|(?<=\d)[.,:](?=\d)){LETTER}+)*|\S)"
)
# As a tokeniser leaves them. Voting on their pieces could turn `can ' t` into `can`.
SPLIT_CONTRACTION = re.compile(r"(?i)(?<=\w)(?: n['\u2019]t|(?<=n) ['\u2019] ?t| ['\u2019] (?:s|re|ve|ll|d|m))\b")
TO_ASCII_MARKS = str.maketrans("\u2018\u2019`“”„«»\u2013—", '\'\'\'"""""--')
ESCAPES = {"&quot;": '"', "&amp;": "&", "&apos;": "'", "&lt;": "<", "&gt;": ">"}
CLOSING = re.compile(rf"[.,;:!?%)\]]+|{CLITIC}")
OPENING = tuple("([$£¿¡")
SENTENCE_ENDS = (".", "!", "?")
ATTACHED_SHARE = 0.6  # of the systems that have a mark in its slot
CASED_SHARE = 1 / 3  # of the systems, for capitals; the others may write none at all
LINE_BREAK = "\u21b5"  # the word for one or more, which so align and vote like any other


class Token(NamedTuple):
    """Holds one word or mark of an output, as it was written."""

    word: str  # normalised, so that the systems' spellings of a word vote together
    spelling: str
    space: str  # before it, if any
    knows_case: bool  # whether its line has both capitals and small letters


def tokens_of(line: str) -> list[Token]:
    """Splits raw text into the tokens that are aligned and voted on."""
    line = SPLIT_CONTRACTION.sub(lambda match: "".join(match[0].split()), line)
    knows_case = not (line.islower() or line.isupper())
    return [_token(space, spelling, knows_case) for space, spelling in TOKEN.findall(line)]


def words_of(line: str) -> list[str]:
    """Returns the normalised words by which a network knows the line."""
    return [token.word for token in tokens_of(line)]


@lru_cache(1 << 17)
def _token(space: str, spelling: str, knows_case: bool) -> Token:
    word = LINE_BREAK if spelling.isspace() else ESCAPES.get(spelling, spelling).lower().translate(TO_ASCII_MARKS)
    return Token(word, spelling, space, knows_case)


class _Use(NamedTuple):
    """Holds a token of one system, between its neighbours."""

    before: Token | None
    token: Token
    after: Token | None


class Speller:
    """Spells and spaces each word as the systems do that have it in its slot, after the same word if any of them do."""

    def __init__(self, outputs: Sequence[Sequence[Token]], networks: Networks) -> None:
        self._outputs = _in_the_usual_case(outputs)
        self._networks = networks
        self._uses_by_system = [
            list(map(_Use, [None, *tokens], tokens, [*tokens[1:], None])) for tokens in self._outputs
        ]
        self._uses: dict[str, list[_Use]] = defaultdict(list)
        for use in chain.from_iterable(self._uses_by_system):
            self._uses[use.token.word].append(use)
        self._words = [*networks.vocabulary, "", ""]  # then END and NO_WORD
        self._word_of_arc = [self._words[word] for word in networks.arc_words.tolist()]
        self._of_words: dict[tuple[str, str], str] = {}  # the pieces that are the same in every slot
        self._of_arcs: dict[tuple[int, int], str] = {}

    def text_of(self, path: Ids) -> str:
        """Returns the text of a path's arcs."""
        arcs = path[self._networks.arc_words[path] >= 0].tolist()
        words = ["", *map(self._word_of_arc.__getitem__, arcs)]
        pieces = list(map(self._of_words.get, pairwise(words)))
        while None in pieces:
            at = pieces.index(None)
            previous = arcs[at - 1] if at else -1
            pair = (previous, arcs[at])
            pieces[at] = self._of_arcs[pair] if pair in self._of_arcs else self._piece(*pair)
        return "".join(pieces)  # type: ignore[arg-type]

    @cached_property
    def _has_capitals(self) -> bool:
        return _has_share((tokens[0].spelling[0].isupper() for tokens in self._outputs if tokens), CASED_SHARE)

    def _piece(self, arc_before: int, arc: int) -> str:
        """Returns the arc's word, with its leading space if it has one. At the start, `arc_before` is -1."""
        before = self._word_of_arc[arc_before] if arc_before >= 0 else ""
        word = self._word_of_arc[arc]
        in_context = _after(before, self._uses[word])
        if in_context:
            is_same_everywhere = len({(use.token.spelling, use.token.space) for use in in_context}) == 1
            in_slot = [] if is_same_everywhere else _after(before, self._voters(arc))
            tokens = [use.token for use in in_slot or in_context]
            piece = _usual_space(tokens) + _spelling(tokens) if before else _spelling(tokens)
        elif word == before and word in ",.;:":  # the same mark twice in a row, from different systems
            is_same_everywhere = False
            piece = ""
        else:
            spelling = self._spelling_elsewhere(word)
            starts_sentence = not before or (before in SENTENCE_ENDS and self._starts_sentences(word))
            if starts_sentence and self._has_capitals:
                spelling = spelling[0].title() + spelling[1:]
            is_spaced = before and not self._attaches_left(arc) and not self._attaches_right(arc_before)
            voted_spaces = {use.token.space for use in self._voters(arc)} - {""}
            space = voted_spaces.pop() if len(voted_spaces) == 1 else " "
            piece = space + spelling if is_spaced else spelling
            is_same_everywhere = _is_plain(before) and _is_plain(word) and space == " "
        if is_same_everywhere:
            self._of_words[before, word] = piece
        else:
            self._of_arcs[arc_before, arc] = piece
        return piece

    def _voters(self, arc: int) -> list[_Use]:
        """Returns the uses of the arc's word in its slot."""
        positions = self._networks.slot_positions[self._networks.arc_slots[arc]].tolist()
        uses = (of_system[at] for of_system, at in zip(self._uses_by_system, positions, strict=True) if at >= 0)
        return [use for use in uses if use.token.word == self._word_of_arc[arc]]

    def _spelling_elsewhere(self, word: str) -> str:
        """Returns the word's spelling in a context that no system has it in.

        Uses within a sentence decide. If it only ever starts sentences, a word of up to three letters loses its
        capital.
        """
        uses = self._uses[word]
        if inner := [use.token for use in uses if use.before and use.before.word not in SENTENCE_ENDS]:
            return _spelling(inner)
        first = _spelling([use.token for use in uses])
        is_short_word = first.istitle() and len(first) <= 3 and first != "I"  # a longer one may be a name
        return first.lower() if is_short_word else first

    def _starts_sentences(self, word: str) -> bool:
        return any(not use.before or use.before.word in SENTENCE_ENDS for use in self._uses[word])

    def _attaches_left(self, arc: int) -> bool:
        """Returns whether the arc's word takes no space before it, as a comma does."""
        word = self._word_of_arc[arc]
        if CLOSING.fullmatch(word) or word == LINE_BREAK:
            return True
        unspaced = (not use.token.space for use in self._voters(arc) if use.before and use.before.word != LINE_BREAK)
        return not _is_plain(word) and _has_share(unspaced, ATTACHED_SHARE)

    def _attaches_right(self, arc: int) -> bool:
        """Returns whether the arc's word takes no space after it, as an opening bracket does."""
        word = self._word_of_arc[arc]
        if word in OPENING or word == LINE_BREAK:
            return True
        followers = (use.after for use in self._voters(arc) if use.after and use.after.word != LINE_BREAK)
        unspaced = (not token.space for token in followers if not CLOSING.fullmatch(token.word))
        return not _is_plain(word) and not CLOSING.fullmatch(word) and _has_share(unspaced, ATTACHED_SHARE)


def _after(word: str, uses: Sequence[_Use]) -> list[_Use]:
    """Returns the uses that follow this word, or that start their line if it is empty."""
    return [use for use in uses if (use.before.word if use.before else "") == word]


def _in_the_usual_case(outputs: Sequence[Sequence[Token]]) -> Sequence[Sequence[Token]]:
    """Returns all outputs in capitals if most are so, and otherwise lowercases those that are so.

    Some recognisers write only capitals.
    """
    in_capitals = ["".join([token.spelling for token in tokens]).isupper() for tokens in outputs]
    is_usual = 2 * sum(in_capitals) > sum(map(bool, outputs))
    recase = str.upper if is_usual else str.lower
    return [
        tokens if is_in_capitals == is_usual else [token._replace(spelling=recase(token.spelling)) for token in tokens]
        for tokens, is_in_capitals in zip(outputs, in_capitals, strict=True)
    ]


def _usual_space(tokens: Sequence[Token]) -> str:
    """Returns the space that most often comes before the tokens, or "" unless most of them have one."""
    spaces = [token.space for token in tokens if token.space]
    if 2 * len(spaces) <= len(tokens):
        return ""
    return max(spaces, key=spaces.count)


def _spelling(tokens: Sequence[Token]) -> str:
    """Returns the tokens' most common spelling; of equals, one with a capital.

    Lines without case have no say if enough others have it.
    """
    if all(token.spelling == tokens[0].spelling for token in tokens):
        return tokens[0].spelling
    informed = [token for token in tokens if token.knows_case]
    voters = informed if len(informed) >= CASED_SHARE * len(tokens) else tokens
    counts = Counter(token.spelling for token in voters)
    return max(counts, key=lambda text: (counts[text], text != text.lower()))


def _is_plain(word: str) -> bool:
    """Returns whether it is an ordinary word, and not punctuation or a character of a script without spaces."""
    return bool(re.match(LETTER, word))


def _has_share(answers: Iterable[bool], share: float) -> bool:
    answers = list(answers)
    return bool(answers) and sum(answers) >= share * len(answers)

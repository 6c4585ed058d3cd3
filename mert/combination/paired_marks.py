"""Quotes and brackets. A path takes its marks from several systems, so they may lack partners or mix styles."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from mert.combination.spelling import LETTER, UNSPACED


class Kind(NamedTuple):
    """Describes marks that pair with each other. A style is an opening and a closing mark that go together."""

    pattern: re.Pattern[str]
    styles: Sequence[tuple[str, str]]
    are_quotes: bool  # then one mark may open in one style and close in another

    @classmethod
    def of(cls, styles: str, are_quotes: bool = False, unless: str = "") -> "Kind":
        """Returns the kind with these styles, each of which is written as its two marks with `|` between them."""
        pairs = [(opening, closing) for opening, _, closing in (style.partition("|") for style in styles.split())]
        marks = "|".join(map(re.escape, {mark for pair in pairs for mark in pair}))
        return cls(re.compile(f"(?:{marks}){unless}"), pairs, are_quotes)


NOT_APOSTROPHE = rf"(?:(?<!{LETTER}.)|(?!{LETTER}))(?!(?:s|re|ve|ll|d|m|t)(?!{LETTER}))"
DOUBLE_QUOTES = Kind.of('"|" “|” „|“ „|” ”|” «|» »|« &quot;|&quot;', are_quotes=True)
KINDS = (
    DOUBLE_QUOTES,
    Kind.of("'|' \u2018|\u2019 \u201a|\u2018 \u201a|\u2019 \u2039|\u203a \u203a|\u2039", True, NOT_APOSTROPHE),
    Kind.of("(|) \uff08|\uff09"),
    *map(Kind.of, ["[|]", "{|}", "「|」", "『|』", "【|】", "《|》"]),
)
ANY_MARK = re.compile("|".join(kind.pattern.pattern for kind in KINDS))
OUTSIDE_BEFORE = re.compile(r"[\s(\[{]?")
OUTSIDE_AFTER = re.compile(r"[\s)\]}.,;:!?]?")
WORD = re.compile(rf"[^\W{UNSPACED}]")
QUOTE_WITHIN_WORD = re.compile(f"(?<={WORD.pattern}){DOUBLE_QUOTES.pattern.pattern}(?={WORD.pattern})")


class Pair(NamedTuple):
    """Holds an opening and a closing mark, and how deeply they are nested."""

    opening: re.Match[str]
    closing: re.Match[str]
    depth: int

    @property
    def padding(self) -> str:
        """Returns the space after the opening mark, if there is one."""
        after = _neighbours(self.opening)[1]
        return after if _is_space(after) else ""


class Style(NamedTuple):
    """Describes how a pair of marks is written."""

    opening: str
    closing: str
    padding: str  # inside the marks, as in French and in tokenised text


class PairedMarks:
    """Learns how the inputs of one line use each kind of mark, and makes a text do the same.

    A kind must be paired if it is so in at least half of the inputs that have it. Its style at each depth of nesting is
    the inputs' most common one.
    """

    def __init__(self, lines: Sequence[str]) -> None:
        self._must_pair: list[Kind] = []
        self._styles: list[tuple[Kind, dict[int, Style]]] = []
        lines = list(filter(ANY_MARK.search, lines))
        self._has_quote_within_word = any(map(QUOTE_WITHIN_WORD.search, lines))  # as Korean and Hebrew do
        for kind in KINDS:
            of_lines = [_pairs(kind, line) for line in lines if kind.pattern.search(line)]
            well_paired = sum(not strays for _, strays in of_lines)
            if of_lines and 2 * well_paired >= len(of_lines):
                self._must_pair.append(kind)
            if styles := _usual_styles(kind, [pair for pairs, _ in of_lines for pair in pairs]):
                self._styles.append((kind, styles))

    def are_paired(self, text: str) -> bool:
        """Returns whether each mark that must have a partner has one."""
        return not any(_pairs(kind, text)[1] for kind in self._must_pair)

    def tidied(self, text: str) -> str:
        """Returns the text without the marks that lack a partner, and with the others in the inputs' style."""
        for kind in self._must_pair:
            text = _edited(text, map(_removal, _pairs(kind, text)[1]))
        for kind, styles in self._styles:
            pairs, _ = _pairs(kind, text)
            edits: list[Edit] = []
            for pair in pairs:
                edits += _restyling(pair, styles.get(pair.depth) or styles[min(styles)])
            text = _edited(text, edits)
        if self._styles and not self._has_quote_within_word and QUOTE_WITHIN_WORD.search(text):
            pairs, _ = _pairs(DOUBLE_QUOTES, text)
            closing = {pair.closing.start() for pair in pairs}

            def with_space_outside(mark: re.Match[str]) -> str:
                return f"{mark[0]} " if mark.start() in closing else f" {mark[0]}"

            text = QUOTE_WITHIN_WORD.sub(with_space_outside, text)
        return text


Edit = tuple[int, int, str]  # a span, and what takes its place


def _pairs(kind: Kind, text: str) -> tuple[list[Pair], list[re.Match[str]]]:
    """Returns the pairs of quotes or brackets of one kind, and the marks that have no partner."""
    pairs = []
    strays = []
    unclosed: list[re.Match[str]] = []
    for mark in kind.pattern.finditer(text):
        if _opens(kind, mark, bool(unclosed)):
            unclosed.append(mark)
        elif unclosed:
            pairs.append(Pair(unclosed.pop(), mark, len(unclosed)))
        else:
            strays.append(mark)
    return pairs, strays + unclosed


def _opens(kind: Kind, mark: re.Match[str], is_open: bool) -> bool:
    """Returns whether a mark opens a pair. `is_open` tells whether an earlier one is still open.

    A quote faces the word that it touches. One that touches none, or two, closes whatever is open.
    """
    if not kind.are_quotes:
        return any(mark[0] == opening for opening, _ in kind.styles)
    before, after = _neighbours(mark)
    is_free_before = bool(OUTSIDE_BEFORE.fullmatch(before))
    is_free_after = bool(OUTSIDE_AFTER.fullmatch(after))
    if is_free_before != is_free_after:
        return is_free_before
    return bool(after) and not is_open


def _neighbours(mark: re.Match[str]) -> tuple[str, str]:
    start, end = mark.span()
    before = mark.string[max(start - 1, 0) : start]
    after = mark.string[end : end + 1]
    return before, after


def _is_space(character: str) -> bool:
    """Returns whether it is a space other than a line break, which must stay whatever becomes of a mark."""
    return character.isspace() and character != "\n"


def _usual_styles(kind: Kind, pairs: Sequence[Pair]) -> dict[int, Style]:
    counts = Counter(
        (pair.depth, Style(pair.opening[0], pair.closing[0], pair.padding))
        for pair in pairs
        if (pair.opening[0], pair.closing[0]) in kind.styles
    )
    return dict(reversed([key for key, _ in counts.most_common()]))


def _removal(mark: re.Match[str]) -> Edit:
    before, after = _neighbours(mark)
    if _is_space(before) and OUTSIDE_AFTER.fullmatch(after):
        return mark.start() - 1, mark.end(), ""
    if _is_space(after) and OUTSIDE_BEFORE.fullmatch(before):
        return mark.start(), mark.end() + 1, ""
    if WORD.match(before) and WORD.match(after):
        return mark.start(), mark.end(), " "
    return mark.start(), mark.end(), ""


def _restyling(pair: Pair, style: Style) -> Iterator[Edit]:
    opening_end = pair.opening.end()
    if _is_space(_neighbours(pair.opening)[1]):
        opening_end += 1
    closing_start = pair.closing.start()
    if _is_space(_neighbours(pair.closing)[0]):
        closing_start -= 1
    yield pair.opening.start(), opening_end, style.opening + style.padding
    yield closing_start, pair.closing.end(), style.padding + style.closing


def _edited(text: str, edits: Iterable[Edit]) -> str:
    parts = []
    done = 0
    for start, end, replacement in sorted(edits):
        parts += [text[done:start], replacement]
        done = end
    return "".join([*parts, text[done:]])

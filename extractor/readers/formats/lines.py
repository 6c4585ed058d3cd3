"""Text with one sentence a line: plain, with its key or its score, or with several references side by side."""

import re
from collections.abc import Sequence
from itertools import product

from extractor.corpus.table import ALTERNATIVES_COLUMN, KEY_COLUMN, TEXT_COLUMN, Table
from extractor.errors import InputError, located
from extractor.io.values import NUMBER
from extractor.text.reading import KALDI, LINES, SCORED, TRN, TSV
from extractor.text.segments import Alternatives

TRN_LINE = re.compile(r"(.*?)\(([^()\s]+)(?: +-?[0-9.]+)?\)")  # Sphinx adds a score after the id
TRN_COMMENTS = (";;", "**")  # as in sclite
# Buckwalter's Arabic has the letter `}`. As in sclite, that closes nothing where no brace is open.
PIECE_OUTSIDE = re.compile(r"\{|[^{]+")
PIECE_IN_BRACES = re.compile(r"\{|\}(?!\w)|([^{}]|\}(?=\w))+")
MAX_READINGS = 1000  # of one pair of braces, whose nested alternatives multiply
SCORE = rf"{NUMBER.pattern}|-inf"  # the logarithm of a probability of 0
# As CTranslate2 and OpenNMT-tf print it, and as OpenNMT-py does
SCORED_LINES = (
    re.compile(rf"(?P<score>{SCORE}) \|\|\|(?P<text>(?:(?!\|\|\|).)*)"),
    re.compile(rf"(?P<text>[^\t]*)\t *(?P<score>{SCORE}) *"),
)


def parse_lines(path: str, lines: list[str]) -> Table:
    return Table.of(path, LINES, {TEXT_COLUMN: lines})


def parse_kaldi(path: str, lines: list[str]) -> Table:
    """Parses lines of `key words`."""
    rows = [line.split(None, 1) for line in lines]
    line_numbers = [number for number, row in enumerate(rows, 1) if row]
    keys = [row[0] for row in rows if row]
    texts = [row[1].rstrip() if len(row) > 1 else "" for row in rows if row]
    return Table.of(path, KALDI, {KEY_COLUMN: keys, TEXT_COLUMN: texts}, line_numbers)


def parse_tsv(path: str, lines: list[str]) -> Table:
    """Parses each sentence's references, between tabs."""
    return Table.of(path, TSV, {TEXT_COLUMN: [line.split("\t") for line in lines]})


def parse_scored(path: str, lines: list[str]) -> Table:
    """Parses lines of `score ||| text`, or of `text TAB score`."""
    while lines and not lines[-1].strip():
        lines = lines[:-1]
    score_first, score_last = SCORED_LINES
    layout = score_first if lines and score_first.fullmatch(lines[0]) else score_last
    texts = []
    scores = []
    for line_number, line in enumerate(lines, 1):
        match = layout.fullmatch(line)
        if not match:
            raise InputError("expected `score ||| text`, or `text TAB score`, as on the first line", path, line_number)
        texts.append(match["text"].strip())
        scores.append(match["score"])
    return Table.of(path, SCORED, {TEXT_COLUMN: texts, "score": scores})


def parse_trn(path: str, lines: list[str]) -> Table:
    """Parses sclite's `words (key)`. Of alternatives such as `{ a / b / @ }`, the text keeps the first."""
    keys = []
    texts = []
    alternatives = []
    line_numbers = []
    for line_number, line in enumerate(lines, 1):
        if not line.strip() or line.startswith(TRN_COMMENTS):
            continue
        match = TRN_LINE.fullmatch(line.strip())
        if not match:
            raise InputError("expected `words (key)`, as in sclite's trn", path, line_number)
        with located(path, line_number):
            slots = _slots(match[1])
        keys.append(match[2])
        texts.append(" ".join(filter(None, (options[0] for options in slots))))
        has_choice = any(len(options) > 1 for options in slots)
        alternatives.append(slots if has_choice else None)
        line_numbers.append(line_number)
    columns = {KEY_COLUMN: keys, TEXT_COLUMN: texts, ALTERNATIVES_COLUMN: alternatives}
    return Table.of(path, TRN, columns, line_numbers)


def _slots(text: str) -> Alternatives:
    """Returns the text's pieces in order, each with the texts that may stand there."""
    # For each open brace, its options so far; each option is a list of slots. The first entry is the whole text.
    open_braces: list[list[list[list[str]]]] = [[[]]]
    position = 0
    while position < len(text):
        pattern = PIECE_IN_BRACES if len(open_braces) > 1 else PIECE_OUTSIDE
        match = pattern.match(text, position)
        assert match
        piece = match[0]
        position = match.end()
        if piece == "{":
            open_braces.append([[]])
        elif piece == "}" and len(open_braces) > 1:
            readings = _readings(open_braces.pop())
            open_braces[-1][-1].append(readings)
        else:
            first, *others = piece.split("/") if len(open_braces) > 1 else [piece]
            options = open_braces[-1]
            options[-1].append([_words(first)])
            options += [[[_words(other)]] for other in others]
    if len(open_braces) > 1:
        raise InputError("alternatives in { / } are left open")
    return open_braces[0][0]


def _readings(options: Sequence[Alternatives]) -> list[str]:
    """Returns every text that one of these options can stand for."""
    readings = []
    for slots in options:
        for pieces in product(*slots):
            readings.append(" ".join(filter(None, pieces)))
            if len(readings) > MAX_READINGS:
                raise InputError(f"one pair of braces has over {MAX_READINGS:,} readings, which is the limit")
    return readings


def _words(text: str) -> str:
    """Returns the text without `@`, which stands for no word."""
    if "@" not in text:
        return text.strip()
    return " ".join(word for word in text.split() if word != "@")

"""Draws two aligned texts one over the other, for a terminal or a notebook."""

import html
import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from extractor.metrics.edit.alignment import CORRECT, DELETION, INSERTION, SUBSTITUTION, Alignment

GAP = "*"  # as in sclite
VISIBLE_SPACE = "\u2423"
# These would move the cursor, or turn the rest of a line around. The last are bytes that are not UTF-8.
CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
JOINING_JAMO = re.compile("[\u1160-\u11ff]")  # a Korean syllable's later letters, in decomposed text
RUN = re.compile(f"{CORRECT}+|.")  # of operations: correct ones in a row, or one error
TERMINAL_COLOURS = {SUBSTITUTION: "\x1b[33m", DELETION: "\x1b[31m", INSERTION: "\x1b[36m"}
NO_COLOUR = "\x1b[0m"
HTML_COLOURS = {SUBSTITUTION: "#fc06", DELETION: "#f446", INSERTION: "#2ae6"}  # translucent, to suit dark themes too


class Screen(NamedTuple):
    """Says where lines wrap, and whether they may have colour. The defaults are for a file or a pipe."""

    width: int = 120
    has_colour: bool = False


def printable(text: str) -> str:
    """Returns the text with its control characters spelt out, as in \\x1b."""
    return text if text.isprintable() else CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def visible(item: str) -> str:
    """Returns a wrong word or character in a form that can be seen: a space as a sign, and an accent on a circle."""
    if item == " ":
        return VISIBLE_SPACE
    item = printable(item)
    return item if width_of(item) else f"\u25cc{item}"


def width_of(text: str) -> int:
    """Returns how many cells of a terminal the text takes."""
    return len(text) if text.isascii() else sum(map(_width_of_character, text))


def padded(text: str, width: int) -> str:
    """Returns the text with as many spaces after it as fill this many cells."""
    return text + " " * (width - width_of(text))


def columns_as_text(alignment: Alignment, labels: Sequence[str], separator: str, screen: Screen, mark: str = "") -> str:
    """Returns a line for each text, and one with the wrong columns' letters or `mark`. Long texts wrap.

    `labels` start the two texts' lines, and are equally wide. `separator` stands between columns.
    """
    indent = " " * width_of(labels[0])
    blocks = []
    for columns in _wrapped(alignment, separator, screen.width - len(indent)):
        rows: tuple[list[str], ...] = [], [], []
        for above, below, operation, width in columns:
            if operation == CORRECT:
                rows[0].append(above)
                rows[1].append(below)
                rows[2].append(" " * width)
                continue
            for row, cell in zip(rows, (above, below, mark * width or operation), strict=True):
                coloured = TERMINAL_COLOURS[operation] + cell + NO_COLOUR if screen.has_colour else cell
                row.append(coloured + " " * (width - width_of(cell)))
        lines = [(label + separator.join(row)).rstrip() for label, row in zip([*labels, indent], rows, strict=True)]
        blocks.append("".join([f"{line}\n" for line in lines if line]))
    return "\n".join(blocks)


def columns_as_html(alignment: Alignment, labels: Sequence[str], separator: str) -> str:
    """Returns a box for each column, which the browser wraps. The wrong ones have a colour."""
    boxes = []
    columns = map(_column, alignment.reference, alignment.hypothesis, alignment.operations)
    for above, below, operation, _ in [(labels[0], labels[1], CORRECT, 0), *columns]:
        style = f"display: inline-block; white-space: pre; margin: 0 {len(separator)}ch 1ex 0"
        if operation != CORRECT:
            style += f"; background: {HTML_COLOURS[operation]}"
        boxes.append(f'<span style="{style}">{html.escape(above)}<br>{html.escape(below)}</span>')
    return f'<div style="font-family: monospace">{"".join(boxes)}</div>\n'


Column = tuple[str, str, str, int]  # the two cells, the operation and the width


def _column(above: str | None, below: str | None, operation: str) -> Column:
    if operation == CORRECT and above:
        above = printable(above)
        return above, above, operation, width_of(above)
    above = visible(above) if above else ""
    below = visible(below) if below else ""
    width = max(width_of(above), width_of(below))
    return above or GAP * width, below or GAP * width, operation, width


def _wrapped(alignment: Alignment, separator: str, room: int) -> Iterator[list[Column]]:
    """Yields each line's columns. Most words are correct, so a run of them is one column where it fits the line."""
    line: list[Column] = []
    used = 0
    for run in RUN.finditer(alignment.operations):
        start, end = run.span()
        above = alignment.reference[start:end]
        columns = [_column(separator.join(filter(None, above)), alignment.hypothesis[start], run[0][0])]
        if used + columns[0][-1] > room:
            columns = list(map(_column, above, alignment.hypothesis[start:end], run[0]))
        for column in columns:
            if line and used + column[-1] > room:
                yield line
                line = []
                used = 0
            line.append(column)
            used += column[-1] + len(separator)
    yield line


@lru_cache(1 << 14)  # more characters than a Chinese test set has
def _width_of_character(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf") or JOINING_JAMO.match(character):
        return 0
    return 2 if unicodedata.east_asian_width(character) in ("W", "F") else 1

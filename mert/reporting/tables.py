"""Rows of text as a table, for a terminal, Markdown, LaTeX or a spreadsheet. The first row is the header."""

import csv
import io
import re
from collections.abc import Sequence

from extractor.io.values import NUMBER

FORMULA = re.compile(r"\s*[-+=@]")
MARKDOWN_MARK = re.compile(r"[\\`*_\[\]<>|&$~]")
Table = Sequence[Sequence[str]]
LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "±": r"$\pm$"}
LATEX |= {"<": "$<$", ">": "$>$", "|": "$|$", "[": "{[}", "*": "{*}"} | {mark: f"\\{mark}" for mark in "&%$#_{}"}


def as_tsv(rows: Table) -> str:
    """Formats a table, quoted where a reader needs that.

    Text that a spreadsheet would run as a formula gets an apostrophe first.
    """
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    for row in rows:
        writer.writerow(f"'{cell}" if FORMULA.match(cell) and not NUMBER.fullmatch(cell) else cell for cell in row)
    return text.getvalue()


def as_text(rows: Table, labels: int = 1) -> str:
    """Formats a table. The first `labels` columns are flush left, and the rest flush right."""
    return "".join("  ".join(row).rstrip() + "\n" for row in _padded(rows, labels))


def as_markdown(rows: Table, labels: int = 1) -> str:
    """Returns the table in Markdown. The first `labels` columns are flush left."""
    escaped = [[MARKDOWN_MARK.sub(r"\\\g<0>", cell) for cell in row] for row in rows]
    header, *body = _padded(escaped, labels)
    rule = ["-" * max(len(cell) - 1, 2) + ("-" if column < labels else ":") for column, cell in enumerate(header)]
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, rule, *body])


def as_latex(rows: Table, labels: int = 1) -> str:
    """Returns the table as LaTeX's tabular. The first `labels` columns are flush left."""
    escapes = str.maketrans(LATEX)
    header, *body = (" & ".join(cell.translate(escapes) for cell in row) + r" \\" for row in rows)
    columns = "l" * labels + "r" * (len(rows[0]) - labels)
    lines = [rf"\begin{{tabular}}{{{columns}}}", r"\hline", header, r"\hline", *body, r"\hline", r"\end{tabular}"]
    return "\n".join(lines) + "\n"


def _padded(rows: Table, labels: int) -> list[list[str]]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    pads = [str.ljust] * labels + [str.rjust] * len(widths)
    return [[pad(cell, width) for cell, pad, width in zip(row, pads, widths, strict=False)] for row in rows]

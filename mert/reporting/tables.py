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
        writer.writerow(map(_as_no_formula, row))
    return text.getvalue()


def _as_no_formula(cell: str) -> str:
    is_formula = FORMULA.match(cell) and not NUMBER.fullmatch(cell)
    return f"'{cell}" if is_formula else cell


def as_text(rows: Table, labels: int = 1) -> str:
    """Formats a table. The first `labels` columns are flush left, and the rest flush right."""
    lines = ["  ".join(row).rstrip() for row in _padded(rows, labels)]
    return "".join(f"{line}\n" for line in lines)


def as_markdown(rows: Table, labels: int = 1) -> str:
    """Returns the table in Markdown. The first `labels` columns are flush left."""
    escaped = [[MARKDOWN_MARK.sub(r"\\\g<0>", cell) for cell in row] for row in rows]
    header, *body = _padded(escaped, labels)
    rule = []
    for column, cell in enumerate(header):
        dashes = "-" * max(len(cell) - 1, 2)
        rule.append(f"{dashes}-" if column < labels else f"{dashes}:")
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, rule, *body])


def as_latex(rows: Table, labels: int = 1) -> str:
    """Returns the table as LaTeX's tabular. The first `labels` columns are flush left."""
    escapes = str.maketrans(LATEX)
    escaped = [[cell.translate(escapes) for cell in row] for row in rows]
    header, *body = (" & ".join(row) + r" \\" for row in escaped)
    columns = "l" * labels + "r" * (len(rows[0]) - labels)
    lines = [rf"\begin{{tabular}}{{{columns}}}", r"\hline", header, r"\hline", *body, r"\hline", r"\end{tabular}"]
    return "\n".join(lines) + "\n"


def _padded(rows: Table, labels: int) -> list[list[str]]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    pads = [str.ljust] * labels + [str.rjust] * len(widths)
    return [[pad(cell, width) for cell, pad, width in zip(row, pads, widths, strict=False)] for row in rows]

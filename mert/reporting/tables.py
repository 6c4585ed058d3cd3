"""Rows of text as a table, for a terminal, Markdown, LaTeX, HTML or a spreadsheet. The first row is the header."""

import csv
import html
import io
import re
from collections.abc import Callable, Sequence

from extractor import __version__
from extractor.io.values import NUMBER

FORMULA = re.compile(r"\s*[-+=@]")
MARKDOWN_MARK = re.compile(r"[\\`*_\[\]<>|&$~]")
Table = Sequence[Sequence[str]]
LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "±": r"$\pm$"}
LATEX |= {"<": "$<$", ">": "$>$", "|": "$|$", "[": "{[}", "*": "{*}"} | {mark: f"\\{mark}" for mark in "&%$#_{}"}
LATEX_LIGATURE = re.compile(r"(?<=-)(?=-)")  # TeX would set the two hyphens of `a--b` as one dash
TABLE_FORMATS = ("text", "markdown", "latex", "tsv")


class Bold(str):
    """Marks a cell that Markdown, LaTeX and HTML set in bold."""


def as_table(rows: Table, format: str, signatures: Sequence[str] = (), labels: int = 1) -> str:
    """Returns the table in one of TABLE_FORMATS.

    Markdown and LaTeX end up in papers, so they carry the metrics' signatures, each with our version.
    """
    versioned = [f"{signature}|multimert:{__version__}" for signature in signatures]
    if format == "markdown":
        return as_markdown(rows, labels, versioned)
    if format == "latex":
        return as_latex(rows, labels, versioned)
    return as_tsv(rows) if format == "tsv" else as_text(rows, labels)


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


def as_markdown(rows: Table, labels: int = 1, notes: Sequence[str] = ()) -> str:
    """Returns the table in Markdown, with a paragraph for each note. The first `labels` columns are flush left."""
    header, *body = _padded(_marked_up(rows, _markdown_text, "**", "**"), labels)
    rule = []
    for column, cell in enumerate(header):
        dashes = "-" * max(len(cell) - 1, 2)
        rule.append(f"{dashes}-" if column < labels else f"{dashes}:")
    table = "".join(f"| {' | '.join(row)} |\n" for row in [header, rule, *body])
    return table + "".join(f"\n{_markdown_text(note)}\n" for note in notes)


def as_latex(rows: Table, labels: int = 1, notes: Sequence[str] = ()) -> str:
    """Returns the table as LaTeX's tabular, with the notes in small type. The first `labels` columns are flush left."""
    header, *body = (" & ".join(row) + r" \\" for row in _marked_up(rows, _latex_text, r"\textbf{", "}"))
    columns = "l" * labels + "r" * (len(rows[0]) - labels)
    lines = [rf"\begin{{tabular}}{{{columns}}} % needs \usepackage{{booktabs}}"]
    lines += [r"\toprule", header, r"\midrule", *body, r"\bottomrule", r"\end{tabular}"]
    if notes:  # TeX may break a signature's line after each `|`
        paragraphs = [_latex_text(note).replace("$|$", r"$|$\allowbreak{}") + r"\par" for note in notes]
        lines += [r"\par\smallskip", r"{\footnotesize\raggedright", *paragraphs, "}"]
    return "\n".join(lines) + "\n"


def as_html(rows: Table, labels: int = 1) -> str:
    """Returns the table in HTML. The first `labels` columns are flush left."""
    lines = ["<table>"]
    for number, row in enumerate(_marked_up(rows, html.escape, "<b>", "</b>")):
        tag = "td" if number else "th"
        sides = ["left"] * labels + ["right"] * (len(row) - labels)
        cells = [f'<{tag} style="text-align: {side}">{cell}</{tag}>' for side, cell in zip(sides, row, strict=True)]
        lines.append(f"<tr>{''.join(cells)}</tr>")
    return "\n".join([*lines, "</table>\n"])


def _marked_up(rows: Table, escape: Callable[[str], str], bold_start: str, bold_end: str) -> Table:
    def marked_up(cell: str) -> str:
        return bold_start + escape(cell) + bold_end if isinstance(cell, Bold) else escape(cell)

    return [list(map(marked_up, row)) for row in rows]


def _markdown_text(text: str) -> str:
    return MARKDOWN_MARK.sub(r"\\\g<0>", _on_one_line(text))


def _latex_text(text: str) -> str:
    return LATEX_LIGATURE.sub("{}", _on_one_line(text).translate(str.maketrans(LATEX)))


def _on_one_line(text: str) -> str:
    return " ".join(text.splitlines())


def _padded(rows: Table, labels: int) -> list[list[str]]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    pads = [str.ljust] * labels + [str.rjust] * len(widths)
    return [[pad(cell, width) for cell, pad, width in zip(row, pads, widths, strict=False)] for row in rows]

"""report.html: one file that needs no network and runs no script."""

from base64 import b64encode
from collections.abc import Mapping
from html import escape

from mert.reporting.tables import Table
from mert.study import summaries
from mert.study.results import Results

HEAD = """\
<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
body { font: 15px/1.45 system-ui, sans-serif; color: #1c1c1c; max-width: 76rem; margin: 2rem auto; padding: 0 1rem; }
h2 { margin-top: 2.2rem; }
p { color: #555; }
img { max-width: 100%; }
div { overflow-x: auto; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; margin: 0.5rem 0; }
th, td { padding: 0.2rem 0.7rem; text-align: left; vertical-align: top; unicode-bidi: plaintext; }
th { border-bottom: 2px solid #444; }
tr.opens td { border-top: 1px solid #ccc; }
.number { text-align: right; white-space: pre; }
summary { cursor: pointer; margin: 0.4rem 0; }
</style>
"""
NO_PLOTS = "Plots need matplotlib: run `pip install '.[plot]'` in multimert's clone, and then the study again."


def report(results: Results, plots: Mapping[str, bytes], study_json: str) -> str:
    """Returns the report as HTML. `plots` holds SVG by name. Every text of the user's passes through `escape`."""
    study = results.study
    last = results.sets[-1]
    how = "Each tuning run was a whole loop." if study.decoder else "Each set's fixed lists were reranked."
    seeds = ", ".join(map(str, study.seeds))
    parts = [
        f"<title>{escape(study.title)}</title>\n<h1>{escape(study.title)}</h1>",
        _note(f"Tuned on {study.tuning.name}, with the seeds {seeds}. {how} {summaries.legend(results)}"),
        _table(summaries.papers_table(results), labels=2),
        _folded("Intervals and p-values", _table(summaries.significance_rows(results), labels=4)),
        "<h2>The trade-off</h2>",
        _image(plots, "trade-off", "Each seed's scores on two metrics, for each set"),
    ]
    if results.wishes:
        parts.append(_table(summaries.point_rows(results, results.wishes), labels=2))
    if results.front:
        parts.append(_folded("The front's points", _table(summaries.point_rows(results, results.front), labels=2)))
    if study.decoder:
        parts += ["<h2>Scores by iteration</h2>", _image(plots, "iterations", "The decoder's scores on the tuning set")]
    ratios = _table(summaries.length_ratio_rows(results))
    parts += ["<h2>Length ratios</h2>", _note("Output words over reference words."), ratios]
    parts += ["<h2>Weights</h2>", _note("Scaled to L1 norm 1."), _table(summaries.weight_rows(results))]
    parts.append("<h2>The sentences that changed most</h2>")
    parts.append(_note(f"On {last.data.name}, with the seed {study.seeds[0]}."))
    for position, (name, rows) in enumerate(summaries.changed_sentences(results, last).items()):
        changes = _table(rows, labels=4) if rows[1:] else _note("None changed.")
        parts.append(_folded(name, changes, is_open=position == 0))
    parts.append("<h2>How it was made</h2>")
    parts.append(_folded("Versions, settings and signatures", f"<div><pre>{escape(study_json)}</pre></div>"))
    return HEAD + "\n".join(parts) + "\n"


def _note(text: str) -> str:
    return f"<p>{escape(text)}</p>"


def _folded(title: str, html: str, is_open: bool = False) -> str:
    return f"<details{' open' if is_open else ''}><summary>{escape(title)}</summary>{html}</details>"


def _image(plots: Mapping[str, bytes], name: str, description: str) -> str:
    if name not in plots:
        return _note(NO_PLOTS)
    return f'<img alt="{escape(description)}" src="data:image/svg+xml;base64,{b64encode(plots[name]).decode()}">'


def _table(rows: Table, labels: int = 1) -> str:
    lines = []
    for position, row in enumerate(rows):
        tag = "td" if position else "th"
        kinds = ["" if column < labels else ' class="number"' for column in range(len(row))]
        cells = "".join(f"<{tag}{kind}>{escape(cell)}</{tag}>" for kind, cell in zip(kinds, row, strict=True))
        opens_group = position > 1 and row[0] != rows[position - 1][0]
        lines.append(f'<tr class="opens">{cells}</tr>' if opens_group else f"<tr>{cells}</tr>")
    return "<div><table>\n" + "\n".join(lines) + "\n</table></div>"

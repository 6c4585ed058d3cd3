"""The files that a study leaves in its folder."""

from __future__ import annotations

import json
import os
import platform
import re
import shlex
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from extractor.io.outputs import write_together
from mert import __version__
from mert.moses.ini import WEIGHT, WEIGHT_FILE
from mert.moses.weight_files import by_label, format_sparse_weights, labelled_lines
from mert.reporting.tables import as_latex, as_markdown, as_tsv
from mert.study import summaries
from mert.study.cells import Tuned
from mert.study.report import report
from mert.study.results import Results
from mert.study.store import digests

FORMAT_VERSION = 1
RECORD = "study.json"


def can_plot() -> bool:
    return find_spec("matplotlib") is not None


def write_results(results: Results, folder: str) -> None:
    """All files are replaced together. Those of an earlier run that this one has no part for are removed."""
    folder = os.path.abspath(folder)
    table, plots = summaries.papers_table(results), _plots(results)
    texts = {
        "results.tsv": as_tsv(summaries.cell_rows(results)),
        "significance.tsv": as_tsv(summaries.significance_rows(results)),
        "table.md": f"{as_markdown(table, labels=2)}\n{summaries.LEGEND}\n",
        "table.tex": as_latex(table, labels=2),
        RECORD: _record(results),
    }
    if results.front:
        texts["front.tsv"] = as_tsv(summaries.point_rows(results, [*results.front, *results.wishes]))
    texts["report.html"] = report(results, plots, texts[RECORD])
    named = {f"{cell.objective}.{cell.optimiser}.seed{cell.seed}": tuned for cell, tuned in results.tuned.items()}
    for name, tuned in (named | {point.name: point.tuned for point in [*results.front, *results.wishes]}).items():
        texts |= _weight_files(os.path.join("weights", re.sub(r"[^\w.+@-]", "_", name)), tuned, folder)
    files = {name: text.encode(errors="replace") for name, text in texts.items()} | {
        f"{n}.svg": svg for n, svg in plots.items()
    }

    earlier = _earlier_files(folder)
    os.makedirs(os.path.join(folder, "weights"), exist_ok=True)
    write_together(*((os.path.join(folder, name), [data]) for name, data in files.items()))
    for name in earlier - files.keys():
        Path(folder, name).unlink(missing_ok=True)


def _earlier_files(folder: str) -> set[str]:
    """Ours, by their names. Sparse weights stay, as a copied moses.ini may name them."""
    ours = re.compile(r"front\.tsv|(trade-off|iterations)\.svg|weights/(.+\.seed-?\d+|front\d+|.+_that_loses_.+)\.ini")
    names = (str(path.relative_to(folder)) for pattern in ("*", "weights/*") for path in Path(folder).glob(pattern))
    return set(filter(ours.fullmatch, names))


def _plots(results: Results) -> dict[str, bytes]:
    if not can_plot():
        return {}
    from mert.study import plots

    return {"trade-off": plots.trade_off(results)} | (
        {"iterations": plots.iterations(results)} if results.study.decoder else {}
    )


def _weight_files(stem: str, tuned: Tuned, folder: str) -> dict[str, str]:
    """Sections for moses.ini. Sparse weights are named by their cell's key, so a copy of the sections stays valid."""
    lines, files = [f"[{WEIGHT}]", *labelled_lines(by_label(tuned.feature_names, tuned.weights.dense))], {}
    if tuned.weights.sparse:
        files[name := os.path.join("weights", f"sparse-weights.{tuned.key}")] = format_sparse_weights(
            tuned.weights.sparse
        )
        lines += ["", f"[{WEIGHT_FILE}]", os.path.join(folder, name)]
    return files | {f"{stem}.ini": "\n".join(lines) + "\n"}


def _record(results: Results) -> str:
    study, sets = results.study, {}
    for on in results.sets:
        paths = [*on.data.references, *on.data.lists, *filter(None, [on.data.input])]
        signatures = [
            f"{part}|references:{len(on.data.references)}" for part in on.data.config.signatures(on.figures.objective)
        ]
        sets[on.data.name] = {"signatures": signatures, "sha256": dict(zip(paths, digests(paths), strict=True))}
    record = {
        "format_version": FORMAT_VERSION,
        "versions": {
            "multimert": __version__,
            "python": platform.python_version(),
            **{n: version(n) for n in ("numpy", "sacrebleu")},
        },
        "objectives": list(study.objectives),
        "optimizers": study.optimisers,
        "seeds": study.seeds,
        "restarts": study.restarts,  # null: each optimiser's default
        "start": study.start,
        "scconfig": study.sets[0].config.text,
        "sets": sets,
    }
    if decoder := study.decoder:
        command = shlex.join([decoder.settings.program, *decoder.settings.flags, "-config", decoder.settings.config])
        record["decoder"] = {"command": command, "nbest": decoder.settings.nbest, "iterations": decoder.max_runs}
    return json.dumps(record, indent=2) + "\n"

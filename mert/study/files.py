"""The files that a study leaves in its folder."""

import os
import platform
import re
import shlex
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from extractor.io.outputs import check_outputs, write_together
from extractor.io.versioned import format_versioned
from mert import __version__
from mert.moses.ini import WEIGHT, WEIGHT_FILE
from mert.moses.weight_files import by_label, format_sparse_weights, labelled_lines
from mert.reporting.tables import as_latex, as_markdown, as_tsv
from mert.study import summaries
from mert.study.migrations import FORMAT_VERSION, STUDY_JSON
from mert.study.on_lists import ListExperiment
from mert.study.report import report
from mert.study.results import Results
from mert.study.spec import Study, file_name
from mert.study.store import digests
from mert.study.tuning_runs import UNTUNED, Tuned
from mert.study.with_decoder import files_named_in
from mert.tuning.pipeline import UNKNOWN_TO_DECODERS

TABLES = ("results.tsv", "significance.tsv", "table.md", "table.tex", "report.html", STUDY_JSON)
# What not every run writes. Sparse weights are not here, as a copied moses.ini may name them.
OPTIONAL = re.compile(
    r"front\.tsv|(trade-off|iterations)\.svg|weights/(.+\.seed-?\d+|front\d+|.+_that_loses_.+)\.(ini|json)|translations/.+\.(seed-?\d+|untuned)\.txt"
)


def check_folder(folder: str, study: Study, spec_path: str) -> None:
    """Refuses, before any work, a folder in which the results would replace or remove an input."""
    os.makedirs(folder, exist_ok=True)
    inputs = [spec_path, *study.input_files()]
    if study.decoder:
        inputs += files_named_in(study.decoder.settings)
    outputs = [os.path.join(folder, name) for name in (*TABLES, *_earlier_files(folder))]
    check_outputs(outputs, inputs)


def can_plot() -> bool:
    """Returns whether matplotlib is installed."""
    return find_spec("matplotlib") is not None


def write_results(results: Results, folder: str) -> None:
    """Writes the study's results.

    All files are replaced together. Those of an earlier run that this one has no part for are removed.
    """
    folder = os.path.abspath(folder)
    table = summaries.papers_table(results)
    plots = _plots(results)
    texts = {
        "results.tsv": as_tsv(summaries.run_rows(results)),
        "significance.tsv": as_tsv(summaries.significance_rows(results)),
        "table.md": f"{as_markdown(table, labels=2)}\n{summaries.legend(results)}\n",
        "table.tex": as_latex(table, labels=2),
        STUDY_JSON: _study_json(results),
    }
    if results.front:
        texts["front.tsv"] = as_tsv(summaries.point_rows(results, [*results.front, *results.wishes]))
    texts["report.html"] = report(results, plots, texts[STUDY_JSON])
    named = {str(run): tuned for run, tuned in results.tuned.items()}
    of_points = {point.name: point.tuned for point in [*results.front, *results.wishes]}
    for name, tuned in (named | of_points).items():
        stem = os.path.join("weights", file_name(name))
        if isinstance(results.experiment, ListExperiment):
            texts[f"{stem}.json"] = results.experiment.reranker(tuned).to_json()
        if _fits_a_decoder(tuned):
            texts |= _moses_weight_files(stem, tuned, folder)
    files = {name: text.encode(errors="replace") for name, text in texts.items()}
    files |= {f"{name}.svg": svg for name, svg in plots.items()}
    if results.study.decoder:
        files |= _translations(results, named | {str(UNTUNED): results.experiment.tuned(UNTUNED)})

    earlier = _earlier_files(folder)
    for subfolder in set(map(os.path.dirname, files)):
        os.makedirs(os.path.join(folder, subfolder), exist_ok=True)
    write_together(*((os.path.join(folder, name), [data]) for name, data in files.items()))
    for name in earlier - files.keys():
        Path(folder, name).unlink(missing_ok=True)


def _translations(results: Results, named: dict[str, Tuned]) -> dict[str, bytes]:
    """Returns each set's translation under each of the named weights, by the file's name."""
    files = {}
    for data in results.study.sets:
        outputs = results.experiment.outputs(data, list(named.values()))
        for name, lines in zip(named, outputs, strict=True):
            path = os.path.join("translations", file_name(f"{data.name}.{name}.txt"))
            files[path] = b"\n".join([*lines, b""])
    return files


def _earlier_files(folder: str) -> set[str]:
    paths = (path for pattern in ("*", "weights/*", "translations/*") for path in Path(folder).glob(pattern))
    return set(filter(OPTIONAL.fullmatch, (str(path.relative_to(folder)) for path in paths)))


def _plots(results: Results) -> dict[str, bytes]:
    if not can_plot():
        return {}
    from mert.study import plots

    by_iteration = {"iterations": plots.iterations(results)} if results.study.decoder else {}
    return {"trade-off": plots.trade_off(results)} | by_iteration


def _fits_a_decoder(tuned: Tuned) -> bool:
    """Returns whether the weights do without derived features, which a decoder would silently ignore."""
    by_name = zip(tuned.feature_names, tuned.weights.dense, strict=True)
    return not any(weight and name.startswith(UNKNOWN_TO_DECODERS) for name, weight in by_name)


def _moses_weight_files(stem: str, tuned: Tuned, folder: str) -> dict[str, str]:
    """Returns the file of sections for moses.ini, and any file of sparse weights, by their names.

    The second is named by its tuning run's key, so that a copy of the sections stays valid.
    """
    lines = [f"[{WEIGHT}]", *labelled_lines(by_label(tuned.feature_names, tuned.weights.dense))]
    files = {}
    if tuned.weights.sparse:
        name = os.path.join("weights", f"sparse-weights.{tuned.key}")
        files[name] = format_sparse_weights(tuned.weights.sparse)
        lines += ["", f"[{WEIGHT_FILE}]", os.path.join(folder, name)]
    return files | {f"{stem}.ini": "\n".join(lines) + "\n"}


def _study_json(results: Results) -> str:
    study = results.study
    sets = {}
    for results_on_set in results.sets:
        paths = [*results_on_set.data.files.input_files(), *filter(None, [results_on_set.data.input])]
        references = results.experiment.references(results_on_set.data)
        count = references.count if references else 0
        signatures = [f"{member.signature()}|references:{count}" for member in results_on_set.figures.objective.members]
        sets[results_on_set.data.name] = {
            "signatures": signatures,
            "sha256": dict(zip(paths, digests(paths), strict=True)),
        }
    versions = {"multimert": __version__, "python": platform.python_version()}
    record: dict[str, object] = {
        "versions": versions | {name: version(name) for name in ("numpy", "sacrebleu")},
        "objectives": list(study.tuning.objectives),
        "optimizers": study.optimisers,
        "seeds": study.seeds,
        "restarts": study.restarts,  # null: each optimiser's default
        "start": study.start,
        "lexical": study.lexical,
        "scconfig": study.scconfig,
        "sets": sets,
    }
    if decoder := study.decoder:
        command = shlex.join([decoder.settings.program, *decoder.settings.flags, "-config", decoder.settings.config])
        loop = {"nbest": decoder.settings.nbest, "iterations": decoder.max_runs, "schedule": decoder.schedule}
        record["decoder"] = {"command": command, **loop}
    return format_versioned(FORMAT_VERSION, record)

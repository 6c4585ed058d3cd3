"""What the two recipes share: they write a STUDY.toml for a folder of data, run it, and show the paper's figures."""

from __future__ import annotations

import argparse
import csv
import json
import lzma
import os
import shlex
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from extractor.errors import InputError
from mert.reporting.tables import as_text
from mert.work_folder.filtering import OUR_DECODER, find_moses_filter
from mert.work_folder.programs import executable

EXAMPLE = Path(__file__).resolve().parent / "data"
Published = Mapping[str, Sequence[tuple[float, float]]]  # for each objective, each set's BLEU and TER
Table = tuple[str, dict[str, object]]  # a TOML table's heading and content


class Column(NamedTuple):
    """Pairs a set of a study with the set in the paper that it is shown beside."""

    results: Path
    set_name: str
    papers_name: str


def parse_options(description: str | None, default_output: str) -> argparse.Namespace:
    """Parses a recipe's options. Unknown ones, such as --jobs, are kept in `study_options` for `multimert study`."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, help="folder of your data (default: the example)")
    parser.add_argument("--decoder", default="moses", help="decoder, if that folder has a moses.ini (default: moses)")
    parser.add_argument("--decoder-flags", default="", help="the decoder's flags, as in --decoder-flags='-threads 8'")
    parser.add_argument("--rootdir", default="", help="Moses' scripts, with its model filter (default: as the loop)")
    parser.add_argument("--filtercmd", help="the command that filters the model for each set (default: Moses')")
    parser.add_argument("--no-filter-phrase-table", action="store_true", help="do not filter the model")
    parser.add_argument("--schedule", help="the loop's schedule; the paper's was `moses` (default: the loop's own)")
    parser.add_argument("--seeds", type=int, default=5, help="tuning runs for each objective (default: 5)")
    parser.add_argument("-o", "--output", type=Path, default=default_output, help="folder (default: %(default)s)")
    options, study_options = parser.parse_known_args()
    options.study_options = study_options
    return options


def copy_example(part: str, lines: range, reference_count: int, stem: Path) -> None:
    """Writes these lines of the example's `dev` or `test` set as STEM.src, STEM.ref0, ... and STEM.nbest."""
    stem.parent.mkdir(parents=True, exist_ok=True)
    (stem.parent / "init.opt").write_bytes((EXAMPLE / "init.opt").read_bytes())

    new_suffixes = {"fr": "src"}
    for number in range(reference_count):
        new_suffixes[f"ref{number}"] = f"ref{number}"
    for suffix, new_suffix in new_suffixes.items():
        sentences = (EXAMPLE / f"{part}.{suffix}").read_bytes().splitlines(keepends=True)
        Path(f"{stem}.{new_suffix}").write_bytes(b"".join(sentences[lines.start : lines.stop]))

    with lzma.open(EXAMPLE / f"{part}.nbest.xz") as source, open(f"{stem}.nbest", "wb") as target:
        for line in source:
            sentence, rest = line.split(b" ", 1)
            if int(sentence) in lines:
                target.write(b"%d %s" % (int(sentence) - lines.start, rest))


def run_study(
    title: str,
    objectives: Sequence[str],
    data: Path,
    stems: Sequence[str],
    output: Path,
    options: argparse.Namespace,
    lexical: bool = False,
) -> Path:
    """Tunes on the set of the first stem, tests on the others, and returns the path of the table of results."""
    output.mkdir(parents=True, exist_ok=True)
    study = output / "study.toml"
    (_, top), *tables = _study_tables(title, objectives, data.resolve(), stems, options)
    _write_toml(study, [("", top | {"lexical": lexical}), *tables])
    run_multimert("study", study, "-o", output, *options.study_options)
    return output / "results.tsv"


def run_multimert(*arguments: str | Path) -> None:
    status = subprocess.call([Path(sys.executable).with_name("multimert"), *arguments])
    if status:
        raise SystemExit(status)


def references_of(data: Path, stem: str) -> list[str]:
    return _files(data, f"{stem}.en", f"{stem}.ref[0-9]")


def _study_tables(
    title: str, objectives: Sequence[str], data: Path, stems: Sequence[str], options: argparse.Namespace
) -> list[Table]:
    """Describes a study that runs the decoder if the data has a moses.ini, and otherwise uses fixed lists."""
    config = data / "moses.ini"
    top: dict[str, object] = {"title": title, "objectives": objectives, "seeds": options.seeds, "restarts": 20}
    tables: list[Table] = [("", top)]
    for stem in stems:
        table: dict[str, object] = {"name": stem, "references": references_of(data, stem)}
        if config.exists():
            table["input"] = _files(data, f"{stem}.fr", f"{stem}.src")
        else:
            table["lists"] = _files(data, f"{stem}.*nbest*")
        heading = "[tune]" if stem == stems[0] else "[[test]]"
        tables.append((heading, table))

    if config.exists():
        top["optimizers"] = "mert"
        tables.append(("[decoder]", _decoder_table(config, options)))
    else:
        starts = [path for path in (data / "run1.init.opt", data / "init.opt") if path.exists()]
        if starts:
            top["start"] = str(starts[0])
        tables.append(("[front]", {"wishes": ["the lowest TER that loses no BLEU"]}))
    return tables


def _decoder_table(config: Path, options: argparse.Namespace) -> dict[str, object]:
    try:
        program = executable(options.decoder, "the decoder")
        if options.no_filter_phrase_table or os.path.basename(program) == OUR_DECODER:
            model_filter = []
        elif options.filtercmd:
            filter_program, *filter_options = shlex.split(options.filtercmd)
            model_filter = [executable(filter_program, "the filter command"), *filter_options]
        else:
            model_filter = [find_moses_filter(options.rootdir, [os.path.dirname(program)])]
    except InputError as error:
        raise SystemExit(str(error)) from None
    table: dict[str, object] = {"program": program, "config": str(config), "flags": options.decoder_flags}
    table["filter"] = shlex.join(model_filter)
    if options.schedule:
        table |= {"schedule": options.schedule, "return_best_dev": options.schedule == "moses"}
    return table


def _files(data: Path, *patterns: str) -> list[str]:
    """Returns the files that match the first of the patterns that has any."""
    for pattern in patterns:
        paths = sorted(data.glob(pattern))
        if paths:
            return list(map(str, paths))
    raise SystemExit(f"{data}: there is no file {' or '.join(patterns)}; see the recipe's README.md")


def _write_toml(path: Path, tables: Sequence[Table]) -> None:
    with open(path, "w", encoding="utf-8") as toml:
        for heading, table in tables:
            print(heading, file=toml)
            for key, value in table.items():
                print(f"{key} = {json.dumps(value, ensure_ascii=False)}", file=toml)  # these values are also TOML
            print(file=toml)


def print_beside(published: Published, columns: Sequence[Column]) -> None:
    """Prints each objective's measured BLEU and TER beside the paper's."""
    header = ["BLEU / TER"]
    for column in columns:
        header += [column.set_name, f"paper: {column.papers_name}"]
    rows = [header]
    for objective, papers_scores in published.items():
        row = [objective]
        for column, (papers_bleu, papers_ter) in zip(columns, papers_scores, strict=True):
            bleu, ter = _mean_scores(column, objective)
            row += [f"{bleu:.2f} / {ter:.2f}", f"{papers_bleu:.2f} / {papers_ter:.2f}"]
        rows.append(row)
    print(f"\nMeasured here, beside Servan and Schwenk (2011):\n{as_text(rows)}", end="")


def _mean_scores(column: Column, objective: str) -> tuple[float, float]:
    """Returns the objective's BLEU and TER on the column's set, as means over the seeds."""
    with open(column.results, encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    runs = [row for row in rows if row["objective"] == objective and row["set"] == column.set_name]
    bleu = mean(float(run["BLEU"]) for run in runs)
    ter = mean(float(run["TER"]) for run in runs)
    return bleu, ter

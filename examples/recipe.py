"""What the two recipes share: they write a STUDY.toml for a folder of data, run it, and show the paper's figures."""

from __future__ import annotations

import argparse
import csv
import json
import lzma
import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import mean

from mert.reporting.tables import as_text

EXAMPLE = Path(__file__).resolve().parent / "data"
Published = Mapping[str, Sequence[tuple[float, float]]]  # for each objective, each set's BLEU and TER


def parse_options(description: str | None, default_output: str) -> tuple[argparse.Namespace, list[str]]:
    """Options that we do not know, such as --jobs, go to `multimert study`."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, help="the folder of your data (the example)")
    parser.add_argument("--decoder", default="moses", help="the decoder, if that folder has a moses.ini (moses)")
    parser.add_argument("--seeds", type=int, default=5, help="(5)")
    parser.add_argument("-o", "--output", type=Path, default=Path(default_output), help=f"({default_output})")
    return parser.parse_known_args()


def copy_example(part: str, lines: range, references: int, stem: Path) -> None:
    """Writes these lines of the example's `dev` or `test` set as STEM.src, STEM.ref0, ... and STEM.nbest."""
    stem.parent.mkdir(parents=True, exist_ok=True)
    (stem.parent / "init.opt").write_bytes((EXAMPLE / "init.opt").read_bytes())
    for old, new in {"fr": "src", **{f"ref{n}": f"ref{n}" for n in range(references)}}.items():
        kept = (EXAMPLE / f"{part}.{old}").read_bytes().splitlines(keepends=True)[lines.start : lines.stop]
        Path(f"{stem}.{new}").write_bytes(b"".join(kept))
    with lzma.open(EXAMPLE / f"{part}.nbest.xz") as source, open(f"{stem}.nbest", "wb") as target:
        for sentence, rest in (line.split(b" ", 1) for line in source):
            if int(sentence) in lines:
                target.write(b"%d %s" % (int(sentence) - lines.start, rest))


def run_study(
    title: str,
    objectives: Sequence[str],
    data: Path,
    stems: Sequence[str],
    output: Path,
    options: argparse.Namespace,
    more: Sequence[str],
) -> Path:
    """The first stem is the tuning set's. Returns the table of results."""
    data = data.resolve()
    has_decoder = (data / "moses.ini").exists()

    def files(*patterns: str) -> list[str]:
        for pattern in patterns:
            if found := sorted(data.glob(pattern)):
                return list(map(str, found))
        raise SystemExit(f"{data}: there is no file {' or '.join(patterns)}; see the recipe's README.md")

    top: dict[str, object] = {"title": title, "objectives": objectives, "seeds": options.seeds, "restarts": 20}
    tables: list[tuple[str, dict[str, object]]] = [("", top)]
    for stem in stems:
        inputs = {"input": files(f"{stem}.fr", f"{stem}.src")} if has_decoder else {"lists": files(f"{stem}.*nbest*")}
        table = {"name": stem, "references": files(f"{stem}.en", f"{stem}.ref[0-9]"), **inputs}
        tables.append(("[tune]" if stem == stems[0] else "[[test]]", table))
    if has_decoder:
        program = os.path.abspath(options.decoder) if os.sep in options.decoder else options.decoder
        as_in_the_paper = {"schedule": "moses", "return_best_dev": True}
        tables.append(("[decoder]", {"program": program, "config": str(data / "moses.ini"), **as_in_the_paper}))
    else:
        if starts := [str(path) for path in (data / "run1.init.opt", data / "init.opt") if path.exists()]:
            top["start"] = starts[0]
        tables.append(("[front]", {"wishes": ["the lowest TER that loses no BLEU"]}))

    output.mkdir(parents=True, exist_ok=True)
    with open(output / "study.toml", "w", encoding="utf-8") as toml:
        for heading, table in tables:
            print(
                heading,
                *(f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in table.items()),
                "",
                sep="\n",
                file=toml,
            )
    command = [str(Path(sys.executable).with_name("multimert")), "study", toml.name, "-o", str(output), *more]
    if status := subprocess.call(command):
        raise SystemExit(status)
    return output / "results.tsv"


def print_beside(published: Published, columns: Sequence[tuple[Path, str, str]]) -> None:
    """Each column is a table of results, a set in it, and the paper's name for the set."""
    rows = [["BLEU / TER", *(name for _, measured, theirs in columns for name in (measured, f"paper: {theirs}"))]]
    for objective, figures in published.items():
        rows.append([objective])
        for (path, name, _), (bleu, ter) in zip(columns, figures, strict=True):
            with open(path, encoding="utf-8") as file:
                runs = [
                    row
                    for row in csv.DictReader(file, delimiter="\t")
                    if (row["objective"], row["set"]) == (objective, name)
                ]
            measured = (mean(float(run[metric]) for run in runs) for metric in ("BLEU", "TER"))
            rows[-1] += ["{:.2f} / {:.2f}".format(*measured), f"{bleu:.2f} / {ter:.2f}"]
    print(f"\nMeasured here, beside Servan and Schwenk (2011):\n{as_text(rows)}", end="")

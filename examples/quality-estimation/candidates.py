"""Turns WMT23's metrics task into a list: each system is a candidate, and each quality estimate is a feature."""

import argparse
import json
from pathlib import Path

import numpy as np

from extractor.io.inputs import read_text_lines
from extractor.io.log import SILENT
from extractor.objective.words import Settings
from mert.learn.layouts import SharedTaskSet, submitted_members


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a task's folder in mt-metrics-eval's layout")
    parser.add_argument("pair", help="the pair of languages, such as en-de")
    options = parser.parse_args()

    judged = SharedTaskSet(str(options.folder), options.pair, Settings.parse(""))
    names = submitted_members([judged], ["*-src"], SILENT)
    columns = {name.removesuffix("-src"): judged.submitted_scores(name) for name in names}
    columns["mqm"] = judged.segment_scores
    outputs = [
        [line.decode() for batch in judged.output(system) for line in batch.lines()] for system in judged.systems
    ]
    documents = read_text_lines(f"{options.folder}/documents/{options.pair}.docs", "utf-8")
    lacks_a_rating = np.isnan(columns["mqm"]).any(axis=0)
    fully_rated = np.flatnonzero(~lacks_a_rating)

    with open(f"{options.pair}.jsonl", "w") as candidates:
        for sentence, line in enumerate(fully_rated):
            for system, output in enumerate(outputs):
                scores = {name: float(column[system, line]) for name, column in columns.items()}
                print(json.dumps({"id": sentence, "text": output[line], **scores}), file=candidates)
    Path(f"{options.pair}.docs").write_text("".join(f"{documents[line]}\n" for line in fully_rated), encoding="utf-8")


if __name__ == "__main__":
    main()

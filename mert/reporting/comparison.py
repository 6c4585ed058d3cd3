"""What `multimert compare` does: scores systems' outputs, and tests each against the first."""

from collections.abc import Sequence

import numpy as np

from extractor.arrays import Doubles, Floats
from extractor.errors import InputError
from extractor.io.log import Log
from extractor.scoring import Scorer
from extractor.text.mismatches import StyleCheck
from mert.reporting.figures import Figures
from mert.reporting.significance import compare, estimate


def of_equal_length(runs: Sequence[Floats | Doubles]) -> Doubles:
    """An array (runs, sentences, statistics). A blank end of both output and references was left out, and counts 0."""
    sentences = max(map(len, runs))
    return np.array([np.pad(run, ((0, sentences - len(run)), (0, 0))) for run in runs], np.float64)


def comparison_table(
    systems: Sequence[tuple[str, Sequence[str]]],
    figures: Figures,
    scorer: Scorer,
    style_check: StyleCheck,
    log: Log,
    seed: int,
    shuffles: int,
) -> list[list[str]]:
    """`systems` holds each one's name and its runs' files."""
    if figures.metric.fields():
        raise InputError("EXTERNAL has one set of scores, and so cannot tell systems apart")
    outputs = [list(scorer.read_translations(path)) for _, paths in systems for path in paths]
    runs = of_equal_length(list(map(scorer.by_sentence, outputs)))
    style_check.check_outputs(outputs, log)
    each = np.split(runs, np.cumsum([len(paths) for _, paths in systems[:-1]]))
    rows = [["system", "metric", "score", "95% interval", "difference", "95% interval", "p"]]
    for (name, _), system in zip(systems, each, strict=True):
        own = estimate(system, figures.of, seed)
        gap = None if system is each[0] else compare(each[0], system, figures.of, seed, shuffles)
        for column, metric in enumerate(figures.names):
            tested = [*figures.cells(column, gap.difference, "+"), f"{gap.p_value[column]:.4f}"] if gap else [""] * 3
            rows.append([name, metric, *figures.cells(column, own), *tested])
    return rows

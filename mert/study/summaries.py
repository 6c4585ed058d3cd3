"""A study's results as tables of text."""

from collections.abc import Sequence
from dataclasses import astuple

import numpy as np

from extractor.arrays import Doubles
from extractor.text.style import TextStyle
from mert.study.cells import UNTUNED
from mert.study.front import Point
from mert.study.results import Results, SetResults

LEVEL = 0.05
CHANGED_SENTENCES = 5

Rows = list[list[str]]


def legend(results: Results) -> str:
    """Returns the line that explains the table's marks."""
    has_spread = len(results.study.seeds) > 1
    spread = "Means ± the standard deviation over seeds." if has_spread else "From one seed, so its luck is unknown."
    return f"{spread} * differs from the first row at p < {LEVEL}; the untuned row is not tested."


def cell_rows(results: Results) -> Rows:
    """Returns the rows of results.tsv."""
    rows = [["objective", "optimizer", "seed", "set", *results.sets[0].figures.names]]
    for system in results.systems:
        for position, seed in enumerate(results.study.seeds):
            rows += [[*system, str(seed), on.data.name, *_exact(on.scores(system)[position])] for on in results.sets]
    untuned = list(map(str, astuple(UNTUNED)))
    return rows + [[*untuned, on.data.name, *_exact(on.points[str(UNTUNED)])] for on in results.sets]


def _exact(values: Doubles) -> list[str]:
    return [f"{value:z.4f}" for value in values]


def papers_table(results: Results) -> Rows:
    """Returns the table of means, laid out as in the paper."""
    rows = [["set", "tuned on", *results.sets[0].figures.names]]
    for on in results.sets:
        for system in results.systems:
            scores, tested, cells = on.scores(system), on.comparisons.get(system), []
            for column, values in enumerate(scores.T):
                spread = f" ± {on.figures.shown(column, values.std(ddof=1))}" if len(values) > 1 else ""
                mark = "*" if tested and tested.p_value[column] < LEVEL else " "
                cells.append(f"{on.figures.shown(column, values.mean())}{spread}{mark}")
            rows.append([on.data.name, results.name_of(system), *cells])
        rows.append([on.data.name, str(UNTUNED), *(f"{cell} " for cell in on.figures.row(on.points[str(UNTUNED)]))])
    return rows


def significance_rows(results: Results) -> Rows:
    """Returns the rows of significance.tsv."""
    intervals = ["mean", "low", "high", "difference", "difference_low", "difference_high"]
    rows = [["objective", "optimizer", "set", "metric", *intervals, "p"]]
    for on in results.sets:
        for system in results.systems:
            estimate, tested = on.estimates[system], on.comparisons.get(system)
            numbers = [estimate.value, estimate.low, estimate.high]
            if tested:
                numbers += [tested.difference.value, tested.difference.low, tested.difference.high, tested.p_value]
            for metric, values in zip(on.figures.names, np.transpose(numbers), strict=True):
                rows.append([*system, on.data.name, metric, *_exact(values), *[""] * (7 - len(values))])
    return rows


def point_rows(results: Results, points: Sequence[Point]) -> Rows:
    """Returns a row for each of these points of the trade-off, on each set."""
    rows = [["point", "set", *results.sets[0].figures.names]]
    for point in points:
        for on in results.sets:
            rows.append([point.name, on.data.name, *on.figures.row(on.points[point.name])])
    return rows


def weight_rows(results: Results) -> Rows:
    """Returns the table of weights. Each run is scaled to L1 norm 1 first."""
    rows = [["feature", *map(results.name_of, results.systems)]]
    weights = [
        np.array([run.weights.normalised().dense for run in results.runs_of(system)]) for system in results.systems
    ]
    for column, name in enumerate(next(iter(results.tuned.values())).feature_names):
        spreads = (f" ± {runs[:, column].std(ddof=1):.3f}" if len(runs) > 1 else "" for runs in weights)
        means = (f"{runs[:, column].mean():z.3f}" for runs in weights)
        rows.append([name, *(mean + spread for mean, spread in zip(means, spreads, strict=True))])
    return rows


def length_ratio_rows(results: Results) -> Rows:
    """Returns the ratios of output words to reference words, as BLEU counts them."""
    rows = [["tuned on", *(on.data.name for on in results.sets)]]
    for system in results.systems:
        ratios = []
        for on in results.sets:
            totals = on.runs[system].sum(axis=(0, 1))[on.figures.statistic_columns(["BLEU"])]
            ratios.append(f"{totals[1] / max(totals[-1], 1):.3f}")
        rows.append([results.name_of(system), *ratios])
    return rows


def changed_sentences(results: Results, on: SetResults) -> dict[str, Rows]:
    """Returns, for each system but the baseline, the sentences whose figures differ most from it under the
    first seed.
    """
    baseline, *others = results.systems
    first_seeds = [results.runs_of(system)[0] for system in results.systems]
    outputs = results.experiment.outputs(on.data, first_seeds) if others else []
    references = results.experiment.references(on.data)
    assert references  # since BLEU is always reported
    names, as_they_are = references.keys.names, references.styled(TextStyle())
    before, tables = on.figures.of(on.runs[baseline][0], of_sentences=True), {}
    for position, system in enumerate(others, 1):
        change = on.figures.of(on.runs[system][0], of_sentences=True) - before
        size = np.abs(change).sum(axis=1)
        rows = [["line", "reference", results.name_of(baseline), results.name_of(system), *on.figures.names[:2]]]
        for sentence in np.argsort(-size, kind="stable")[: min(CHANGED_SENTENCES, np.count_nonzero(size))].tolist():
            texts = (outputs[side][sentence].decode(errors="replace") for side in (0, position))
            changes = (on.figures.shown(column, change[sentence, column], "+") for column in range(2))
            rows.append(
                [
                    names[sentence] if names else str(sentence + 1),
                    as_they_are.of_sentence(sentence)[0],
                    *texts,
                    *changes,
                ]
            )
        tables[results.name_of(system)] = rows
    return tables

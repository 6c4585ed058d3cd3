"""A study's results as tables of text."""

from collections.abc import Sequence
from dataclasses import astuple

import numpy as np

from extractor.arrays import Doubles
from extractor.text.style import TextStyle
from mert.study.front import Point
from mert.study.results import Results, SetResults
from mert.study.tuning_runs import UNTUNED

LEVEL = 0.05
CHANGED_SENTENCES = 5

Rows = list[list[str]]


def legend(results: Results) -> str:
    """Returns the line that explains the table's marks."""
    has_spread = len(results.study.seeds) > 1
    spread = "Means ± the standard deviation over seeds." if has_spread else "From one seed, so its luck is unknown."
    text = f"{spread} * differs from the first row at p < {LEVEL}; the untuned row is not tested."
    if results.study.decoder and results.study.lexical:
        text += " The lexical feature has seen the tuning set's references, so it flatters that set."
    return text


def run_rows(results: Results) -> Rows:
    """Returns the rows of results.tsv."""
    rows = [["objective", "optimizer", "seed", "set", *results.sets[0].figures.names]]
    for system in results.systems:
        for position, seed in enumerate(results.study.seeds):
            for of_set in results.sets:
                rows.append([*system, str(seed), of_set.data.name, *_exact(of_set.scores(system)[position])])
    untuned = list(map(str, astuple(UNTUNED)))
    for of_set in results.sets:
        rows.append([*untuned, of_set.data.name, *_exact(of_set.points[str(UNTUNED)])])
    return rows


def _exact(values: Doubles) -> list[str]:
    return [f"{value:z.4f}" for value in values]


def papers_table(results: Results) -> Rows:
    """Returns the table of means, laid out as in the paper."""
    rows = [["set", "tuned on", *results.sets[0].figures.names]]
    for of_set in results.sets:
        for system in results.systems:
            scores = of_set.scores(system)
            tested = of_set.comparisons.get(system)
            cells = []
            for column, values in enumerate(scores.T):
                spread = f" ± {of_set.figures.shown(column, values.std(ddof=1))}" if len(values) > 1 else ""
                mark = "*" if tested and tested.p_value[column] < LEVEL else " "
                cells.append(f"{of_set.figures.shown(column, values.mean())}{spread}{mark}")
            rows.append([of_set.data.name, results.name_of(system), *cells])
        untuned = of_set.figures.row(of_set.points[str(UNTUNED)])
        rows.append([of_set.data.name, str(UNTUNED), *(f"{cell} " for cell in untuned)])
    return rows


def significance_rows(results: Results) -> Rows:
    """Returns the rows of significance.tsv."""
    intervals = ["mean", "low", "high", "difference", "difference_low", "difference_high"]
    rows = [["objective", "optimizer", "set", "metric", *intervals, "p"]]
    for of_set in results.sets:
        for system in results.systems:
            estimate = of_set.estimates[system]
            tested = of_set.comparisons.get(system)
            numbers = [estimate.value, estimate.low, estimate.high]
            if tested:
                numbers += [tested.difference.value, tested.difference.low, tested.difference.high, tested.p_value]
            for metric, values in zip(of_set.figures.names, np.transpose(numbers), strict=True):
                row = [*system, of_set.data.name, metric, *_exact(values)]
                missing_cells = len(rows[0]) - len(row)
                rows.append(row + [""] * missing_cells)
    return rows


def point_rows(results: Results, points: Sequence[Point]) -> Rows:
    """Returns a row for each of these points of the trade-off, on each set."""
    rows = [["point", "set", *results.sets[0].figures.names]]
    for point in points:
        for of_set in results.sets:
            rows.append([point.name, of_set.data.name, *of_set.figures.row(of_set.points[point.name])])
    return rows


def weight_rows(results: Results) -> Rows:
    """Returns the table of weights. Each run is scaled to L1 norm 1 first."""
    rows = [["feature", *map(results.name_of, results.systems)]]
    weights = [
        np.array([run.weights.normalised().dense for run in results.runs_of(system)]) for system in results.systems
    ]
    any_run = next(iter(results.tuned.values()))
    for column, name in enumerate(any_run.feature_names):
        rows.append([name, *(_mean_and_spread(runs[:, column]) for runs in weights)])
    return rows


def _mean_and_spread(weights: Doubles) -> str:
    spread = f" ± {weights.std(ddof=1):.3f}" if len(weights) > 1 else ""
    return f"{weights.mean():z.3f}{spread}"


def length_ratio_rows(results: Results) -> Rows:
    """Returns the ratios of output words to reference words, as BLEU counts them."""
    rows = [["tuned on", *(of_set.data.name for of_set in results.sets)]]
    for system in results.systems:
        ratios = []
        for of_set in results.sets:
            totals = of_set.runs[system].sum(axis=(0, 1))[of_set.figures.statistic_columns(["BLEU"])]
            ratios.append(f"{totals[1] / max(totals[-1], 1):.3f}")
        rows.append([results.name_of(system), *ratios])
    return rows


def changed_sentences(results: Results, of_set: SetResults) -> dict[str, Rows]:
    """Returns, for each system but the baseline, the sentences whose figures differ most under the first seed."""
    baseline, *others = results.systems
    first_seeds = [results.runs_of(system)[0] for system in results.systems]
    outputs = results.experiment.outputs(of_set.data, first_seeds) if others else []
    references = results.experiment.references(of_set.data)
    assert references  # since BLEU is always reported
    names = references.keys.names
    as_they_are = references.styled(TextStyle())
    before = of_set.figures.of(of_set.runs[baseline][0], of_sentences=True)
    tables = {}
    for position, system in enumerate(others, 1):
        change = of_set.figures.of(of_set.runs[system][0], of_sentences=True) - before
        size = np.abs(change).sum(axis=1)
        rows = [["line", "reference", results.name_of(baseline), results.name_of(system), *of_set.figures.names[:2]]]
        most_changed = np.argsort(-size, kind="stable")[:CHANGED_SENTENCES]
        for sentence in most_changed[size[most_changed] > 0].tolist():
            texts = (outputs[side][sentence].decode(errors="replace") for side in (0, position))
            changes = (of_set.figures.shown(column, change[sentence, column], "+") for column in range(2))
            name = names[sentence] if names else str(sentence + 1)
            rows.append([name, as_they_are.of_sentence(sentence)[0], *texts, *changes])
        tables[results.name_of(system)] = rows
    return tables

"""How far a corpus speaks for one choice of hypotheses over another. A choice is an array (sentences, statistics)."""

from collections.abc import Sequence

import numpy as np

from extractor.arrays import Doubles
from extractor.metrics.base import Metric
from mert.optimize.base import Problem, chosen_statistics


def gain_in_standard_errors(metric: Metric, before: Doubles, alternatives: Sequence[Doubles]) -> float:
    """The alternatives' mean gain, over its mean standard error by the jackknife. One sentence is no evidence."""
    if len(before) < 2:
        return 0
    gain = error = 0.0
    for after in alternatives:
        gain += metric.score(after.sum(axis=0)) - metric.score(before.sum(axis=0))
        error += paired_standard_error(metric, before, after)
    return float(gain / max(error, 1e-12))


def helps_every_sentence(problem: Problem, before: Doubles, after: Doubles) -> bool:
    """Whether, from the weights `before` to those `after`, each sentence gains unless it has nothing better."""
    pool, metric = problem.pool, problem.metric
    old, new = (metric.scores(chosen_statistics(pool, weights), of_sentences=True) for weights in (before, after))
    if (new < old).any() or not (new > old).any():
        return False
    best = np.maximum.reduceat(metric.scores(pool.statistics, of_sentences=True), pool.offsets[:-1])
    return bool(((new > old) | (new >= best)).all())


def paired_standard_error(metric: Metric, before: Doubles, after: Doubles) -> float:
    """Returns the standard error of the difference between two choices' scores, by the jackknife over sentences."""
    without_each = metric.scores(after.sum(axis=0) - after) - metric.scores(before.sum(axis=0) - before)
    return float(np.sqrt((len(before) - 1) * without_each.var()))

"""How far a corpus speaks for one choice of hypotheses over another. A choice is an array (sentences, statistics)."""

import numpy as np

from extractor.arrays import Doubles
from extractor.metrics.base import Metric
from mert.optimize.base import Problem, chosen_statistics

CLEAR_GAIN = 3  # in standard errors; at 2.5, luck still cost 30 sentences up to 0.9 BLEU


def gain_in_standard_errors(metric: Metric, before: Doubles, after: Doubles) -> float:
    """Returns the gain over its standard error. One sentence is no evidence."""
    if len(before) < 2:
        return 0
    gain = metric.score(after.sum(axis=0)) - metric.score(before.sum(axis=0))
    return float(gain / max(paired_standard_error(metric, before, after), 1e-12))


def is_clearly_better(problem: Problem, weights: Doubles, rival: Doubles) -> bool:
    """Returns whether the rival weights gain beyond doubt, or help every sentence."""
    before, after = chosen_statistics(problem.pool, weights), chosen_statistics(problem.pool, rival)
    is_gain_clear = gain_in_standard_errors(problem.metric, before, after) >= CLEAR_GAIN
    return is_gain_clear or helps_every_sentence(problem, weights, rival)


def helps_every_sentence(problem: Problem, weights: Doubles, rival: Doubles) -> bool:
    """Returns whether some sentence gains by the rival weights, and each other one has nothing better to gain."""
    pool, metric = problem.pool, problem.metric
    old = metric.scores(chosen_statistics(pool, weights), of_sentences=True)
    new = metric.scores(chosen_statistics(pool, rival), of_sentences=True)
    if (new < old).any() or not (new > old).any():
        return False
    best = np.maximum.reduceat(metric.scores(pool.statistics, of_sentences=True), pool.offsets[:-1])
    return bool(((new > old) | (new >= best)).all())


def paired_standard_error(metric: Metric, before: Doubles, after: Doubles) -> float:
    """Returns the standard error of the difference between two choices' scores, by the jackknife over sentences."""
    without_each = metric.scores(after.sum(axis=0) - after) - metric.scores(before.sum(axis=0) - before)
    return float(np.sqrt((len(before) - 1) * without_each.var()))

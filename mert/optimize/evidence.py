"""Tests whether one choice of hypotheses is significantly better than another.

A choice is an array (sentences, statistics), with the statistics of one hypothesis for each sentence.
"""

import numpy as np

from extractor.arrays import Doubles
from extractor.metrics.base import Metric
from mert.optimize.base import Problem, chosen_statistics

CLEAR_GAIN = 3  # in standard errors; at 2.5, luck still cost 30 sentences up to 0.9 BLEU


def gain_of(metric: Metric, before: Doubles, after: Doubles) -> float:
    """Returns how much higher the corpus scores with the choice `after` than with `before`."""
    return metric.score(after.sum(axis=0)) - metric.score(before.sum(axis=0))


def gain_in_standard_errors(metric: Metric, before: Doubles, after: Doubles) -> float:
    """Returns the gain divided by its standard error, or 0 for a single sentence, which is no evidence."""
    if len(before) < 2:
        return 0
    standard_error = max(paired_standard_error(metric, before, after), 1e-12)
    return gain_of(metric, before, after) / standard_error


def is_clearly_better(problem: Problem, weights: Doubles, rival: Doubles) -> bool:
    """Returns whether the rival weights gain CLEAR_GAIN standard errors, or help all sentences that can gain."""
    before = chosen_statistics(problem.pool, weights)
    after = chosen_statistics(problem.pool, rival)
    is_gain_clear = gain_in_standard_errors(problem.metric, before, after) >= CLEAR_GAIN
    return is_gain_clear or helps_all_that_can_gain(problem, weights, rival)


def helps_all_that_can_gain(problem: Problem, weights: Doubles, rival: Doubles) -> bool:
    """Returns whether the rival weights improve some sentence, and every sentence that lacked its best hypothesis.

    This is the test for a corpus that is too small for a standard error to mean much.
    """
    pool = problem.pool
    metric = problem.metric
    old = metric.scores(chosen_statistics(pool, weights), of_sentences=True)
    new = metric.scores(chosen_statistics(pool, rival), of_sentences=True)
    if (new < old).any() or not (new > old).any():
        return False
    row_scores = metric.scores(pool.statistics, of_sentences=True)
    best = np.maximum.reduceat(row_scores, pool.offsets[:-1])
    return bool(((new > old) | (new >= best)).all())


def paired_standard_error(metric: Metric, before: Doubles, after: Doubles) -> float:
    """Returns the standard error of the difference between two choices' scores, by the jackknife over sentences."""
    after_without_each = metric.scores(after.sum(axis=0) - after)
    before_without_each = metric.scores(before.sum(axis=0) - before)
    gains = after_without_each - before_without_each
    return float(np.sqrt((len(before) - 1) * gains.var()))

"""How well a metric agrees with people: on single segments, and on whole systems."""

import math
from collections.abc import Mapping

import numpy as np

from extractor.arrays import Doubles, Offsets
from mert.reporting.significance import resampled_scores

ROUNDING = 1e-12  # scores this close are one score that was reached in two ways
# What a pair that the metric ties adds to tau's numerator and denominator, in each year's metrics task.
TIES = {"wmt14": (0, 1), "wmt13": (0, 0), "wmt12": (-1, 1)}


def tau_counts(scores: Doubles, preferences: Offsets, ties: str = "wmt14") -> Doubles:
    """For each judged sentence, the numerator and denominator of Kendall's tau.

    The numerator is the pairs that the metric orders as people did, minus those that it orders the other way. `scores`
    is an array (systems, sentences), and each row of `preferences` is a sentence, the better system and the worse.
    """
    sentences, better, worse = preferences.T
    differences = scores[better, sentences] - scores[worse, sentences]
    untied = np.column_stack([np.sign(differences), np.ones(len(differences))])
    pairs = np.where((np.abs(differences) > ROUNDING)[:, None], untied, TIES[ties])
    _, rows = np.unique(sentences, return_inverse=True)
    return np.column_stack([np.bincount(rows, column) for column in pairs.T]).astype(np.float64)


def tau_of(totals: Doubles) -> Doubles:
    """Kendall's tau from summed counts (..., 2)."""
    return totals[..., 0] / np.maximum(totals[..., 1], 1)


def resampled_taus(by_sentence: Doubles, seed: int) -> Doubles:
    """Bootstrap samples of tau. Whole sentences are drawn, since the judgments of one are not independent."""
    return resampled_scores(by_sentence[None], tau_of, seed)


def expected_wins(preferences: Offsets) -> dict[int, float]:
    """Each judged system's chance to beat an opponent that is drawn at random from those that it met."""
    count = preferences[:, 1:].max() + 1
    wins = np.bincount(preferences[:, 1] * count + preferences[:, 2], minlength=count**2).reshape(count, count)
    games = wins + wins.T
    return {at: float(np.mean(wins[at, met] / games[at, met])) for at, met in enumerate(games > 0) if met.any()}


def system_correlations(scores: Doubles, human: Mapping[int, float]) -> tuple[float, float]:
    """Pearson's and Spearman's, over the systems that people scored. They are NaN if either side ties all."""
    ours, theirs = scores[list(human)], np.array(list(human.values()))
    return _pearson(ours, theirs), _pearson(_ranks(ours), _ranks(theirs))


def _pearson(first: Doubles, second: Doubles) -> float:
    return float(np.corrcoef(first, second)[0, 1]) if len(first) and np.ptp(first) and np.ptp(second) else math.nan


def _ranks(values: Doubles) -> Doubles:
    """Equal values share their mean rank."""
    ordered = np.sort(values)
    return (np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right")) / 2
